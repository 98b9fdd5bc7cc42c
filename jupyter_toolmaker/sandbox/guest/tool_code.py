"""Loading a tool's code, and describing its errors and figures."""

import ast
import contextlib
import io
import linecache
import re
import sys
import types
from typing import Any, Dict, List

from .versions import PYTHON2, backports

Fields = Dict[str, Any]
_HUB_NAMES = ("repo_id", "path_or_repo_id", "model_name_or_path", "pretrained_model_name_or_path")


def remember(source: str, filename: str) -> str:
    """Let tracebacks show the lines of code that has no file."""
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    return filename


def parsed(code: str) -> ast.Module:
    """Parse the tool's code and drop its annotations, which may name missing modules or need a newer Python."""
    tree = ast.parse(code, remember(code, "<tool>"))
    if sys.version_info < (3, 7):
        tree.body = [n for n in tree.body if not (isinstance(n, ast.ImportFrom) and n.module == "__future__")]
    for node in ast.walk(tree):
        if isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
    return tree


def _new_module() -> Fields:
    module = sys.modules["__tool__"] = types.ModuleType("__tool__")
    return module.__dict__


def executed(tree: ast.Module) -> Fields:
    namespace = _new_module()
    exec(compile(tree, "<tool>", "exec", dont_inherit=True), namespace)
    return namespace


def run(source: str, filename: str, namespace: Fields, mode: str = "exec") -> Fields:
    """Run a piece of a request's code, and return `namespace`."""
    remember(source, filename)
    if backports:
        backports.run(source, filename, namespace, mode)
    else:
        exec(compile(source + "\n", filename, mode), namespace)
    return namespace


def load(request: Fields) -> Fields:
    """Run the tool's code, and return its globals."""
    return run(request["code"], "<tool>", _new_module()) if backports else executed(parsed(request["code"]))


def _frames(error: Any) -> Any:
    return sys.exc_info()[2] if PYTHON2 else error.__traceback__


def downloads_in(error: Any) -> List[str]:
    """What the code was fetching when it failed: URLs, and models on the Hugging Face hub."""
    import traceback

    found: List[str] = []
    for _ in range(20):
        for frame, _ in traceback.walk_tb(_frames(error)):
            names, package = frame.f_locals, str(frame.f_globals.get("__name__")).partition(".")[0]
            if package in ("huggingface_hub", "transformers"):
                found += ["hf:" + names[name] for name in _HUB_NAMES if isinstance(names.get(name), str)]
            elif package in ("urllib", "urllib2", "requests"):
                request = names.get("fullurl") or names.get("request")
                url = getattr(request, "get_full_url", lambda: getattr(request, "url", request))()  # noqa: B023
                found += [url] if isinstance(url, str) and url.startswith("http") else []
        error = None if PYTHON2 else error.__cause__ or error.__context__
        if error is None:
            break
    return sorted(set(found), key=found.index)


def described(error: BaseException) -> Fields:
    import traceback

    frames = _frames(error)
    while frames and frames.tb_frame.f_globals.get("__package__") == __package__:
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    text = re.sub(r'  File "(<toolmaker|[^"\n]*/_toolmaker_)[^\n]*\n(    [^\n]*\n)*', "", text)
    # A failed command says why only in the output that was captured from it.
    for captured in (getattr(error, "stdout", None), getattr(error, "stderr", None)):
        if captured and isinstance(captured, (str, bytes)):
            text += (captured.decode(errors="replace") if isinstance(captured, bytes) else captured)[-8000:]
    message = str(error)
    if PYTHON2:  # they may hold any bytes
        message, text = (bytes(part).decode(errors="replace") for part in (message, text))  # type: ignore[arg-type]
    return {
        "kind": type(error).__name__,
        "message": message[:4000],
        "traceback": text[-50000:],
        "downloads": downloads_in(error),
    }


def figures() -> List[bytes]:
    """The figures that the call left open, as a notebook would show them."""
    pyplot, images = sys.modules.get("matplotlib.pyplot"), []
    if not pyplot:
        return []
    for number in pyplot.get_fignums()[:20]:
        with contextlib.suppress(Exception), io.BytesIO() as image:
            pyplot.figure(number).savefig(image, format="png", bbox_inches="tight")
            images.append(image.getvalue())
    pyplot.close("all")
    return images
