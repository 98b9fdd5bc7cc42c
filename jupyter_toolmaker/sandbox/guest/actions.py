"""What the kernel can ask of an object through its handle. Each public function here is an action."""

import contextlib
import copy
import gc
import importlib
import inspect
import io
import operator
import sys
import types
from typing import Any, Dict, List

from . import callbacks, handles, make_operations
from .encoder import Encoder
from .values import Encoded, class_of
from .versions import PYTHON2

_BUILTINS = vars(sys.modules["__builtin__" if PYTHON2 else "builtins"])
_DISPLAYS = {
    "html": "text/html",
    "png": "image/png",
    "jpeg": "image/jpeg",
    "svg": "image/svg+xml",
    "latex": "text/latex",
}


def call(*given: Any, **kwargs: Any) -> Any:
    return given[0](*given[1:], **kwargs)


def method(*given: Any, **kwargs: Any) -> Any:
    return getattr(given[0], given[1])(*given[2:], **kwargs)


def attribute(value: Any, name: str) -> Any:
    """Read an attribute. A package's submodule is imported, since the user cannot write `import` for it."""
    if isinstance(value, types.ModuleType) and hasattr(value, "__path__") and not hasattr(value, name):
        try:
            return importlib.import_module("{}.{}".format(value.__name__, name))
        except ImportError as error:
            if not str(error).rstrip("'").endswith(name):
                raise
    return getattr(value, name)


def lookup(path: str) -> Any:
    names = path.split(".")
    value = importlib.import_module(names[0])
    for name in names[1:]:
        value = attribute(value, name)
    return value


def imported(_: Any, module_name: str, name: str) -> Any:
    module = importlib.import_module(module_name)
    if name == "*":
        public = getattr(module, "__all__", [key for key in vars(module) if key[0] != "_"])
        return {key: attribute(module, key) for key in public}
    try:
        return attribute(module, name) if name else module
    except AttributeError:
        raise ImportError("cannot import name {!r} from {!r}".format(name, module_name)) from None


def look_up_again(paths: Dict[int, str]) -> None:
    for number, path in paths.items():
        handles.add(number, lookup(path))


def builtin(name: str, *values: Any) -> Any:
    return _BUILTINS[name](*values)


def operate(name: str, *values: Any) -> Any:
    if PYTHON2 and name.endswith("truediv") and not any(hasattr(value, "__truediv__") for value in values):
        name = name.replace("true", "")
    return getattr(operator, "__{}__".format(name))(*values)


def numpy(path: str, args: Any, kwargs: Dict[str, Any]) -> Any:
    return lookup(path)(*args, **kwargs)


def leave(value: Any, raised: Any) -> Any:
    error = raised and callbacks.as_raised_there(raised[0], raised[1], 0)
    return bool(value.__exit__(type(error) if error else None, error, None))


def duplicate(value: Any, deep: bool) -> Any:
    return copy.deepcopy(value) if deep else copy.copy(value)


def tidy() -> None:
    gc.collect()


def nothing(*_: Any) -> None:
    """The request's own work is all that is wanted."""


def parameters(value: Any, name: str) -> Any:
    try:
        return make_operations.parameters_of(getattr(value, name) if name else value)
    except AttributeError:
        return []


def _first_line(value: Any, name: str) -> str:
    member, signature = getattr(class_of(value), name), "(...)"
    with contextlib.suppress(Exception):
        signature = str(inspect.signature(getattr(value, name)))
    return "{}{}\n    {}".format(name, signature, (inspect.getdoc(member) or "").partition("\n")[0]).rstrip()


def documentation(value: Any, name: str) -> str:
    """The docstring, and for an instance its methods too, which `help` cannot find in the handle's class."""
    doc = inspect.getdoc(getattr(value, name) if name else value) or ""
    methods = [] if name else handles.outline(value)[2].split()
    listed = ["Methods\n-------\n" + "\n".join(_first_line(value, one) for one in methods)] if methods else []
    return "\n\n".join([doc, *listed]).strip()


def display(value: Any) -> Dict[str, Any]:
    """The object's rich forms. The kernel decides what of them is safe to show."""
    found: Dict[str, Any] = {}
    if isinstance(value, (type, types.ModuleType)):
        return found
    if type(value).__name__ == "Figure" and hasattr(value, "savefig"):
        with io.BytesIO() as image:
            value.savefig(image, format="png", bbox_inches="tight")
            return {"image/png": image.getvalue()}
    with contextlib.suppress(Exception):
        bundle = value._repr_mimebundle_(include=None, exclude=None)
        found.update(bundle[0] if isinstance(bundle, tuple) else bundle)
    for name, kind in _DISPLAYS.items():
        with contextlib.suppress(Exception):
            shown = found.get(kind) or getattr(value, "_repr_{}_".format(name))()
            found[kind] = shown[0] if isinstance(shown, tuple) else shown
    return {kind: found[kind] for kind in _DISPLAYS.values() if isinstance(found.get(kind), (str, bytes))}


def attributes(value: Any, encoder: Encoder) -> Any:
    """The object's public attributes, as a wrapped function returns them."""
    encoder.loose, encoder.exact, encoder.libraries, encoder.refer = True, False, [], lambda _: None
    return Encoded(encoder.attributes(value, "result") or {"attributes": [[]]})


def content(value: Any, libraries: List[str], encoder: Encoder) -> Any:
    """The object by value, as nearly as it can cross."""
    encoder.exact, encoder.libraries = False, libraries
    return Encoded(encoder.content(value, "It"))


WITH_ENCODER = ("attributes", "content")
