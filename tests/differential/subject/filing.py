"""What research code does with files. It runs on Python 3.6."""

import ctypes
import glob
import gzip
import os
import shutil
import sqlite3
import tarfile
import tempfile
import threading
import time

held = []


def _text(path):
    with open(str(path)) as file:
        return file.read()


def _write(path, text, mode="w"):
    with open(str(path), mode) as file:
        file.write(text)


def read(given, out):
    return _text(given)


def name(given, out):
    text = str(given)
    return {text: 1, "told": "read " + text, "folder": os.path.basename(os.path.dirname(os.path.abspath(text)))}


def spell(given, out):
    return [len(str(given)), str(given).upper(), os.path.dirname(str(given))[::-1]]


def locate(given, out):
    return [os.path.realpath(str(given))[::-1], os.getcwd()[::-1], os.path.islink(str(given))]


def archive(given, out):
    with tempfile.TemporaryFile() as file, tarfile.open(fileobj=file, mode="w", dereference=False) as tar:
        tar.add(str(given), "it")
        return [member.size for member in tar.getmembers()]


def read_each(given, out):
    paths = given.values() if isinstance(given, dict) and "first" in given else given
    return {str(path): _text(path) for path in paths}


def read_matches(given, out):
    return [(path, _text(path)) for path in sorted(glob.glob(given, recursive=True))]


def read_folder(given, out):
    walked = os.walk(str(given), followlinks=True)
    return sorted(
        (os.path.join(top, name), _text(os.path.join(top, name))) for top, _, names in walked for name in names
    )


def query(given, out):
    return sqlite3.connect(str(given)).execute("select sum(n) from rows").fetchone()[0]


def overwrite(given, out):
    _write(out, _text(given))


def append(given, out):
    _write(out, _text(given), "a")
    return os.path.getsize(str(out))


def edit(given, out):
    text = _text(out) if os.path.exists(str(out)) else "none"
    _write(out, text.swapcase())


def list_paths(given, out):
    _write(out, str(given) + "\n" + os.path.abspath(str(given)))


def write_script(given, out):
    _write(out, "#!/bin/sh")
    os.chmod(str(out), 0o755)


def leave_open(given, out):
    held.append(open(str(out), "w"))  # noqa: SIM115
    held[-1].write("never closed")


def leave_compressing(given, out):
    held.append(gzip.GzipFile("", "wb", fileobj=open(str(out), "wb"), mtime=0))  # noqa: SIM115
    held[-1].write(b"never closed")
    __import__("atexit").register(held[-1].close)


def leave_open_in_c(given, out):
    libc = ctypes.CDLL(None)
    libc.fopen.restype = ctypes.c_void_p
    libc.fputs(b"never closed", ctypes.c_void_p(libc.fopen(os.fsencode(str(out)), b"w")))


def write_from_a_thread(given, out):
    threading.Thread(target=lambda: time.sleep(0.05) or _write(out, "late")).start()


def write_beside(given, out):
    _write(str(out) + ".log", "ran\n", "a")


def remove(given, out):
    if os.path.lexists(str(out)):
        os.remove(str(out))


def fail(given, out):
    raise ValueError("before anything is written" if os.environ.get("NATIVE") else _write(out, "half"))


def write_new(given, out):
    os.makedirs(os.path.dirname(given), exist_ok=True)
    _write(given, "more\n")


def number(given, out):
    os.makedirs(str(out), exist_ok=True)
    _write(os.path.join(str(out), f"{len(os.listdir(str(out)))}.txt"), "numbered")
    return sorted(os.listdir(str(out)))


def furnish(given, out):
    os.makedirs(os.path.join(str(out), "empty", "deeper"), exist_ok=True)
    _write(os.path.join(str(out), "run.txt"), "a run\n", "a")
    latest = os.path.join(str(out), "latest")
    if os.path.lexists(latest):
        os.remove(latest)
    os.symlink("run.txt", latest)


def rotate(given, out):
    for entry in sorted(os.listdir(str(out)) if os.path.isdir(str(out)) else (), reverse=True):
        os.rename(os.path.join(str(out), entry), os.path.join(str(out), entry + ".old"))


def start_over(given, out):
    shutil.rmtree(os.path.realpath(str(out)), ignore_errors=True)
    os.makedirs(os.path.realpath(str(out)))
    shutil.copy(str(given), os.path.join(str(out), "run.txt"))
