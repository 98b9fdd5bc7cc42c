"""The tools that a client sees, and what each does when it is called."""

import inspect
import re
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, TypeVar

import msgspec
from mcp import types
from msgspec import Meta, Struct

from ..calling.calls import Outcome
from ..calling.confinement import Folders
from ..calling.options import Caller, silently
from ..core.departures import departures
from ..core.events import Entry
from ..core.record import Record, Spec, has_grants
from ..core.render.card import checks, headline, never_run
from ..core.render.text import Printer, check_text
from ..core.settings import Toolmaker
from ..core.spelling import did_you_mean
from ..core.texts import printable, shortened
from ..errors import ArgumentError, ToolboxError
from ..tool import Tool
from ..toolbox.catalog import Listing
from ..toolbox.search.finder import Finder
from . import make_process
from .handles import Handles, UseHandle
from .json_arguments import arguments, client_name
from .policy import Policy
from .progress import Progress
from .results import Results, answer
from .schemas import input_schema, output_schema

_Given = TypeVar("_Given")
_MAX_WARM = 8  # tools whose sandboxes are kept between calls
_MAX_DESCRIPTION = 4000


class _Search(Struct, forbid_unknown_fields=True):
    query: Annotated[str, Meta(description="What you need done, in plain words, or a tool's name.")]
    limit: Annotated[int, Meta(ge=1, le=20)] = 5


class _Call(Struct, forbid_unknown_fields=True):
    name: Annotated[str, Meta(description="A tool's name, or NAME@VERSION.")]
    arguments: Annotated[dict[str, Any], Meta(description="As the tool's input schema describes.")] = {}


def _server_tool(name: str, given: type, description: str, **hints: Any) -> types.Tool:
    """Describe one of the server's own tools, whose arguments are the fields of `given`."""
    schema = msgspec.json.schema_components([given])[1][given.__name__]
    schema = {key: value for key, value in schema.items() if key not in ("title", "description")}
    return types.Tool(
        name=name, description=description, input_schema=schema, output_schema={"type": "object"},
        annotations=types.ToolAnnotations(**hints),
    )  # fmt: skip


SEARCH = _server_tool(
    "search_tools", _Search,
    "Search the user's toolbox of scientific tools by words and meaning. Gives the best, each with its schemas.",
    read_only_hint=True, open_world_hint=False,
)  # fmt: skip
_CALL = _server_tool("call_tool", _Call, "Call a tool that search_tools found or make_tool made.")
_MAKE = _server_tool(
    "make_tool", make_process.MakeArguments,
    "Install a repository in a sandbox, and make of it a checked tool for the toolbox. It takes minutes. Search first.",
    destructive_hint=False,
)  # fmt: skip
_USE = _server_tool(
    "use_handle", UseHandle,
    'Call a method of an object that a tool returned as {"handle": ID}, or read its attribute. To pass the object to '
    'another tool, give that {"handle": ID}.',
    open_world_hint=False,
)  # fmt: skip
_RESERVED = (SEARCH.name, _CALL.name, _MAKE.name, _USE.name)


def _as_mcp_tool(record: Record) -> types.Tool:
    doc = record.spec.doc
    if record.spec.form == "task":  # the input schema has all of this part
        doc = re.sub(r"\n\nArgs:(\n    .*)+", "", doc)
    origin = f"\n\nFrom {record.lock.source}." if record.lock.source else ""
    return types.Tool(
        name=client_name(record.name, _RESERVED),
        title=record.name,
        description=printable(shortened(doc.strip() or headline(record), _MAX_DESCRIPTION) + origin),
        input_schema=input_schema(record.spec),
        output_schema=output_schema(record.spec),
        annotations=types.ToolAnnotations(
            open_world_hint=record.options.network,
            destructive_hint=any(parameter.role == "output" for parameter in record.spec.parameters),
        ),
    )


def _as_search_result(record: Record) -> dict[str, Any]:
    fields = {"name", "description", "input_schema", "output_schema"}
    return _as_mcp_tool(record).model_dump(by_alias=True, include=fields) | {"version": record.version}


def _read(given: Mapping[str, Any], kind: type[_Given]) -> _Given:
    try:
        return msgspec.convert(given, kind)
    except msgspec.ValidationError as error:
        unknown = re.search("unknown field `(.*)`", str(error))
        guess = did_you_mean(unknown[1], inspect.signature(kind).parameters) if unknown else ""
        raise ArgumentError(f"{error}.{guess} Follow the input schema.") from None


class OfferedTools:
    def __init__(self, settings: Toolmaker, policy: Policy, folders: Folders) -> None:
        self._settings, self._policy, self._folders = settings, policy, folders
        self.finder, self.results = Finder(settings), Results(folders.writable[0] / "toolmaker-output")
        self._handles = Handles()
        self._warm: dict[str, Tool] = {}
        self._lock = threading.Lock()

    def _usable(self, listings: list[Listing], limit: int) -> list[Record]:
        records: list[Record] = []
        for listing in listings:
            with suppress(ToolboxError):
                records.append(self.finder.catalog.callable(listing.name))
            if len(records) == limit:
                break
        return records

    def listed(self) -> list[types.Tool]:
        listings = list(self.finder.catalog.current().values())
        too_many = len(listings) > self._policy.max_listed
        # Not every client lists again when told to, and one that makes a tool must be able to call it.
        own = [SEARCH, _CALL, _MAKE] if self._policy.allow_make else [SEARCH, _CALL] if too_many else []
        own += [_USE] if self._handles or any(listing.gives_handles for listing in listings) else []
        if too_many:
            self.finder.prepare()  # a toolbox that is listed is seldom searched, and so needs no model
            return own
        return [*map(_as_mcp_tool, self._usable(listings, len(listings))), *own]

    def _tool(self, reference: str) -> Tool:
        catalog, (name, at, version) = self.finder.catalog, reference.strip().partition("@")
        if name not in (known := catalog.current()):
            name = next((real for real in known if client_name(real, _RESERVED) == name), name)
        record = catalog.callable(name + at + version)
        with self._lock:
            tool = self._warm.pop(record.version, None)
            self._warm[record.version] = tool = tool or Tool(record, self._settings)
            oldest = self._warm.pop(next(iter(self._warm))) if len(self._warm) > _MAX_WARM else None
        if oldest:
            oldest._runner.close(handles=False)
        tool = tool.with_options(timeout=self._policy.timeout)
        tool._options = replace(tool._options, handles=not has_grants(record), present=silently)
        return tool

    def _run(self, reference: str, given: Mapping[str, Any], progress: Progress) -> types.CallToolResult:
        tool, log = self._tool(reference), Printer(sys.stderr)

        def building(entry: Entry) -> None:
            progress.message = "Building its environment from the lock, which is done once"
            log(entry)

        notes: list[str] = []
        args, kwargs = arguments(tool.record.spec, self._handles.from_json(dict(given)), notes.append)
        outcome = tool.run(args, kwargs, on_output=progress.write, stop=progress.stop, on_event=building)
        outcome = replace(outcome, notes=notes + outcome.notes)
        return self.results.present(
            tool.record.name, tool.record.spec, self._with_ids(outcome, tool.record), progress.printed
        )

    def _with_ids(self, outcome: Outcome, record: Record | None = None) -> Outcome:
        notes = outcome.notes + self._handles.note_on(outcome.result)
        return replace(outcome, result=self._handles.as_json(outcome.result, record), notes=notes)

    def _make(self, asked: make_process.MakeArguments, progress: Progress) -> types.CallToolResult:
        catalog, made = self.finder.catalog, make_process.make(asked, self._folders, progress)
        record = catalog.callable(made)
        named = catalog.current().get(record.name)
        evidence = {"evidence": [f"{check.name}: {check.status}. {check_text(check)}" for check in checks(record)]}
        evidence |= (
            {"warnings": warnings} if (warnings := [*filter(None, [never_run(record)]), *departures(record)]) else {}
        )
        return answer(
            _as_search_result(record) | evidence | ({} if named and named.version == record.version else {"name": made})
        )

    def call(self, name: str, given: Mapping[str, Any], progress: Progress) -> types.CallToolResult:
        """Call a tool, even one that is not listed: the client's list may date from before the toolbox grew."""
        if name == SEARCH.name:
            search = _read(given, _Search)
            found = self._usable(self.finder.search(search.query, seconds=1), search.limit)
            tools, meant = [_as_search_result(record) for record in found], self.finder.corrected(search.query)
            guess = {"did_you_mean": meant} if meant else {}
            return answer({"tools": tools, "of": len(self.finder.catalog.current()), **guess})
        if name == _CALL.name:
            call = _read(given, _Call)
            return self._run(call.name, call.arguments, progress)
        if name == _USE.name:
            outcome = self._handles.use(_read(given, UseHandle), Caller(stop=progress.stop, on_output=progress.write))
            return self.results.present(name, Spec("wrap", ""), self._with_ids(outcome), progress.printed)
        if name == _MAKE.name:
            if not self._policy.allow_make:
                raise ArgumentError("This server makes no tools. The user can start it with --allow-make.")
            return self._make(_read(given, make_process.MakeArguments), progress)
        return self._run(name, given, progress)

    def close(self) -> None:
        while self._warm:
            self._warm.popitem()[1].close()
