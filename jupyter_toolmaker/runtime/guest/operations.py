"""What the worker can be asked to do. Each operation takes the request and returns the reply's fields."""

import ast
import contextlib
import functools
import importlib.util
import inspect
import io
import linecache
import pathlib
import re
import shutil
import sys
import traceback
import types
from typing import Any, Dict, List

from . import codec, tracing

Fields = Dict[str, Any]
_kept: List[Fields] = []  # the tool's globals, in a process that serves more than one call
_HUB_NAMES = ("repo_id", "path_or_repo_id", "model_name_or_path", "pretrained_model_name_or_path")


def remember(source: str, filename: str) -> str:
    """Let tracebacks show the lines of code that has no file."""
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    return filename


def load(request: Fields) -> Fields:
    """The tool's globals. Annotations are for the notebook: here they may name what is missing, or be too new."""
    tree = ast.parse(request["code"], remember(request["code"], "<tool>"))
    tree.body = [
        n
        for n in tree.body
        if not (isinstance(n, ast.ImportFrom) and n.module == "__future__" and sys.version_info < (3, 7))
    ]
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    module = sys.modules["__tool__"] = types.ModuleType("__tool__")
    exec(compile(tree, "<tool>", "exec", dont_inherit=True), module.__dict__)
    return module.__dict__


def downloads_in(error: Any) -> List[str]:
    """What the code was fetching when it failed: URLs, and models on the Hugging Face hub."""
    found: List[str] = []
    for _ in range(20):
        for frame, _ in traceback.walk_tb(error.__traceback__):
            names, package = frame.f_locals, str(frame.f_globals.get("__name__")).partition(".")[0]
            if package in ("huggingface_hub", "transformers"):
                found += ["hf:" + names[name] for name in _HUB_NAMES if isinstance(names.get(name), str)]
            elif package in ("urllib", "requests"):
                request = names.get("fullurl") or names.get("request")
                url = getattr(request, "full_url", None) or getattr(request, "url", request)
                found += [url] if isinstance(url, str) and url.startswith("http") else []
        error = error.__cause__ or error.__context__
        if error is None:
            break
    return sorted(set(found), key=found.index)


def described(error: BaseException) -> Fields:
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    text = re.sub(r'  File "<toolmaker[^\n]*\n(    [^\n]*\n)*', "", text)
    # A failed command says why only in the output that was captured from it.
    for captured in (getattr(error, "stdout", None), getattr(error, "stderr", None)):
        if captured and isinstance(captured, (str, bytes)):
            text += (captured.decode(errors="replace") if isinstance(captured, bytes) else captured)[-8000:]
    return {
        "kind": type(error).__name__,
        "message": str(error)[:4000],
        "traceback": text[-50000:],
        "downloads": downloads_in(error),
    }


def figures() -> List[bytes]:
    """The figures that the call left open, as a notebook would show them."""
    pyplot, images = sys.modules.get("matplotlib.pyplot"), []
    for number in pyplot.get_fignums()[:20] if pyplot else ():
        assert pyplot
        with contextlib.suppress(Exception), io.BytesIO() as image:
            pyplot.figure(number).savefig(image, format="png", bbox_inches="tight")
            images.append(image.getvalue())
    if pyplot:
        pyplot.close("all")
    return images


def call(request: Fields) -> Fields:
    if not (_kept and request.get("keep_state")):
        _kept[:] = [load(request)]
    result = _kept[0][request["name"]](*request["args"], **request["kwargs"])
    return {"result": result, "figures": figures()}


def imports(request: Fields) -> Fields:
    """Load the code and run the imports inside its functions, without calling any."""
    namespace = load(request)
    for statement in request["statements"]:
        exec(compile(statement, remember(statement, "<import>"), "exec"), dict(namespace))
    return {}


def show(value: Any) -> None:
    """numpy 2 shows `np.True_` where every doctest has `True`."""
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
    """What `--wrap` names: a program on the PATH, or else a callable, with its real signature."""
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
        return {
            "missing": "",
            "known": [n for n in dir(value) if not n.startswith("_") and callable(getattr(value, n))],
        }
    try:
        parameters = [_parameter(parameter) for parameter in inspect.signature(value).parameters.values()]
    except (TypeError, ValueError):  # compiled functions often have no signature
        parameters = [{"name": "args", "kind": "args"}, {"name": "kwargs", "kind": "kwargs"}]
    return {"module": module, "parameters": parameters, "doc": inspect.getdoc(value) or ""}


OPERATIONS = {operation.__name__: operation for operation in (call, imports, examples, describe)}
