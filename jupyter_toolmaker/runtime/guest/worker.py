"""The worker: it keeps a tool's imports, and serves each request in a child of its own, so that no state carries over."""

import contextlib
import importlib
import json
import os
import select
import shutil
import signal
import sys
from typing import IO, Any, Dict, List

from . import codec, operations

END_OF_OUTPUT = b"\0toolmaker: end of output\0"
_CANNOT_FORK = 213


def exit_like(status: int) -> None:
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def empty(folder: str) -> None:
    for entry in os.scandir(folder):
        if entry.is_dir(follow_symlinks=False):
            if entry.name != ".toolmaker":
                shutil.rmtree(entry.path, ignore_errors=True)
        else:
            os.unlink(entry.path)


def answer(request: Dict[str, Any]) -> List[Any]:
    output = os.environ["TOOLMAKER_OUTPUT"]
    for folder in request.get("folders", ()):
        os.makedirs(os.path.join(output, folder), exist_ok=True)
    os.chdir(os.environ["TOOLMAKER_REPO"] if request["in_repository"] else output)
    reply = operations.OPERATIONS[request["operation"]](request)
    reply["wrote"] = any(files for _, _, files in os.walk(output))
    return codec.pack(reply, request.get("loose", False))


def serve_one(requests: IO[bytes], replies: IO[bytes], report: int) -> None:
    try:
        message = codec.receive(requests)
    except EOFError:
        os._exit(0)
    modules, path, variables, process = set(sys.modules), list(sys.path), dict(os.environ), os.getpid()
    try:
        empty(os.environ["TOOLMAKER_OUTPUT"])
        empty(os.environ["TMPDIR"])
        pieces = answer(codec.unpack(*message))
    except BaseException as error:
        pieces, path = codec.pack({"error": operations.described(error)}), []
    if os.getpid() != process:  # the tool forked, and its child came back here
        os._exit(0)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os.write(2, END_OF_OUTPUT)
    replies.writelines(pieces)
    replies.flush()
    # Importing ahead would come before whatever the tool does to prepare its imports.
    code = message[0].get("code", "")
    undisturbed = sys.path == path and not any(
        name in code for name, v in os.environ.items() if variables.get(name) != v
    )
    new = [name for name in list(sys.modules) if name not in modules and name != "__tool__"] if undisturbed else []
    with open(report, "w") as file:
        file.write(json.dumps(new) + "\n")


def supervise(child: int, report: int, requests: IO[bytes]) -> List[str]:
    """Wait for the child's list of new modules. If it dies, or the host goes away, so does the worker."""
    poller = select.poll()
    poller.register(report, select.POLLIN)
    poller.register(requests, select.POLLHUP)
    heard, ended, status = b"", 0, 0
    while not heard.endswith(b"\n") and not ended:
        for descriptor, _ in poller.poll(100):
            if descriptor != report:
                os.killpg(0, signal.SIGKILL)
            heard += os.read(report, 2**20)
        if not heard.endswith(b"\n"):
            ended, status = os.waitpid(child, os.WNOHANG)
    if ended:
        with open(report, "rb", 0, closefd=False) as rest:
            os.set_blocking(report, False)
            heard += rest.read() or b""
    if not heard.endswith(b"\n"):
        exit_like(status)
    return list(json.loads(heard.decode()))


def import_ahead(names: List[str]) -> bool:
    """Import what the last call did, silently. Returns whether it is still safe to fork."""
    output, errors, silence = os.dup(1), os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    for name in names:
        if name not in sys.modules and not name.endswith("__main__"):
            with contextlib.suppress(BaseException):
                importlib.import_module(name)
    # BLAS ends its threads when it sees a fork. Any that are left would be missing in the child, with their locks held.
    probe = os.fork()
    if not probe:
        os._exit(0)
    os.waitpid(probe, 0)
    for saved, descriptor in ((output, 1), (errors, 2)):
        os.dup2(saved, descriptor)
        os.close(saved)
    os.close(silence)
    devices = [os.path.realpath("/proc/self/fd/" + name) for name in os.listdir("/proc/self/fd")]
    return len(os.listdir("/proc/self/task")) == 1 and not any(name.startswith("/dev/nvidia") for name in devices)


def serve(requests: IO[bytes], replies: IO[bytes], keep_imports: bool) -> None:
    """Serve until the host has gone, or until the kept imports make forking unsafe."""
    while True:
        reading, writing = os.pipe()
        child = os.fork()
        if not child:
            serve_one(requests, replies, writing)
            os._exit(0)
        os.close(writing)
        names = supervise(child, reading, requests)
        os.close(reading)
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                continue
        # Not before another request is waiting: a single call must not pay for its imports twice.
        if names and keep_imports and select.select([requests], [], []) and not import_ahead(names):
            return


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.argv = ["tool"]
    if os.path.isdir("/proc/self/task"):
        keeper = os.fork()
        if not keeper:
            serve(requests, replies, keep_imports=True)
            os._exit(_CANNOT_FORK)
        status = os.waitpid(keeper, 0)[1]
        if not os.WIFEXITED(status) or os.WEXITSTATUS(status) != _CANNOT_FORK:
            exit_like(status)
    serve(requests, replies, keep_imports=False)
