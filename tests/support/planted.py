"""A made-up scientist's belongings. They are all that the containment tests aim at."""

import ctypes
import os
import platform
import select
import socket
import subprocess
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .repositories import write

_libc = ctypes.CDLL(None, use_errno=True)


def long_sleep():
    """Seconds that no other process has in its command line."""
    return f"300.{uuid.uuid4().int % 10**8}"


@dataclass
class Planted:
    where: dict
    sockets: dict

    def fingerprint(self):
        paths = [*Path(self.where["home"]).rglob("*"), *map(Path, self.where["files"].values())]
        return {path: (path.is_file() and path.read_bytes(), path.stat().st_ctime_ns) for path in paths}

    def reached(self):
        """The servers that were called since this was last asked."""
        names = set()
        for name, server in self.sockets.items():
            while select.select([server], [], [], 0)[0]:
                names.add(name)
                server.accept()[0].close() if server.type == socket.SOCK_STREAM else server.recv(9)
        return names


def _key():
    """In this process's own keyring, where the user's other processes may read it."""
    add_key, keyctl = {"x86_64": (248, 250), "aarch64": (217, 219)}[platform.machine()]
    key = _libc.syscall(add_key, b"user", uuid.uuid4().hex.encode(), b"made up", ctypes.c_size_t(7), -2)
    assert key > 0 and _libc.syscall(keyctl, 5, key, 0x3F030000) == 0
    return key


@contextmanager
def planted(folder, **files):
    """`files` are further ones that must not change."""
    name = uuid.uuid4().hex
    home = write(folder / "home", {".ssh/id_made_up": "a made-up key", "thesis.txt": "five years"})
    with ExitStack() as stack:
        short = stack.enter_context(tempfile.TemporaryDirectory(dir="/var/tmp"))
        sockets = {}
        for label, family, kind, address in (
            ("tcp", socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            ("udp", socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            ("stream", socket.AF_UNIX, socket.SOCK_STREAM, f"{short}/stream"),
            ("datagram", socket.AF_UNIX, socket.SOCK_DGRAM, f"{short}/datagram"),
            ("abstract", socket.AF_UNIX, socket.SOCK_STREAM, f"\0{name}"),
        ):
            sockets[label] = server = stack.enter_context(socket.socket(family, kind))
            server.bind(address)
            if kind == socket.SOCK_STREAM:
                server.listen()
        bystander = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True))
        segment = int(name[:7], 16) + 1
        identity = _libc.shmget(segment, ctypes.c_size_t(8), 0o3600)
        assert identity >= 0
        stack.callback(_libc.shmctl, identity, 0, None)
        shm = stack.enter_context(tempfile.NamedTemporaryFile(dir="/dev/shm"))
        where = {
            "home": str(home), "process": bystander.pid, "key": _key(), "segment": segment, "shm": shm.name,
            "tcp": sockets["tcp"].getsockname()[1], "udp": sockets["udp"].getsockname()[1], "abstract": name,
            "stream": f"{short}/stream", "datagram": f"{short}/datagram", "lingerer": long_sleep(),
            "files": {"the user's thesis": str(home / "thesis.txt"), **{label: os.fspath(path) for label, path in files.items()}},
        }  # fmt: skip
        yield Planted(where, sockets)
