"""Telling from the code whether it counts on a GPU or a display."""

import re
from collections.abc import Iterator, Mapping

from ..repository import Repository
from .reach import PYTHON

_GPU = re.compile(
    r"""\.cuda\(|\bcuda(?::[^\s"']*)?["']|: cuda\b|\bcuda\.(?:\w+Tensor|set_device|synchronize|Event|current_device|device\(|get_device_name)"""
    r"|\.pin_memory\(|\.to\((?:device=)?\d\)"
)
_CHECKS = re.compile(r"(?i)\b(?:el)?if\b.*(?:cuda|gpu)")
_INSISTS = re.compile(
    r"assert\b.*cuda\.(?:is_available|device_count)|if not [\w.]*cuda\.is_available\(\):\s+(?:print.*\s+)?(?:raise|(?:sys\.)?exit)"
)
_LOADS = re.compile(r"torch\.(?:jit\.)?load\((?!.*(?:map_location|cpu))")
_WINDOW = re.compile(
    r"""(?:\buse\(|switch_backend\(|["']backend["']\]\s*=)\s*["'](?i:tk|qt|gtk|wx|macosx|web|nb)\w*["']"""
    r"|\bcv2?\.(?:imshow|waitKey|namedWindow|destroy\w*Windows?|selectROI)|\.(?:waitforbuttonpress|ginput)\("
)


def _unguarded(code: str) -> Iterator[str]:
    """The lines that ask for a GPU without having looked for one."""
    guards: list[int] = []
    for line in filter(str.strip, code.splitlines() if _GPU.search(code) else ()):
        depth = len(line) - len(line.lstrip())
        guards = [guard for guard in guards if guard < depth]
        # `if args.gpu` may well be true by default, so only asking torch counts.
        if _CHECKS.search(line) and "is_available" in code:
            guards.append(depth)
        elif not guards and _GPU.search(line):
            yield line


def _saved_on_a_gpu(repository: Repository) -> bool:
    """True unless it has checkpoints and all are of a CPU. A storage's device is named near the file's start."""
    found = repository.matching(r"[^/]+\.(pth?|ckpt|pth\.tar)")[:20]
    return not found or any("cuda:" in repository.text(name) for name in found)


def gpu_need(repository: Repository, files: Mapping[str, str], code: str) -> str:
    """The value for `CPU_FOR_GPU`, or "" for code that gets along without a GPU."""
    texts = [*files.values(), code]
    if any(map(_INSISTS.search, texts)):
        return "claim"
    asks = any(next(_unguarded(text), "") for text in texts)
    return "1" if asks or (any(map(_LOADS.search, texts)) and _saved_on_a_gpu(repository)) else ""


def opens_a_window(files: Mapping[str, str], code: str) -> bool:
    return any(map(_WINDOW.search, [code, *(text for name, text in files.items() if name.endswith(PYTHON))]))
