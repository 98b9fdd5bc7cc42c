"""A make that a client asks for, in a process of its own so that it can be cancelled."""

import os
import tempfile
import threading
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ..calling import confinement
from ..calling.confinement import Folders
from ..core.child_process import Child
from ..core.events import Entry, Listener
from ..core.render.trajectory import Trajectory
from ..core.settings import Toolmaker, current_settings
from ..errors import MakeError, SourceError, SpecError
from .progress import Progress


class MakeArguments(Struct, frozen=True, forbid_unknown_fields=True):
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


def make(asked: MakeArguments, folders: Folders, progress: Progress) -> str:
    """Make the tool in a child process, and return its NAME@VERSION."""
    child = Child(main, msgspec.json.encode([asked, folders], enc_hook=os.fspath), current_settings())
    trajectory = Trajectory()

    def stop_when_cancelled() -> None:
        progress.stop.wait()
        child.stop()

    def on_event(entry: Entry) -> None:
        if step := trajectory.add(entry):
            progress.message = step.title

    threading.Thread(target=stop_when_cancelled, daemon=True).start()
    if not (report := child.follow(on_event)).result:
        raise MakeError(report.error)
    return str(report.result)


def _check_source(text: str, settings: Toolmaker) -> None:
    from ..core.private_hosts import refuse_private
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


def _make_here(asked: MakeArguments, on_event: Listener) -> str:
    from ..core.options import parse_options
    from ..core.spec.bodies import parse_body
    from ..making.entry import find_or_make
    from ..making.request import new_request

    settings = current_settings()
    _check_source(asked.source, settings)
    options = parse_options({"wrap": asked.wrap or None, "name": asked.name or None, "with_": list(asked.requirements)})
    if parse_body(asked.spec, options).task:  # it may name a source and files of its own
        raise SpecError("A client cannot give a task in YAML. Give a function, a stub or plain words.")
    # The spec is passed as a file, since text that names a file would make the server read that file.
    with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".py") as body:
        print(asked.spec, file=body, flush=True)
        request = new_request(asked.source, Path(body.name), options, settings)
    record = find_or_make(replace(request, replacing=False, trusted=False), {}, on_event)
    return f"{record.name}@{record.version}"


def main(message: bytes, listener: Listener) -> str:
    """The child process's entry point."""
    asked, folders = msgspec.json.decode(
        message, type=tuple[MakeArguments, Folders], dec_hook=lambda kind, text: kind(text)
    )
    confinement.confine(folders)
    return _make_here(asked, listener)
