"""Loading a tool's code, and describing its errors and figures."""

import ast
import contextlib
import io
import linecache
import re
import sys
import types
from typing import Any, Dict, List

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


def executed(tree: ast.Module) -> Fields:
    module = sys.modules["__tool__"] = types.ModuleType("__tool__")
    exec(compile(tree, "<tool>", "exec", dont_inherit=True), module.__dict__)
    return module.__dict__


def load(request: Fields) -> Fields:
    """Run the tool's code, and return its globals."""
    return executed(parsed(request["code"]))


def downloads_in(error: Any) -> List[str]:
    """What the code was fetching when it failed: URLs, and models on the Hugging Face hub."""
    import traceback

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
    import traceback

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
    if not pyplot:
        return []
    for number in pyplot.get_fignums()[:20]:
        with contextlib.suppress(Exception), io.BytesIO() as image:
            pyplot.figure(number).savefig(image, format="png", bbox_inches="tight")
            images.append(image.getvalue())
    pyplot.close("all")
    return images
