"""Compiles installed packages for as long as that is worth it. Calls cannot keep what they compile themselves."""

import compileall
import importlib.util
import multiprocessing
import os
import sysconfig
import time
from typing import List

SECONDS = 8
_SELDOM_IMPORTED = {"tests", "test", "benchmarks", "examples", "pip", "setuptools", "Cython", "f2py", "distutils"}


def uncompiled() -> List[str]:
    """The shallowest first: a package's core is imported on every call, and its far corners hardly ever."""
    found: List[str] = []
    for parent, folders, names in os.walk(sysconfig.get_path("purelib")):
        folders[:] = [folder for folder in folders if folder not in _SELDOM_IMPORTED]
        paths = (os.path.join(parent, name) for name in names if name.endswith(".py"))
        found += [path for path in paths if not os.path.exists(importlib.util.cache_from_source(path))]
    return sorted(found, key=lambda path: path.count(os.sep))


def compile_quietly(path: str) -> None:
    compileall.compile_file(path, quiet=2)


if __name__ == "__main__":
    deadline = time.monotonic() + SECONDS
    with multiprocessing.get_context("fork").Pool(min(os.cpu_count() or 1, 8)) as pool:
        for _ in pool.imap_unordered(compile_quietly, uncompiled(), 16):
            if time.monotonic() > deadline:
                break
