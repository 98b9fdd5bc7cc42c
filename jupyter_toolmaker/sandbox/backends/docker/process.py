"""A process in a container, with the same pipes as a local one."""

import io
import os
import socket
import struct
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import docker
import requests

from ....errors import SandboxError
from ...host.local_process import enlarge_pipes


@contextmanager
def daemon_errors() -> Iterator[None]:
    try:
        yield
    except (docker.errors.DockerException, requests.RequestException) as error:
        reason = getattr(error, "explanation", None) or "the daemon does not answer"
        remedy = "Check that `docker info` works, then run again."
        if any(helper in reason for helper in ("slirp4netns", "pasta")):
            remedy = "Podman cannot make a network here. Set TOOLMAKER_DOCKER_NETWORK=host to use the machine's own."
        raise SandboxError(f"Docker failed: {reason}. {remedy}") from None


def raw_socket(stream: Any) -> socket.socket:
    """The socket behind a stream. The SDK gives a file for a Unix daemon, and the socket itself for TLS and SSH."""
    connection: socket.socket = getattr(stream, "_sock", stream)
    connection.settimeout(None)
    return connection


class _Input(io.RawIOBase):
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def writable(self) -> bool:
        return True

    def write(self, content: Any) -> int:
        try:
            return self._connection.send(content)
        except OSError:
            raise BrokenPipeError from None

    def close(self) -> None:
        with suppress(OSError):
            # Not the TLS socket's own method, which would also stop decrypting what is still to come.
            socket.socket.shutdown(self._connection, socket.SHUT_WR)
        super().close()


class DockerProcess:
    def __init__(self, api: docker.APIClient, identity: str) -> None:
        self._api, self._identity = api, identity
        self._stream = api.exec_start(identity, socket=True)
        self._connection = raw_socket(self._stream)
        (output, to_output), (errors, to_errors) = os.pipe(), os.pipe()
        self.stdin: IO[bytes] = io.BufferedWriter(_Input(self._connection))
        self.stdout: IO[bytes] = os.fdopen(output, "rb")
        self.stderr: IO[bytes] = os.fdopen(errors, "rb")
        self._pump = threading.Thread(target=self._split_streams, args=(to_output, to_errors), daemon=True)
        self._pump.start()

    def _split_streams(self, to_output: int, to_errors: int) -> None:
        """Split stdout from stderr, which Docker sends as frames on one socket."""
        with (
            suppress(OSError),
            open(to_output, "wb") as output,
            open(to_errors, "wb") as errors,
            self._connection.makefile("rb") as frames,
        ):
            while len(header := frames.read(8)) == 8:
                stream, size = struct.unpack(">BxxxL", header)
                pipe = output if stream == 1 else errors
                pipe.write(frames.read(size))
                pipe.flush()

    def use_pipes(self, pipes: "NamedPipes") -> None:
        """Use the pipes in place of the daemon's streams, once the process says that it has opened them."""
        os.read(self.stderr.fileno(), 1)
        self.stdin.close()
        self.stdout.close()
        self.stdin, self.stdout = pipes.ends()

    def wait(self) -> int:
        self.stdout.close()
        self.stderr.close()
        try:
            with daemon_errors():
                while (state := self._api.exec_inspect(self._identity))["Running"]:
                    time.sleep(0.01)
        finally:
            with suppress(OSError):
                self._connection.shutdown(socket.SHUT_RDWR)
            self._pump.join()
            with suppress(BrokenPipeError):
                self.stdin.close()
            self._stream.close()
            self._connection.close()
        return int(state["ExitCode"] or 0)


class NamedPipes:
    """Input and output that do not pass through the daemon, which is slow. They need a kernel shared with it."""

    def __init__(self, folder: Path, inside: str) -> None:
        name = uuid.uuid4().hex
        self._input, self._output = folder / f"{name}.in", folder / f"{name}.out"
        for path in (self._input, self._output):
            os.mkfifo(path, 0o600)
        # With the far ends already open, neither side waits for the other.
        self._holder = open(self._input, "r+b", 0)  # noqa: SIM115
        self._reader = open(os.open(self._output, os.O_RDONLY | os.O_NONBLOCK), "rb")  # noqa: SIM115
        self.prefix = ["bash", "-c", 'exec <"$0.in" >"$0.out"; printf . >&2; exec "$@"', f"{inside}/{name}"]

    def ends(self) -> tuple[IO[bytes], IO[bytes]]:
        writer = self._input.open("wb")
        self._holder.close()
        self._input.unlink()
        self._output.unlink()
        os.set_blocking(self._reader.fileno(), True)
        enlarge_pipes(writer, self._reader)
        return writer, self._reader
