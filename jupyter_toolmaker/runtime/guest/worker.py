"""The worker: it keeps a tool's imports, and serves each request in a child of its own, so that no state carries over."""

import contextlib
import gc
import importlib
import json
import os
import select
import signal
import sys
from typing import IO, Any, Callable, Dict, List, Tuple

from . import chance, codec, offspring, operations

END_OF_OUTPUT = b"\0toolmaker: end of output\0"
_CANNOT_FORK = 213


def exit_like(status: int) -> None:
    offspring.end_all()
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def empty(folder: str) -> None:
    for entry in os.scandir(folder):
        if not entry.is_dir(follow_symlinks=False):
            os.unlink(entry.path)
        elif entry.name != ".toolmaker":
            import shutil

            shutil.rmtree(entry.path, ignore_errors=True)


def arrange(request: Dict[str, Any]) -> None:
    output = os.environ["TOOLMAKER_OUTPUT"]
    empty(output)
    if not request.get("keep_state"):
        empty(os.environ["TMPDIR"])
    for folder in request.get("folders", ()):
        os.makedirs(os.path.join(output, folder), exist_ok=True)
    os.chdir(os.environ["TOOLMAKER_REPO"] if request["in_repository"] else output)


def link(links: Dict[str, str]) -> None:
    """Inputs that were admitted since the last request. One with no target has gone."""
    for path, target in links.items():
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        if target:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(target, path)


def operation(name: str) -> Callable[[Dict[str, Any]], Dict[str, Any]]:
    if name == "call":
        return operations.call
    from . import trying  # slow to import, and a stored tool never needs it

    return trying.OPERATIONS[name]


def answer(tree: Dict[str, Any], buffers: List[Any]) -> Tuple[List[Any], bool]:
    """The reply, and whether it is a result."""
    process, ending = os.getpid(), {}
    try:
        try:
            link(codec.Decoder([]).decode(tree["links"]))
            request = codec.unpack(tree, buffers)
            arrange(request)
            reply = operation(request["operation"])(request)
        finally:
            if os.getpid() != process:  # the tool forked, and its child came back here
                os._exit(0)
            ending["tidy"] = tree.get("keep_state") or offspring.end_all()
        reply["wrote"] = any(files for _, _, files in os.walk(os.environ["TOOLMAKER_OUTPUT"]))
        return codec.pack(dict(reply, **ending), request.get("loose", False)), True
    except BaseException as error:
        return codec.pack(dict(ending, error=operations.described(error))), False


def serve_one(requests: IO[bytes], replies: IO[bytes]) -> Tuple[Dict[str, Any], bool]:
    try:
        tree, buffers = codec.receive(requests)
    except EOFError:
        exit_like(0)
    pieces, succeeded = answer(tree, buffers)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os.write(2, END_OF_OUTPUT)
    replies.writelines(pieces)
    replies.flush()
    return tree, succeeded


def serve_in_child(requests: IO[bytes], replies: IO[bytes], turn: int, report: int, ahead: List[str]) -> None:
    """Serve one request, or all of them for a tool that keeps its state. Then report its modules, if some are new."""
    offspring.adopt_orphans()
    chance.reseed()
    count, path, variables = len(sys.modules), list(sys.path), dict(os.environ)
    if ahead:
        import_silently(ahead)
    if not os.read(turn, 1):
        return
    request, succeeded = serve_one(requests, replies)
    while request.get("keep_state"):
        serve_one(requests, replies)
    # Importing ahead would come before whatever the tool does to prepare its imports.
    code = request.get("code", "")
    prepared = sys.path != path or any(name in code for name, v in os.environ.items() if variables.get(name) != v)
    # Merely listing the modules would copy a page for each, so that waits until there are more than the tool's own.
    new = [name for name in list(sys.modules) if name != "__tool__"] if len(sys.modules) > count + 1 else []
    with open(report, "w") as file:
        file.write(json.dumps(new if succeeded and not prepared else []) + "\n")


def supervise(child: int, report: int, requests: IO[bytes]) -> List[str]:
    """Wait for the child's list of modules. If it dies, or the host goes away, so does the worker."""
    poller = select.poll()
    poller.register(report, select.POLLIN)
    poller.register(requests, select.POLLHUP)
    heard, ended, status = b"", 0, 0
    while not heard.endswith(b"\n") and not ended:
        for descriptor, _ in poller.poll(100):
            if descriptor != report:
                offspring.end_all()
                os.killpg(0, signal.SIGKILL)
            heard += os.read(report, 2**16)
        if not heard.endswith(b"\n"):
            ended, status = os.waitpid(child, os.WNOHANG)
    if ended:
        with open(report, "rb", 0, closefd=False) as rest:
            os.set_blocking(report, False)
            heard += rest.read() or b""
    if not heard.endswith(b"\n"):
        exit_like(status)
    return list(json.loads(heard.decode()))


def import_silently(names: List[str]) -> None:
    output, errors, silence = os.dup(1), os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(silence, 1)
    os.dup2(silence, 2)
    with contextlib.suppress(Exception):
        chance.notice_seeding(names)
    for name in names:
        if name not in sys.modules and not name.endswith("__main__"):
            with contextlib.suppress(BaseException):
                importlib.import_module(name)
    for saved, descriptor in ((output, 1), (errors, 2)):
        os.dup2(saved, descriptor)
        os.close(saved)
    os.close(silence)


def safe_to_fork() -> bool:
    # BLAS ends its threads when it sees a fork. Any that are left would be missing in the child, with their locks held.
    probe = os.fork()
    if not probe:
        os._exit(0)
    os.waitpid(probe, 0)
    devices = [os.path.realpath("/proc/self/fd/" + name) for name in os.listdir("/proc/self/fd")]
    return len(os.listdir("/proc/self/task")) == 1 and not any(name.startswith("/dev/nvidia") for name in devices)


class Child:
    """A fork that waits for its turn."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], ahead: List[str]) -> None:
        (self.report, reporting), (waiting, self.turn) = os.pipe(), os.pipe()
        self.process = os.fork()
        if not self.process:
            self.forget()
            serve_in_child(requests, replies, waiting, reporting, ahead)
            os._exit(0)
        os.close(reporting)
        os.close(waiting)

    def forget(self) -> None:
        """One whose turn has not come then ends."""
        os.close(self.report)
        os.close(self.turn)
        offspring.reap()


def serve(requests: IO[bytes], replies: IO[bytes], keep_imports: bool) -> None:
    """Serve until the host has gone, or until the kept imports make forking unsafe.

    Where they cannot be kept, each child imports them for itself while it waits for its request.
    """
    offspring.adopt_orphans()
    child, known = Child(requests, replies, []), set(sys.modules)
    while True:
        os.write(child.turn, b".")
        # Forking takes as long as a short call, so in a loop it is done during the call before.
        spare = Child(requests, replies, []) if keep_imports else None
        names = [name for name in supervise(child.process, child.report, requests) if name not in known]
        child.forget()
        if names:  # A single call is closed within this time, and must not pay for its imports twice.
            select.select([requests], [], [], 0.3)
        if names and spare:
            spare.forget()
            spare = None
            import_silently(names)
            if not safe_to_fork():
                return
            known.update(names)
            chance.take_stock()
            if hasattr(gc, "freeze"):  # or a collection in the child would copy every page
                gc.freeze()
        child = spare or Child(requests, replies, [] if keep_imports else names)


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.argv = ["tool"]
    if os.path.isdir("/proc/self/task"):
        offspring.adopt_orphans()
        keeper = os.fork()
        if not keeper:
            serve(requests, replies, keep_imports=True)
            os._exit(_CANNOT_FORK)
        status = os.waitpid(keeper, 0)[1]
        if not os.WIFEXITED(status) or os.WEXITSTATUS(status) != _CANNOT_FORK:
            exit_like(status)
    serve(requests, replies, keep_imports=False)
