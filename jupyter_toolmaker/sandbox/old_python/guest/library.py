"""What old Pythons lack of the standard library, as far as the worker or a short function needs it."""

from __future__ import absolute_import, division

import collections
import contextlib
import sys
from typing import Any, Dict

from . import texts
from .paths import Path


def missing(real: Any, **added: Any) -> Any:
    return {name: value for name, value in added.items() if not hasattr(real, name)}


class _Type(object):
    def __getattr__(self, name: str) -> Any:
        if name == "NamedTuple":
            return lambda title, fields: collections.namedtuple(title, [field for field, _ in fields])
        return False if name == "TYPE_CHECKING" else self

    def __getitem__(self, _: Any) -> Any:
        return dict  # only Dict[...] is ever a base class


def for_typing(_: Any) -> Any:
    return _Type()


def for_pathlib(_: Any) -> Any:
    return {"Path": Path, "PurePath": Path, "PosixPath": Path}


def for_enum(real: Any) -> Any:
    return missing(real, Enum=())


def for_collections(real: Any) -> Any:
    return missing(real, abc=real)


def for_collections_abc(real: Any) -> Any:
    return real or collections


def for_importlib_util(real: Any) -> Any:
    return missing(real, find_spec=lambda name: __import__("pkgutil").find_loader(name))


def for_importlib_machinery(real: Any) -> Any:
    return missing(real, EXTENSION_SUFFIXES=[".so"])


def for_contextlib(real: Any) -> Any:
    @contextlib.contextmanager
    def suppress(*kinds: Any) -> Any:
        try:
            yield
        except BaseException as error:
            if not isinstance(error, kinds):
                raise

    def redirecting(name: str) -> Any:
        @contextlib.contextmanager
        def redirect(stream: Any) -> Any:
            before, vars(sys)[name] = vars(sys)[name], stream
            try:
                yield stream
            finally:
                vars(sys)[name] = before

        return redirect

    streams = {"redirect_" + name: redirecting(name) for name in ("stdout", "stderr")}
    return missing(real, suppress=suppress, **streams)


def for_functools(real: Any) -> Any:
    def lru_cache(maxsize: Any = None) -> Any:
        def cached(function: Any) -> Any:
            results: Dict[Any, Any] = {}

            def call(*args: Any) -> Any:
                if args not in results:
                    results[args] = function(*args)
                return results[args]

            return real.wraps(function)(call)

        return cached(maxsize) if callable(maxsize) else cached

    return missing(real, lru_cache=lru_cache, cache=lru_cache)


def for_datetime(real: Any) -> Any:
    def fixed(self: Any, offset: Any, name: Any = None) -> None:
        minutes = int(abs(offset.total_seconds()) // 60)
        usual = "UTC{}{:02}:{:02}".format("-" if offset.days < 0 else "+", minutes // 60, minutes % 60)
        self._offset, self._name = offset, name or (usual if offset else "UTC")

    members = {
        "__module__": "datetime", "__init__": fixed, "utcoffset": lambda self, _: self._offset,
        "tzname": lambda self, _: self._name, "dst": lambda self, _: real.timedelta(0),
        "__deepcopy__": lambda self, _: self,
    }  # fmt: skip
    timezone: Any = type("timezone", (real.tzinfo,), members)
    timezone.utc = timezone(real.timedelta(0))
    return missing(real, timezone=timezone)


class _Parameter(object):
    empty = object()

    def __init__(self, name: str, kind: int, default: Any = empty) -> None:
        self.name, self.kind, self.default, self.annotation = name, kind, default, self.empty


def for_inspect(real: Any) -> Any:
    def signature(function: Any) -> Any:
        plain = real.isfunction(function) or real.ismethod(function)
        target = function if plain else function.__init__ if real.isclass(function) else function.__call__
        names, rest, keywords, defaults = real.getargspec(target)
        values = [_Parameter.empty] * (len(names) - len(defaults or ())) + list(defaults or ())
        found = [_Parameter(name, 1, value) for name, value in zip(names, values)]
        found = found[1:] if not plain or getattr(function, "__self__", None) is not None else found
        found += [_Parameter(name, kind) for name, kind in ((rest, 2), (keywords, 4)) if name]
        return type("Signature", (), {"parameters": collections.OrderedDict((p.name, p) for p in found)})

    return missing(real, signature=signature, formatannotation=repr)


def for_io(real: Any) -> Any:
    def write(self: Any, text: Any) -> Any:
        return real.StringIO.write(self, text.decode("utf-8", "replace") if isinstance(text, bytes) else text)

    members = {
        "__init__": lambda self, text="", **options: real.StringIO.__init__(self, texts.UNICODE(text), **options),
        "getvalue": lambda self: texts.native(real.StringIO.getvalue(self)),
        "write": write,
    }
    return {"StringIO": type("StringIO", (real.StringIO,), members)} if texts.PYTHON2 else {}


def _native(node: Any) -> Any:
    if isinstance(node, list):
        return [_native(item) for item in node]
    return texts.native(node) if isinstance(node, texts.UNICODE) else node


def for_json(real: Any) -> Any:
    from .ordering import forgets_order, new_dict, pairs_of

    def in_order(node: Any) -> Any:
        if forgets_order(node):
            return collections.OrderedDict((key, in_order(item)) for key, item in pairs_of(node))
        return [in_order(item) for item in node] if type(node) in (list, tuple) else node

    def loads(text: Any, **options: Any) -> Any:
        hook = None if "object_hook" in options else lambda pairs: new_dict(_native(list(pair)) for pair in pairs)
        return _native(real.loads(text, **dict({"object_pairs_hook": hook}, **options)))

    return {
        "loads": loads,
        "load": lambda file, **options: loads(file.read(), **options),
        "dumps": lambda value, **options: real.dumps(in_order(value), **options),
        "dump": lambda value, file, **options: real.dump(in_order(value), file, **options),
    }


def for_math(real: Any) -> Any:
    def isclose(a: float, b: float, rel_tol: float = 1e-9, abs_tol: float = 0.0) -> bool:
        return a == b or (isfinite(a - b) and abs(a - b) <= max(rel_tol * max(abs(a), abs(b)), abs_tol))

    def isfinite(number: float) -> bool:
        return not (real.isinf(number) or real.isnan(number))

    added = missing(real, inf=float("inf"), nan=float("nan"), tau=2 * real.pi, isclose=isclose, isfinite=isfinite)
    added.update(missing(real, log2=lambda number: real.log(number, 2)))
    return dict(added, floor=lambda number: int(real.floor(number)), ceil=lambda number: int(real.ceil(number)))


def for_traceback(real: Any) -> Any:
    def walk_tb(frames: Any) -> Any:
        while frames:
            yield frames.tb_frame, frames.tb_lineno
            frames = frames.tb_next

    return missing(real, walk_tb=walk_tb)
