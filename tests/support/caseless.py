"""A disk that keeps the letter case of names but does not tell them apart by it, as a Mac's does. It needs root and FUSE."""

import os
import subprocess
import sys
import unicodedata
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def caseless_disk(folder):
    behind, front = Path(folder, "behind"), Path(folder, "disk")
    behind.mkdir()
    front.mkdir()
    with subprocess.Popen([sys.executable, "-I", __file__, behind, front], stdout=subprocess.PIPE) as server:
        assert server.stdout.readline(), "FUSE did not start"
        try:
            yield front
        finally:
            subprocess.run(["umount", "--lazy", front])
            server.terminate()


def _folded(name):
    return unicodedata.normalize("NFD", name).casefold()


def _serve(behind, front):
    import mfusepy

    spellings = {}  # what a name was created as. Behind the disk, every name is folded.

    def real(path):
        return behind + _folded(path)

    def created(path, result=0):
        spellings[_folded(path)] = os.path.basename(path)
        return result or 0

    def fields(status, prefix):
        named = {name: getattr(status, name) for name in dir(status) if name.startswith(prefix)}
        return named | {name.removesuffix("_ns"): value for name, value in named.items() if name.endswith("_ns")}

    def entry(path):
        return spellings[_folded(path)], fields(os.lstat(real(path)), "st_"), 0

    def rename(old, new):
        os.rename(real(old), real(new))
        inner = [path for path in spellings if path.startswith(f"{_folded(old)}/")] if os.path.isdir(real(new)) else []
        spellings.update({_folded(new) + path.removeprefix(_folded(old)): spellings[path] for path in inner})
        return created(new)

    operations = {
        "init": lambda _: print(flush=True),
        "getattr": lambda path, file=None: fields(os.fstat(file) if file else os.lstat(real(path)), "st_"),
        "statfs": lambda _: fields(os.statvfs(behind), "f_"),
        "readdir": lambda path, _: [entry(os.path.join(path, name)) for name in os.listdir(real(path))],
        "readlink": lambda path: os.readlink(real(path)),
        "mkdir": lambda path, mode: created(path, os.mkdir(real(path), mode)),
        "mknod": lambda path, mode, device: created(path, os.mknod(real(path), mode, device)),
        "create": lambda path, mode, *_: created(path, os.open(real(path), os.O_RDWR | os.O_CREAT, mode)),
        "symlink": lambda path, target: created(path, os.symlink(target, real(path))),
        "link": lambda path, old: created(path, os.link(real(old), real(path))),
        "rename": rename,
        "unlink": lambda path: os.unlink(real(path)),
        "rmdir": lambda path: os.rmdir(real(path)),
        "chmod": lambda path, mode: os.chmod(real(path), mode),
        "chown": lambda path, user, group: os.lchown(real(path), user, group),
        "utimens": lambda path, times: os.utime(real(path), ns=times, follow_symlinks=False),
        "truncate": lambda path, size, file=None: os.truncate(file or real(path), size),
        "open": lambda path, flags: os.open(real(path), flags),
        "read": lambda _, size, offset, file: os.pread(file, size, offset),
        "write": lambda _, content, offset, file: os.pwrite(file, content, offset),
        "release": lambda _, file: os.close(file),
    }
    disk = type("Disk", (), {"use_ns": True} | {name: staticmethod(work) for name, work in operations.items()})
    # The kernel's cache knows each spelling as another file.
    mfusepy.FUSE(disk(), front, foreground=True, nothreads=True, use_ino=True, entry_timeout=0, attr_timeout=0)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
