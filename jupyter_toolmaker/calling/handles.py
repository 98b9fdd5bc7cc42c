"""Handles: the kernel's stand-ins for objects that stay in a sandbox.

A handle's class is made from an outline of the object's, which the sandbox sends. It has the same name, and only those
special methods that the object has, so that `callable`, `iter` and the abstract base classes tell the truth.
"""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Protocol

import msgspec

from ..core.record import Parameter, Spec
from ..core.spec.signature import signature_of
from ..core.texts import printable
from ..errors import ArgumentError, HandleLost, ToolError
from ..sandbox.guest.values import Attributes
from .options import CallOptions
from .rich_display import safe_bundle

# Other libraries act on what such names give: IPython runs `_repr_javascript_`, and numpy follows `__array_interface__`.
_NOT_FORWARDED = re.compile(r"__\w+__$|_(repr|ipython|render)_|_as_parameter_|_crosses_as_base|_toolmaker")
_FORWARDED = {
    f"__{name}__" for name in ["name", "qualname", "version", "all", "author", "file", "dict", "members", "geo_interface", "citation"]
}  # fmt: skip
_COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
_BINARY = ["add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor"]
_OPERATORS = ["getitem", "setitem", "delitem", "contains", "neg", "pos", "abs", "invert", "index"]
_BUILTINS = ["len", "iter", "next", "reversed", "bool", "int", "float", "complex", "bytes", "round", "divmod"]


class Keeper(Protocol):
    """The session that has a handle's object."""

    environment: tuple[object, ...]

    def act(self, label: str, action: str, args: Sequence[Any], kwargs: Mapping[str, Any], options: CallOptions) -> Any:
        """Run a function of guest/actions.py, and show what it prints and draws."""

    def fetch(self, handle: "Handle") -> None: ...

    def drop(self, number: int) -> None: ...

    def pickled(self, handle: "Handle") -> tuple[Any, ...]: ...


class Reference:
    """Where a handle's object is. The object is freed with this."""

    __slots__ = ("attributes", "hash", "keeper", "lost", "name", "number", "options", "parameters", "path")

    def __init__(self, keeper: Keeper, number: int, hashed: int | None, options: CallOptions) -> None:
        """`options` are those of the call that gave the handle."""
        self.keeper, self.number, self.hash, self.options = keeper, number, hashed, options
        self.lost = ""  # what became of the object, and how to get it back
        self.path = ""  # the name by which it can be imported again, if it is a module or a wrapped class
        self.name = ""  # the attribute as which it was read, if it is a function or a class
        self.parameters: list[Parameter] | None = None
        self.attributes: Callable[[], Attributes | None] = _nothing  # the dict that the user got in the handle's place

    def __del__(self) -> None:
        self.keeper.drop(self.number)


def _nothing() -> None:
    return None


def reference(handle: "Handle") -> Reference:
    return handle._toolmaker_reference


def act(handle: "Handle", name: str, action: str, /, *args: Any, **kwargs: Any) -> Any:
    found, kind = reference(handle), type(handle).__name__
    label = found.name or found.path or kind
    if found.lost:
        raise HandleLost(f"This {kind} is gone, since {found.lost}", "HandleLost")
    return found.keeper.act(f"{label}.{name}" if name else label, action, args, kwargs, found.options)


def parameters_of(handle: "Handle", method: str) -> list[Parameter]:
    """The parameters of one of the object's methods, or with "" of the object itself."""
    known, found = type(handle)._toolmaker_parameters, reference(handle)
    if (parameters := known.get(method) if method else found.parameters) is None:
        try:
            parameters = msgspec.convert(act(handle, method, "parameters", handle, method), list[Parameter])
        except msgspec.ValidationError:
            parameters = []
        if method:
            known[method] = parameters
        else:
            found.parameters = parameters
    return parameters


def _signature(handle: "Handle", method: str) -> inspect.Signature:
    try:
        return signature_of(Spec("wrap", "", parameters=tuple(parameters_of(handle, method))))
    except (ValueError, HandleLost):
        raise AttributeError("__signature__") from None


def _documentation(handle: "Handle", method: str) -> str:
    return "" if reference(handle).lost else printable(str(act(handle, method, "documentation", handle, method)))


class Method:
    """A method of a handle's object."""

    __slots__ = ("__name__", "__self__")

    def __init__(self, handle: "Handle", name: str) -> None:
        self.__self__, self.__name__ = handle, name

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return act(self.__self__, self.__name__, "method", self.__self__, self.__name__, *args, **kwargs)

    __doc__ = property(lambda self: _documentation(self.__self__, self.__name__))
    __signature__ = property(lambda self: _signature(self.__self__, self.__name__))

    def __reduce__(self) -> tuple[Any, ...]:
        return Method, (self.__self__, self.__name__)

    def __repr__(self) -> str:
        return f"<method {type(self.__self__).__name__}.{self.__name__}>"


class Handle:
    """An object that lives in a tool's sandbox. Use it as you would the object itself."""

    __slots__ = ("__weakref__", "_toolmaker_reference")
    _toolmaker_reference: Reference
    _toolmaker_outline: tuple[str, str, str]
    _toolmaker_methods: frozenset[str]
    _toolmaker_parameters: dict[str, list[Parameter]]

    def __getattr__(self, name: str) -> Any:
        if name in self._toolmaker_methods:
            return Method(self, name)
        if name[:1] == "_" and name not in _FORWARDED and _NOT_FORWARDED.match(name):
            raise AttributeError(name)
        value = act(self, name, "attribute", self, name)
        if isinstance(value, Handle) and callable(value):
            reference(value).name = name
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        act(self, name, "builtin", "setattr", self, name, value)

    def __delattr__(self, name: str) -> None:
        act(self, name, "builtin", "delattr", self, name)

    def __dir__(self) -> list[str]:
        return [] if reference(self).lost else list(map(str, act(self, "", "builtin", "dir", self)))

    def __repr__(self) -> str:
        if lost := reference(self).lost:
            return f"<{type(self).__name__} that is gone, since {lost}>"
        return printable(str(act(self, "", "builtin", "repr", self)))

    def __str__(self) -> str:
        return repr(self) if reference(self).lost else str(act(self, "", "builtin", "str", self))

    def __format__(self, specification: str) -> str:
        return str(act(self, "", "builtin", "format", self, specification)) if specification else str(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, Any]:
        return {} if reference(self).lost else safe_bundle(act(self, "", "display", self))

    def __copy__(self) -> Any:
        return act(self, "copy", "duplicate", self, False)

    def __deepcopy__(self, _: object) -> Any:
        return act(self, "deepcopy", "duplicate", self, True)

    def __reduce__(self) -> tuple[Any, ...]:
        return reference(self).keeper.pickled(self)


def _operator(name: str, action: str, reflected: bool = False, comparing: bool = False) -> Callable[..., Any]:
    def operate(self: Handle, /, *others: Any) -> Any:
        try:
            return act(self, f"__{name}__", action, name, *((*others, self) if reflected else (self, *others)))
        except ArgumentError:
            if comparing:  # with what cannot cross, as `in` and `index` do to any list
                return NotImplemented
            raise

    return operate


def _exit(self: Handle, _: object, error: BaseException | None, __: object) -> Any:
    if error and reference(self).lost:
        return False
    return act(self, "__exit__", "leave", self, error and [[kind.__name__ for kind in type(error).__mro__], str(error)])


def _as_array(self: Handle, dtype: Any = None, copy: bool | None = None) -> Any:
    return act(self, "__array__", "numpy", "numpy.array", [self], {"dtype": dtype})


def _ufunc(self: Handle, ufunc: Any, method: str, *inputs: Any, **kwargs: Any) -> Any:
    import numpy

    library = "numpy" if getattr(numpy, ufunc.__name__, None) is ufunc else "scipy.special"
    return act(self, ufunc.__name__, "numpy", f"{library}.{ufunc.__name__}.{method}", inputs, kwargs)


def _array_function(self: Handle, function: Any, _: object, args: Any, kwargs: Any) -> Any:
    return act(self, function.__name__, "numpy", f"{function.__module__}.{function.__name__}", args, kwargs)


def _is_instance(self: Handle, value: Any) -> bool:
    try:
        return bool(act(self, "", "builtin", "isinstance", value, self))
    except ArgumentError:
        return False


def _no_subclass(self: Handle, _: object) -> tuple[()]:
    raise ArgumentError(
        f"{self.__name__} lives in a sandbox, so a class of the notebook cannot derive from it. "
        "Define the subclass in a %%maketool cell, and return its instance."
    )


_SPECIAL: dict[str, dict[str, Any]] = {
    **{name: {f"__{name}__": _operator(name, "operate")} for name in (*_OPERATORS, *_BINARY)},
    **{f"i{name}": {f"__i{name}__": _operator(f"i{name}", "operate")} for name in _BINARY},
    **{f"r{name}": {f"__r{name}__": _operator(name, "operate", reflected=True)} for name in _BINARY},
    **{name: {f"__{name}__": _operator(name, "operate", comparing=True)} for name in _COMPARISONS},
    **{name: {f"__{name}__": _operator(name, "builtin")} for name in _BUILTINS},
    "hash": {"__hash__": lambda self: hash(reference(self).hash)},
    "call": {
        "__call__": lambda self, /, *args, **kwargs: act(self, "", "call", self, *args, **kwargs),
        "__signature__": property(lambda self: _signature(self, "")),
    },
    "enter": {"__enter__": lambda self: Method(self, "__enter__")(), "__exit__": _exit},
    "instancecheck": {
        "__instancecheck__": _is_instance, "__mro_entries__": _no_subclass,
        "__subclasscheck__": _operator("issubclass", "builtin", reflected=True),
    },
    "array": {"__array__": _as_array}, "array_interface": {"__array__": _as_array},
    "array_priority": {"__array_priority__": 1000}, "array_ufunc": {"__array_ufunc__": _ufunc},
    "array_function": {"__array_function__": _array_function},
    **{f"{name}=None": {f"__{name}__": None} for name in ("hash", "iter", "array_ufunc")},
}  # fmt: skip


def _public(handle: Handle) -> Attributes:
    found: Attributes = act(handle, "", "attributes", handle)
    return found


def _by_key(self: Handle, name: Any) -> Any:
    if not isinstance(name, str):
        raise TypeError(f"{type(self).__name__!r} object is not subscriptable")
    try:
        return getattr(self, name)
    except AttributeError:
        raise KeyError(name) from None


def _or_as_dict(self: Handle, name: str) -> Any:
    try:
        return Handle.__getattr__(self, name)
    except ToolError as error:
        if name not in ("keys", "values", "items", "get") or not isinstance(error, AttributeError):
            raise
        return getattr(_public(self), name)


# Programs may read a wrapped class's instance as the dict of its attributes that a wrapped function's result is.
_AS_DICT = {
    "__getitem__": _by_key, "__getattr__": _or_as_dict, "__contains__": lambda self, name: name in _public(self),
    "__eq__": lambda self, other: _public(self) == other if isinstance(other, dict) else NotImplemented,
    "__hash__": object.__hash__,
}  # fmt: skip


@lru_cache(1024)
def handle_class(environment: object, name: str, special: str, methods: str, as_dict: bool) -> type[Handle]:
    """The class of the handles with this outline."""
    members = {member: value for word in special.split() for member, value in _SPECIAL.get(word, {}).items()}
    if as_dict and members.keys().isdisjoint(("__getitem__", "__iter__", "__call__")):
        members = (
            _AS_DICT if "__eq__" not in members else {"__getitem__": _by_key, "__getattr__": _or_as_dict}
        ) | members
    members |= {
        "__slots__": (), "__module__": "jupyter_toolmaker.handles", "_toolmaker_parameters": {},
        "_toolmaker_outline": (name, special, methods),
        "__doc__": property(lambda self: _documentation(self, "")),
        "_toolmaker_methods": frozenset(word for word in methods.split() if word[0] != "_"),
    }  # fmt: skip
    return type(name if name.isidentifier() else "Handle", (Handle,), members)


def new_handle(kind: type[Handle], found: Reference) -> Handle:
    handle = object.__new__(kind)
    object.__setattr__(handle, "_toolmaker_reference", found)
    return handle


class Methods:
    """What the dict of an object's attributes has besides them."""

    def __init__(self, handle: Handle, attributes: Attributes) -> None:
        self._handle, self._sent = handle, dict(attributes)

    def __getattr__(self, name: str) -> Any:
        if name not in self._handle._toolmaker_methods:
            raise AttributeError(name)
        return Method(self._handle, name)


def handle_in(value: Any) -> Handle | None:
    """The handle that this is, or that it was sent with, if the user has not changed its keys since."""
    if isinstance(value, Handle):
        return value
    if type(value) is Attributes and isinstance(rest := value._rest, Methods):
        unchanged = value.keys() == rest._sent.keys() and all(value[key] is item for key, item in rest._sent.items())
        return rest._handle if unchanged else None
    return None


def read_again(handle: Handle) -> None:
    """Bring the dict up to date that the user has in place of this handle, if there is one."""
    if (attributes := reference(handle).attributes()) is not None and handle_in(attributes) is not None:
        now = _public(handle)
        attributes.clear()
        attributes.update(now)
        attributes._rest = Methods(handle, attributes)
