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
from typing import Any, List, Tuple

from . import codec, tracing
from .codec import recorded
from .tool_code import Fields, described, load, run
from .versions import backports


def imports(request: Fields) -> Fields:
    """Load the code and run the imports inside its functions, without calling any."""
    namespace = load(request)
    for statement in request["statements"]:
        run(statement, "<import>", dict(namespace))
    return {}


def show(value: Any) -> None:
    """Print a doctest's value, with numpy scalars as plain ones: `True`, where numpy 2 shows `np.True_`."""
    value = value.item() if hasattr(value, "dtype") and getattr(value, "shape", None) == () else value
    if backports and value is not None:
        print(repr(value))  # once translated, this is the `repr` of Python 3
    else:
        sys.__displayhook__(value)


def _converted(value: Any, kind: str) -> Any:
    if not kind or not isinstance(value, (str, list, tuple)):
        return value
    convert: Any = pathlib.Path if kind == "path" else importlib.import_module("numpy").asarray
    return convert(value)


def _show_and_record(calls: List[Fields], value: Any) -> None:
    if value is not None:
        calls.append({"result": recorded(value, False, []), "has_handles": True})
    show(value)


def _as_the_user_gets_it(result: Any, request: Fields, libraries: List[str]) -> Tuple[Any, bool]:
    """A copy of the result, in which an object stands for its own handle; and whether there is such an object."""
    held: List[Any] = []
    needed: List[bool] = []

    def hold(value: Any, is_optional: bool = False) -> Any:
        held.append(value)
        needed.append(not is_optional)
        return {"handle": [len(held) - 1]}

    # An instance's handle takes its attributes' names as keys too, which the object itself would refuse.
    keys = re.findall(r"""\[['"](\w+)['"]\]""", " ".join(request["sources"]))
    by_key = not hasattr(result, "__getitem__") and any(hasattr(result, key) for key in keys)
    strict = request["kind"] == "class" and not by_key
    encoder, decoder = codec.Encoder(request["loose"] and not strict, exact=strict), codec.Decoder([])
    encoder.libraries, encoder.refer, encoder.hold, decoder.handle = libraries, lambda _: None, hold, held.__getitem__
    return codec.copy_of(result, "result", encoder=encoder, decoder=decoder), any(needed) or bool(request["kind"])


def examples(request: Fields) -> Fields:
    """Run doctest examples. The function they see returns what a caller in the notebook would get."""
    namespace = dict(load(request))
    function, log, kinds = namespace[request["name"]], sys.stdout, request["conversions"]
    calls: List[Fields] = []
    tracer = tracing.prepare(vars(tracing)["__source__"], request["root"]) if request["root"] else None

    @functools.wraps(function)
    def observed(*args: Any, **kwargs: Any) -> Any:
        given: Fields = {}
        if kinds:
            names = [name for name, p in inspect.signature(function).parameters.items() if p.kind < 2] + [""] * len(
                args
            )
            args = tuple(_converted(value, kinds.get(name, "")) for name, value in zip(names, args))
            kwargs = {name: _converted(value, kinds.get(name, "")) for name, value in kwargs.items()}
        sent = codec.Encoder()
        sent.libraries = request["libraries"]
        with contextlib.suppress(codec.CodecError):
            given = codec.copy_of({"args": list(args), "kwargs": kwargs}, "arguments", encoder=sent)
        with contextlib.redirect_stdout(log), tracer.tracing() if tracer else contextlib.suppress(*()):
            result = function(*args, **kwargs)
        libraries = request["libraries" if sent.met else "unasked"]
        seen, has_handles = _as_the_user_gets_it(result, request, libraries)
        calls.append(
            dict(
                given,
                result=recorded(result, request["loose"] and not request["kind"], libraries),
                has_handles=has_handles,
            )
        )
        return seen

    namespace.update(request["variables"])
    namespace.update(dict.fromkeys(request["aliases"], observed))
    outcomes: List[Fields] = []
    sys.displayhook, is_module = show, request["kind"] == "module"
    if is_module:  # what its examples show takes the place of a tool's results
        namespace.update(dict.fromkeys(request["aliases"], function()))
        sys.displayhook = functools.partial(_show_and_record, calls)
    for source in request["sources"]:
        error = None
        with io.StringIO() as printed, contextlib.redirect_stdout(printed):
            try:
                with tracer.tracing() if tracer and is_module else contextlib.suppress(*()):
                    run(source, "<example>", namespace, "single")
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


def parameters_of(value: Any) -> List[Fields]:
    try:
        return [_parameter(parameter) for parameter in inspect.signature(value).parameters.values()]
    except (TypeError, ValueError):  # compiled functions often have no signature
        return [{"name": "args", "kind": "args"}, {"name": "kwargs", "kind": "kwargs"}]


def describe(request: Fields) -> Fields:
    """Describe what `--wrap` names: a program on the PATH, or else a callable with its real signature."""
    target = request["target"]
    if not request["is_module"] and shutil.which(target):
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
    if request["is_module"]:
        return {"module": module, "doc": inspect.getdoc(value) or ""}
    if not callable(value):
        functions = [name for name in dir(value) if not name.startswith("_") and callable(getattr(value, name))]
        return {"missing": "", "known": functions}
    doc, is_class = inspect.getdoc(value) or "", inspect.isclass(value)
    own = (inspect.getdoc(value.__init__) or "") if is_class and "__init__" in vars(value) else ""
    doc = "\n\n".join(filter(None, [doc, "" if own.startswith("Initialize self.") else own]))
    return {"module": module, "parameters": parameters_of(value), "doc": doc, "is_class": is_class}


OPERATIONS = {operation.__name__: operation for operation in (imports, examples, describe)}
