"""What a make asks of the worker, beyond a call. Each operation takes the request and returns the reply's fields."""

import contextlib
import functools
import importlib.util
import inspect
import io
import pathlib
import re
import shutil
import sys
from typing import Any, List

from . import codec, tracing
from .tool_code import Fields, described, load, remember


def imports(request: Fields) -> Fields:
    """Load the code and run the imports inside its functions, without calling any."""
    namespace = load(request)
    for statement in request["statements"]:
        exec(compile(statement, remember(statement, "<import>"), "exec"), dict(namespace))
    return {}


def show(value: Any) -> None:
    """Print a doctest's value, with numpy scalars as plain ones: `True`, where numpy 2 shows `np.True_`."""
    sys.__displayhook__(value.item() if hasattr(value, "dtype") and getattr(value, "shape", None) == () else value)


def examples(request: Fields) -> Fields:
    """Run doctest examples. The function they see returns what a caller in the notebook would get."""
    namespace = dict(load(request))
    function, log = namespace[request["name"]], sys.stdout
    calls: List[Fields] = []
    tracer = tracing.prepare(vars(tracing)["__source__"], request["root"]) if request["root"] else None

    @functools.wraps(function)
    def observed(*args: Any, **kwargs: Any) -> Any:
        given: Fields = {}
        if request["conversions"]:
            bound = inspect.signature(function).bind(*args, **kwargs)
            for name, kind in request["conversions"].items():
                if isinstance(bound.arguments.get(name), (str, list, tuple)):
                    convert = pathlib.Path if kind == "path" else importlib.import_module("numpy").asarray
                    bound.arguments[name] = convert(bound.arguments[name])
            args, kwargs = bound.args, bound.kwargs
        with contextlib.suppress(codec.CodecError):
            given = codec.copy_of({"args": list(args), "kwargs": kwargs}, "arguments")
        with contextlib.redirect_stdout(log), tracer.tracing() if tracer else contextlib.ExitStack():
            result = function(*args, **kwargs)
        result = codec.copy_of(result, "result", request["loose"])
        calls.append(dict(given, result=codec.copy_of(result, "result")))
        return result

    namespace.update(request["variables"])
    namespace.update(dict.fromkeys(request["aliases"], observed))
    outcomes: List[Fields] = []
    sys.displayhook = show
    for source in request["sources"]:
        error = None
        with io.StringIO() as printed, contextlib.redirect_stdout(printed):
            try:
                exec(compile(source + "\n", remember(source, "<example>"), "single"), namespace)
            except (Exception, SystemExit) as raised:
                error = described(raised)
            outcomes.append({"printed": printed.getvalue()[:100000], "error": error})
    ran = tracer.findings(set(re.findall(r"\w+", request["code"]))) if tracer else []
    return {"outcomes": outcomes, "calls": calls, "ran": ran}


def _parameter(parameter: inspect.Parameter) -> Fields:
    kinds = ("positional", "either", "args", "keyword", "kwargs")
    annotation = "" if parameter.annotation is parameter.empty else parameter.annotation
    return {
        "name": parameter.name,
        "annotation": annotation if isinstance(annotation, str) else inspect.formatannotation(annotation),
        "default": None
        if parameter.default is parameter.empty
        else re.sub(" at 0x[0-9a-f]+", "", repr(parameter.default)),
        "kind": kinds[parameter.kind],
    }


def describe(request: Fields) -> Fields:
    """Describe what `--wrap` names: a program on the PATH, or else a callable with its real signature."""
    target = request["target"]
    if shutil.which(target):
        return {"command": True}
    parts = target.replace(":", ".").split(".")
    value: Any = importlib.import_module(parts[0])
    module = parts[0]
    for count, part in enumerate(parts[1:], 2):
        if inspect.ismodule(value) and hasattr(value, "__path__") and not hasattr(value, part):
            with contextlib.suppress(ValueError):
                if importlib.util.find_spec(".".join(parts[:count])):
                    module = importlib.import_module(".".join(parts[:count])).__name__
        if not hasattr(value, part):
            return {"missing": part, "known": [name for name in dir(value) if not name.startswith("_")]}
        value = getattr(value, part)
    if not callable(value):
        functions = [name for name in dir(value) if not name.startswith("_") and callable(getattr(value, name))]
        return {"missing": "", "known": functions}
    try:
        parameters = [_parameter(parameter) for parameter in inspect.signature(value).parameters.values()]
    except (TypeError, ValueError):  # compiled functions often have no signature
        parameters = [{"name": "args", "kind": "args"}, {"name": "kwargs", "kind": "kwargs"}]
    return {"module": module, "parameters": parameters, "doc": inspect.getdoc(value) or ""}


OPERATIONS = {operation.__name__: operation for operation in (imports, examples, describe)}
