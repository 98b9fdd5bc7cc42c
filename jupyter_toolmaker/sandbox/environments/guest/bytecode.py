"""Compiles installed packages for as long as that is worth it. Calls cannot keep what they compile themselves."""

import compileall
import contextlib
import importlib.util
import multiprocessing
import os
import struct
import sys
import sysconfig
import time
from typing import List

SECONDS = 20  # of the processor, so that a busy machine builds the same environment
_SELDOM_IMPORTED = {"tests", "test", "benchmarks", "examples", "pip", "setuptools", "Cython", "f2py", "distutils"}


def uncompiled() -> List[str]:
    """The shallowest first: a package's core is imported on every call, and its far corners hardly ever."""
    found: List[str] = []
    for parent, folders, names in os.walk(sysconfig.get_path("purelib")):
        folders[:] = [folder for folder in folders if folder not in _SELDOM_IMPORTED]
        paths = (os.path.join(parent, name) for name in names if name.endswith(".py"))
        found += [path for path in paths if not os.path.exists(importlib.util.cache_from_source(path))]
    return sorted(found, key=lambda path: path.count(os.sep))


def compile_quietly(path: str) -> float:
    start = time.process_time()
    compileall.compile_file(path, quiet=2)
    return time.process_time() - start


def date_standard_library() -> None:
    """conda ships its bytecode, but with other dates on the sources, which makes Python compile them at every start."""
    for parent, folders, names in os.walk(sysconfig.get_path("stdlib")):
        folders[:] = [folder for folder in folders if folder not in ("site-packages", "__pycache__")]
        for path in (os.path.join(parent, name) for name in names if name.endswith(".py")):
            with contextlib.suppress(OSError, struct.error), open(importlib.util.cache_from_source(path), "rb") as file:
                date, size = struct.unpack("<II", file.read(16 if sys.version_info >= (3, 7) else 12)[-8:])
                if size == os.path.getsize(path) and date != int(os.path.getmtime(path)):
                    os.utime(path, (date, date))


if __name__ == "__main__":
    date_standard_library()
    spent = 0.0
    with multiprocessing.get_context("fork").Pool(min(os.cpu_count() or 1, 8)) as pool:
        for seconds in pool.imap_unordered(compile_quietly, uncompiled(), 16):
            spent += seconds
            if spent > SECONDS:
                break
