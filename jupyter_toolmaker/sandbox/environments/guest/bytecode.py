"""Compiles installed packages for as long as that is worth it. Calls cannot keep what they compile themselves."""

import compileall
import importlib
import multiprocessing
import os
import struct
import sys
import sysconfig
from typing import List

SECONDS = 20  # of the processor, so that a busy machine builds the same environment
_SELDOM_IMPORTED = {"tests", "test", "benchmarks", "examples", "pip", "setuptools", "Cython", "f2py", "distutils"}


def bytecode_of(path: str) -> str:
    return (
        path + "c"
        if sys.version_info[0] == 2
        else str(importlib.import_module("importlib.util").cache_from_source(path))
    )


def uncompiled() -> List[str]:
    """The shallowest first: a package's core is imported on every call, and its far corners hardly ever."""
    found: List[str] = []
    for parent, folders, names in os.walk(sysconfig.get_path("purelib")):
        folders[:] = [folder for folder in folders if folder not in _SELDOM_IMPORTED]
        paths = (os.path.join(parent, name) for name in names if name.endswith(".py"))
        found += [path for path in paths if not os.path.exists(bytecode_of(path))]
    return sorted(found, key=lambda path: path.count(os.sep))


def compile_quietly(path: str) -> float:
    start = sum(os.times()[:2])
    compileall.compile_file(path, quiet=2)
    return sum(os.times()[:2]) - start


def date_standard_library() -> None:
    """conda ships its bytecode, but with other dates on the sources, which makes Python compile them at every start."""
    for parent, folders, names in os.walk(sysconfig.get_path("stdlib")):
        folders[:] = [folder for folder in folders if folder not in ("site-packages", "__pycache__")]
        for path in (os.path.join(parent, name) for name in names if name.endswith(".py")):
            try:
                with open(bytecode_of(path), "rb") as file:
                    date, size = struct.unpack("<II", file.read(16 if sys.version_info >= (3, 7) else 12)[-8:])
                # Python 2 stores no size, but nothing has edited a library that was only just installed.
                if (sys.version_info[0] == 2 or size == os.path.getsize(path)) and date != int(os.path.getmtime(path)):
                    os.utime(path, (date, date))
            except (EnvironmentError, struct.error):
                continue


if __name__ == "__main__":
    date_standard_library()
    forking = multiprocessing.get_context("fork") if sys.version_info[0] > 2 else multiprocessing
    spent, pool = 0.0, forking.Pool(min(multiprocessing.cpu_count(), 8))
    for seconds in pool.imap_unordered(compile_quietly, uncompiled(), 16):
        spent += seconds
        if spent > SECONDS:
            break
    pool.terminate()
