"""A make that a client orders. It has a process of its own, since only a signal interrupts every step of one."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ..errors import MakeError, SourceError, SpecError, ToolmakerError
from ..events import Entry
from ..runtime import confinement
from ..runtime.confinement import Folders
from ..settings import Toolmaker
from .progress import Progress


class Wish(Struct, frozen=True, forbid_unknown_fields=True):
    """There is no field for the network, variables, assets or the sandbox: those are the user's to grant."""

    source: Annotated[str, Meta(description="An https git URL[@ref] or archive, pypi:NAME[==VERSION], or a folder.")]
    spec: Annotated[
        str,
        Meta(
            description="A Python function with type annotations and a docstring that has `>>>` examples. If it has a "
            "body, which imports the source's code, no model is needed. A stub or plain words needs the user's model."
        ),
    ] = ""
    wrap: Annotated[str, Meta(description="Or pkg.module.function or a command, to use as it is.")] = ""
    name: Annotated[str, Meta(description="The tool's name, if not the function's.")] = ""
    requirements: Annotated[
        tuple[Annotated[str, Meta(pattern=r"^\w[\w.,<>=!~*\[\] -]*$")], ...],
        Meta(description="Further Python packages, such as numpy<2."),
    ] = ()


class _Report(Struct, frozen=True, omit_defaults=True):
    doing: str = ""
    made: str = ""
    error: str = ""


def make(wish: Wish, folders: Folders, progress: Progress) -> str:
    """NAME@VERSION of the tool."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
    order, last = msgspec.json.encode([wish, folders], enc_hook=os.fspath), _Report()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as child:
        assert child.stdin and child.stdout
        line, replies = child.stdin, child.stdout

        def hang_up() -> None:
            progress.stop.wait()
            line.close()

        line.write(order + b"\n")
        threading.Thread(target=hang_up, daemon=True).start()
        for reply in replies:
            last = msgspec.json.decode(reply, type=_Report)
            progress.message = last.doing or progress.message
    if not last.made:
        raise MakeError(last.error or f"The make ended with status {child.returncode}. See the server's log.")
    return last.made


def _check_source(text: str, settings: Toolmaker) -> None:
    from ..guards import refuse_private
    from ..sources.address import parse_address

    if not text.strip():  # a function with a body needs none; for a stub, a search would need the user's consent
        return
    address = parse_address(text)
    if address.location.lower().startswith(("https://", "http://")):
        refuse_private(address.location, settings.allowed)
    elif address.location.startswith("/"):
        confinement.check(Path(address.location))
    elif address.kind != "pypi":
        raise SourceError("A client cannot use that kind of address. Give an https URL, pypi:NAME or a folder.")


def _made(wish: Wish) -> str:
    from .. import api
    from ..options import parse_options
    from ..spec.bodies import parse_body

    settings = api.settings_here()
    _check_source(wish.source, settings)
    options = parse_options({"wrap": wish.wrap or None, "name": wish.name or None, "with_": list(wish.requirements)})
    if parse_body(wish.spec, options).task:  # it may name a source and files of its own
        raise SpecError("A client cannot give a task in YAML. Give a function, a stub or plain words.")
    # As a file, since text that is a file's name would stand for that file.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".py") as body:
        print(wish.spec, file=body, flush=True)
        record = api.make_tool(wish.source, Path(body.name), options, {}, replacing=False).record
    return f"{record.name}@{record.version}"


def _stop_with_the_server() -> None:
    """The server closes the pipe to cancel, and the system does when the server dies."""
    os.read(sys.stdin.fileno(), 1)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def main() -> None:
    from ..notebooks.live import reporting_to
    from ..notebooks.trajectory import Trajectory

    signal.signal(signal.SIGINT, signal.default_int_handler)
    channel, trajectory = os.fdopen(os.dup(sys.stdout.fileno()), "wb", buffering=0), Trajectory()
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(report: _Report) -> None:
        channel.write(msgspec.json.encode(report) + b"\n")

    def listen(entry: Entry) -> None:
        if step := trajectory.add(entry):
            send(_Report(doing=step.title))

    try:
        wish, folders = msgspec.json.decode(
            sys.stdin.buffer.readline(), type=tuple[Wish, Folders], dec_hook=lambda kind, text: kind(text)
        )
        threading.Thread(target=_stop_with_the_server, daemon=True).start()
        confinement.confine(folders)
        with reporting_to(listen):
            send(_Report(made=_made(wish)))
    except ToolmakerError as error:
        send(_Report(error=str(error)))
    except (KeyboardInterrupt, BrokenPipeError):
        raise SystemExit(130) from None
