"""Pickling the kept objects, to move them to another process or to a file. Only a sandbox ever reads these bytes."""

import importlib
import io
import marshal
import os
import pickle
import re
import sys
import types
from typing import Any, Dict, List, Tuple

from . import callbacks, descendants, fork_safety, handles, keeping, tool_functions
from .values import CodecError

_PLAIN = (type(None), bool, int, float, str)
_NOT_A_SETTING = re.compile(r"(?i)^__|cache|memo|registry|warn")


def _cell(content: List[Any]) -> Any:
    value = content[0]
    return (lambda: value).__closure__[0]  # type: ignore[index]


class _Pickler(pickle.Pickler):
    """Adds what research code often holds and `pickle` refuses: lambdas, inner functions and modules."""

    def persistent_id(self, value: Any) -> Any:
        kind = type(value)
        if kind is types.ModuleType:
            return "module", value.__name__
        if kind is not types.FunctionType and not isinstance(value, type) and kind.__name__ != "classobj":
            return None
        node = callbacks.node_for(value)
        if node:
            return "callback", node["function"][0], value.__name__
        code = tool_functions.code_defining(value)
        if code is not None:
            return "tool", code, value.__name__
        name = getattr(value, "__qualname__", value.__name__)
        unnamed = "<" in name or (name == value.__name__ and not hasattr(sys.modules.get(value.__module__), name))
        if kind is not types.FunctionType or not unnamed:
            return None
        home = tool_functions.code_of(value.__globals__), value.__globals__.get("__name__")
        cells = [(id(cell), [cell.cell_contents]) for cell in value.__closure__ or ()]
        settings = value.__defaults__, getattr(value, "__kwdefaults__", None), vars(value)
        return "function", marshal.dumps(value.__code__), home, cells, settings


class _Unpickler(pickle.Unpickler):
    cells: Dict[int, Any]  # functions that shared a variable share it again
    functions: List[int]  # the callbacks that the kernel still offers

    def persistent_load(self, key: Any) -> Any:
        if key[0] == "module":
            return importlib.import_module(key[1])
        if key[0] == "callback":
            return callbacks.function(key[1], key[2], None, key[1] in self.functions)
        if key[0] == "tool":
            return tool_functions.namespace(key[1])[key[2]]
        _, code, (tool, module), cells, (defaults, keywords, own) = key
        home = vars(importlib.import_module(module)) if tool is None else tool_functions.namespace(tool)
        closure = tuple(self.cells.setdefault(number, _cell(content)) for number, content in cells)
        function = types.FunctionType(marshal.loads(code), home, None, defaults, closure or None)
        function.__kwdefaults__ = keywords
        vars(function).update(own)
        return function


def _glance(value: Any) -> Any:
    if type(value) in _PLAIN:
        return repr(value)[:200]
    if type(value) in (list, tuple, dict):
        items = [value[key] for key in sorted(value, key=str)[:50]] if type(value) is dict else value[:50]
        return [len(value)] + [repr(item)[:200] for item in items if type(item) in _PLAIN]
    if type(value).__name__ == "ndarray" and not value.dtype.hasobject:
        return value.flat[:100].tobytes()
    return type(value).__name__


def _settings() -> Dict[Tuple[str, str], Any]:
    """A glance at the global variables of the source's modules, on which an object may depend but which no pickle holds."""
    arrays = getattr(sys.modules.get("numpy"), "ndarray", None)
    return {
        (module_name, name): _glance(value)
        for module_name, module in fork_safety.own_modules().items()
        for name, value in list(vars(module).items())
        if type(value) in (*_PLAIN, list, tuple, dict, arrays) and not _NOT_A_SETTING.search(name)
    }


def _generators() -> Dict[str, Any]:
    random, numpy = sys.modules.get("random"), sys.modules.get("numpy.random")
    return {"random": random and random.getstate(), "numpy.random": numpy and numpy.get_state()}


def _obstacle() -> str:
    threading = sys.modules.get("threading")
    if threading and any(not thread.daemon for thread in threading.enumerate() if thread.name != "MainThread"):
        return "a thread is running"
    if descendants.reap():
        return "a process is running"
    scratch = os.environ["TMPDIR"]
    return "it has temporary files" if set(os.listdir(scratch)) - {".toolmaker"} else ""


def _loads(content: bytes, functions: List[int]) -> Any:
    unpickler = _Unpickler(io.BytesIO(content))
    unpickler.cells, unpickler.functions = {}, functions
    return unpickler.load()


def _can_be_loaded(content: bytes) -> bool:
    """Try in a fork, in which no copy's `__del__` runs."""
    child = os.fork()
    if not child:
        try:
            os._exit(0 if _loads(content, []) else 1)
        finally:
            os._exit(1)
    return not os.waitpid(child, 0)[1]


def dumps(objects: Dict[int, Any], groups: Dict[int, Any]) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file, min(pickle.HIGHEST_PROTOCOL, 4)).dump((objects, groups, _settings(), _generators()))
    except Exception as error:
        raise CodecError("it cannot be pickled ({}: {})".format(type(error).__name__, error)) from None
    return file.getvalue()


def save(value: Any) -> bytes:
    return _checked(dumps({0: value}, {}))


def save_all(check: bool = True) -> bytes:
    """All that this process keeps, unless something would stay behind."""
    if _obstacle():
        raise CodecError(_obstacle())
    content = dumps(handles.objects, {serial: watch.objects for serial, watch in keeping.synced.groups.items()})
    return _checked(content) if check else content


def _checked(content: bytes) -> bytes:
    if not _can_be_loaded(content):
        raise CodecError("its pickle cannot be read back")
    return content


def restore(content: bytes, functions: List[int], number: int) -> List[str]:
    """Keep the saved objects, or under `number` the one that `save` wrote. Returns the global variables that differ."""
    objects, groups, settings, generators = _loads(content, functions)
    if not handles.objects and not number:  # they go on drawing where they left off
        for name, state in generators.items():
            if state:
                module = vars(importlib.import_module(name))
                (module.get("set_state") or module["setstate"])(state)
    for own, value in objects.items():
        handles.add(number or own, value)
    for serial, group in groups.items():
        keeping.synced.watch(serial, group)
    now, loaded = _settings(), fork_safety.own_modules()
    different = [key for key, then in settings.items() if key[0] in loaded and now.get(key) != then]
    return sorted(".".join(key).replace("__tool__.", "") for key in different)
