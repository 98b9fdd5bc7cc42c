"""The worker: it serves each request in a fork of itself, so that no state carries over."""

import contextlib
import functools
import json
import os
import select
import signal
import sys
import time
from typing import IO, Any, Callable, Dict, List

from . import callbacks, codec, descendants, handles, interrupting, mounts, random_state, shutdown, tool_code, workspace
from .channel import VERSION, Channel, reply
from .tool_call import ACT, AS_ANY_ACTION, Call
from .tool_code import Fields
from .versions import backports
from .warming import UnsafeToFork, Warming, open_ahead

_NOTHING = b"\n"  # the report of most calls


def exit_like(status: int) -> None:
    descendants.end_all()
    os._exit(128 + os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))


def link(links: Dict[str, str]) -> None:
    """Link the inputs that were added since the last request. An empty target removes the link."""
    for path, target in links.items():
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path)
        if target:
            os.makedirs(os.path.dirname(path), exist_ok=True)
            os.symlink(target, path)


def run_operation(request: Fields, files: workspace.Workspace, channel: Channel) -> Fields:
    """Run any operation but a tool's call. The imports are slow, and a stored tool never needs them."""
    if request["operation"] == "script":
        from . import script

        operation: Callable[[Fields], Fields] = functools.partial(script.run, channel=channel)
    else:
        from . import make_operations

        operation = make_operations.OPERATIONS[request["operation"]]
    process = os.getpid()
    files.watch()
    try:
        fields = operation(request)
    finally:
        if os.getpid() != process:  # the code forked, and its child came back here
            os._exit(0)
    shutdown.run_exit_handlers()
    descendants.end_all()
    if shutdown.left_open(files.entries()):
        shutdown.close_files()
    return dict(fields, wrote=files.changes(files.entries()).get("files", {}))


def answer(tree: Fields, buffers: List[Any], channel: Channel, report: Fields) -> List[Any]:
    if tree.get("operation") == "act":
        tree.update(zip(ACT, tree.pop("call")), **AS_ANY_ACTION)
    # A call decodes these itself, once the tool's imports have run.
    arguments: Fields = {name: tree.pop(name) for name in ("args", "kwargs", "synced") if name in tree}
    try:
        if tree.get("protocol") != VERSION or tree.get("type") not in ("call", "release"):
            raise ValueError("This worker takes a call or a release in version {} of the protocol.".format(VERSION))
        if tree["type"] == "release":  # this process ends after it, and with it all that earlier calls kept
            descendants.end_all()
            return reply({})
        request = codec.unpack(tree, buffers)
        link(request["links"])
        if backports:
            backports.translations.update(request["translations"])
        files = workspace.for_request(request)
        if request["operation"] == "arrange":
            return reply({})
        if request["operation"] != "call":
            encoder = codec.Encoder(request.get("loose", False))
            encoder.libraries = request.get("libraries", [])
            return reply(run_operation(request, files, channel), encoder)
    except shutdown.Exiting:
        raise
    except BaseException as error:
        fields = {"error": tool_code.described(error), "functions": callbacks.in_use()}
        return reply(dict(fields, tidy=bool(handles.objects) or descendants.end_all()))
    return Call(request, files, report, channel).answer(arguments, buffers)


def serve_one(channel: Channel, report: Fields) -> bool:
    """Answer one request. Returns True if this process must stay, for the tool's state or the user's handles."""
    try:
        tree, buffers = channel.receive()
    except EOFError:
        exit_like(0)
    channel.send(answer(tree, buffers, channel, report))
    return tree.get("type") == "call" and bool(tree.get("keep_state") or handles.objects)


def serve_in_child(channel: Channel, turn: int, reporting: int, ahead: Fields) -> None:
    """Serve one request, or all of them for a tool that keeps its state. Then report what it did."""
    descendants.adopt_orphans()
    mounts.separate()
    random_state.reseed()
    if ahead:
        open_ahead(ahead)
    if not os.read(turn, 1):
        return
    report: Fields = {}
    channel.answer = lambda tree, buffers: answer(tree, buffers, channel, {})
    if serve_one(channel, report):
        interrupting.listen(channel)
        while serve_one(channel, report):
            continue
    line = json.dumps(report).encode() + b"\n" if any(report.values()) else _NOTHING
    while line:
        line = line[os.write(reporting, line) :]


def supervise(child: int, report: int, requests: IO[bytes]) -> Fields:
    """Wait for the child's report. If it dies, or the host goes away, so does the worker."""
    poller = select.poll()
    poller.register(report, select.POLLIN)
    poller.register(requests, select.POLLHUP)
    received, ended, status = b"", 0, 0
    while not received.endswith(b"\n") and not ended:
        for descriptor, _ in poller.poll(100):
            if descriptor != report:
                descendants.end_all()
                os.killpg(0, signal.SIGKILL)
            received += os.read(report, 2**16)
        if not received.endswith(b"\n"):
            ended, status = os.waitpid(child, os.WNOHANG)
            if not ended and select.select([requests], [], [], 0)[0]:
                os.kill(child, interrupting.NUDGE)
    if ended:
        with open(report, "rb", 0, closefd=False) as rest:
            os.set_blocking(report, False)
            received += rest.read() or b""
    if not received.endswith(b"\n"):
        exit_like(status)
    return {} if received == _NOTHING else dict(json.loads(received.decode()))


class Child:
    """A fork that waits for its turn."""

    def __init__(self, channel: Channel, ahead: Fields) -> None:
        (self.report, reporting), (waiting, self.turn) = os.pipe(), os.pipe()
        self.process = os.fork()
        if not self.process:
            self.forget()
            serve_in_child(channel, waiting, reporting, ahead)
            os._exit(0)
        os.close(reporting)
        os.close(waiting)

    def forget(self) -> None:
        """Close the pipes to the child. A child that is still waiting for its turn then exits."""
        os.close(self.report)
        os.close(self.turn)


def serve(channel: Channel, warming: Warming) -> None:
    """Serve until the host has gone, or until `UnsafeToFork` is raised."""
    descendants.adopt_orphans()
    mounts.separate()
    child = Child(channel, {})
    while True:
        os.write(child.turn, b".")
        # Forking takes as long as a short call, so in a loop it is done during the call before.
        spare = None if warming.ahead else Child(channel, {})
        report = supervise(child.process, child.report, channel.incoming)
        child.forget()
        descendants.reap()
        if warming.wants(report):
            if spare:
                spare.forget()
            spare = None
            descendants.end_all()
            # A single call is closed within this time, and must not pay for its imports twice.
            select.select([channel.incoming], [], [], 0.3)
            warming.learn(report)
        elif spare and report.get("layout"):
            spare.forget()
            spare = None
            workspace.lay_out_ahead(report["layout"])
        child = spare or Child(channel, warming.ahead)


def set_time_zone() -> None:
    """Install the time zone file that the host sent, if the sandbox lacks the kernel's zone."""
    rules, name = os.environ.pop("TOOLMAKER_ZONE", ""), os.environ.get("TZ", "")
    if rules and not os.path.isfile("/usr/share/zoneinfo/" + name.lstrip(":")):
        path = os.environ["TZ"] = os.environ["HOME"] + "/.toolmaker/zoneinfo/" + name.lstrip(":/")
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "wb") as file:
            file.write(bytearray.fromhex(rules))
        time.tzset()


def main() -> None:
    channel = Channel(os.fdopen(os.dup(0), "rb", 0), os.fdopen(os.dup(1), "wb"))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.argv = ["tool"]
    set_time_zone()
    workspace.begin()
    descendants.adopt_orphans()
    can_look = os.path.isdir("/proc/self/task")
    plan = {"opening": "kept" if can_look and not backports else "in turn", "libraries": can_look, "why": ""}
    while True:  # Each round prepares less in advance than the one before.
        read_end, write_end = os.pipe()
        server = os.fork()
        if not server:
            try:
                serve(channel, Warming(plan))
            except UnsafeToFork as unsafe:
                os.write(write_end, json.dumps(unsafe.plan).encode())
                os._exit(0)
        status = os.waitpid(server, 0)[1]
        if not select.select([read_end], [], [], 0)[0]:
            exit_like(status)
        descendants.end_all()
        plan.update(json.loads(os.read(read_end, 2**16).decode()))
        os.close(read_end)
        os.close(write_end)
