"""The worker: it serves each request in a fork of itself, so that no state carries over."""

import contextlib
import json
import os
import select
import signal
import sys
import time
from typing import IO, Any, Dict, List

from . import codec, descendants, mounts, random_state, shutdown, tool_code, workspace
from .tool_call import Call
from .tool_code import Fields
from .warming import Unfit, Warming, open_ahead

END_OF_OUTPUT = b"\0toolmaker: end of output\0"


def exit_like(status: int) -> None:
    descendants.end_all()
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def link(links: Dict[str, str]) -> None:
    """Inputs that were admitted since the last request. One with no target has gone."""
    for path, target in links.items():
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        if target:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(target, path)


def try_out(request: Fields, files: workspace.Workspace) -> Fields:
    from . import make_operations  # slow to import, and a stored tool never needs it

    process = os.getpid()
    files.watch()
    try:
        reply = make_operations.OPERATIONS[request["operation"]](request)
    finally:
        if os.getpid() != process:  # the tool forked, and its child came back here
            os._exit(0)
    shutdown.run_exit_handlers()
    descendants.end_all()
    if shutdown.left_open(files.entries()):
        shutdown.close_files()
    written = files.changes(files.entries()).get("files")
    return dict(reply, wrote=written and {"files": written})


def answer(tree: Fields, buffers: List[Any], report: Fields) -> List[Any]:
    arguments: Fields = {
        name: tree.pop(name) for name in ("args", "kwargs") if name in tree
    }  # a call decodes them in its turn
    try:
        link(codec.Decoder([]).decode(tree["links"]))
        request = codec.unpack(tree, buffers)
        files = workspace.Workspace(request)
        if request["operation"] == "arrange":
            return codec.pack({})
        if request["operation"] != "call":
            return codec.pack(try_out(request, files), request.get("loose", False))
    except shutdown.Exiting:
        raise
    except BaseException as error:
        return codec.pack({"error": tool_code.described(error), "tidy": descendants.end_all()})
    return Call(request, files, report).answer(arguments, buffers)


def serve_one(requests: IO[bytes], replies: IO[bytes], report: Fields) -> bool:
    """Returns whether the request asks this process to go on."""
    try:
        tree, buffers = codec.receive(requests)
    except EOFError:
        exit_like(0)
    pieces = answer(tree, buffers, report)
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    os.write(2, END_OF_OUTPUT)
    replies.writelines(pieces)
    replies.flush()
    return bool(tree.get("keep_state"))


def serve_in_child(requests: IO[bytes], replies: IO[bytes], turn: int, reporting: int, ahead: Fields) -> None:
    """Serve one request, or all of them for a tool that keeps its state. Then report what it did."""
    descendants.adopt_orphans()
    mounts.separate()
    random_state.reseed()
    if ahead:
        open_ahead(ahead)
    if not os.read(turn, 1):
        return
    report: Fields = {}
    while serve_one(requests, replies, report):
        continue
    with open(reporting, "w") as file:
        file.write(json.dumps(report) + "\n")


def supervise(child: int, report: int, requests: IO[bytes]) -> Fields:
    """Wait for the child's report. If it dies, or the host goes away, so does the worker."""
    poller = select.poll()
    poller.register(report, select.POLLIN)
    poller.register(requests, select.POLLHUP)
    heard, ended, status = b"", 0, 0
    while not heard.endswith(b"\n") and not ended:
        for descriptor, _ in poller.poll(100):
            if descriptor != report:
                descendants.end_all()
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
    return dict(json.loads(heard.decode()))


class Child:
    """A fork that waits for its turn."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes], ahead: Fields) -> None:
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
        descendants.reap()


def serve(requests: IO[bytes], replies: IO[bytes], warming: Warming) -> None:
    """Serve until the host has gone, or until this process is `Unfit`."""
    descendants.adopt_orphans()
    child = Child(requests, replies, {})
    while True:
        os.write(child.turn, b".")
        # Forking takes as long as a short call, so in a loop it is done during the call before.
        spare = None if warming.ahead else Child(requests, replies, {})
        report = supervise(child.process, child.report, requests)
        child.forget()
        if warming.wants(report):
            if spare:
                spare.forget()
            spare = None
            descendants.end_all()
            # A single call is closed within this time, and must not pay for its imports twice.
            select.select([requests], [], [], 0.3)
            warming.learn(report)
        child = spare or Child(requests, replies, warming.ahead)


def set_time_zone() -> None:
    """The sandbox may lack the kernel's zone, whose file therefore comes along."""
    rules, name = os.environ.pop("TOOLMAKER_ZONE", ""), os.environ.get("TZ", "")
    if rules and not os.path.isfile("/usr/share/zoneinfo/" + name.lstrip(":")):
        path = os.environ["TZ"] = os.environ["HOME"] + "/.toolmaker/zoneinfo/" + name.lstrip(":/")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(bytes.fromhex(rules))
        time.tzset()


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.argv = ["tool"]
    set_time_zone()
    workspace.begin()
    descendants.adopt_orphans()
    can_look = os.path.isdir("/proc/self/task")
    plan = {"opening": "kept" if can_look else "in turn", "libraries": can_look, "why": ""}
    while True:  # Each round keeps less than the one before.
        hearing, telling = os.pipe()
        keeper = os.fork()
        if not keeper:
            try:
                serve(requests, replies, Warming(plan))
            except Unfit as unfit:
                os.write(telling, json.dumps(unfit.plan).encode())
                os._exit(0)
        status = os.waitpid(keeper, 0)[1]
        if not select.select([hearing], [], [], 0)[0]:
            exit_like(status)
        descendants.end_all()
        plan.update(json.loads(os.read(hearing, 2**16).decode()))
        os.close(hearing)
        os.close(telling)
