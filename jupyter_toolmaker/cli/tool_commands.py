"""The commands that make, call and look at tools."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import msgspec

from .. import api
from ..calling.runner import context_for, reporting
from ..core.departures import departures, methods
from ..core.events import ModelCall
from ..core.flags import add_make_flags, options_from
from ..core.journal import read_journal
from ..core.record import AUTHORS, Record
from ..core.render.card import headline
from ..core.render.text import CHECK_MARKS, card_text, check_lines, trajectory_text, versions_text
from ..core.render.trajectory import Trajectory
from ..core.settings import settings_here
from ..core.spec.signature import by_name
from ..core.tables import with_tables
from ..core.texts import printable
from ..display.consent import ask_the_user
from ..display.live import ShowProgress
from ..display.tool_list import list_text, version_label
from ..errors import ArgumentError, SpecError
from ..making.entry import find_or_make_all
from ..making.request import new_request
from ..sandbox.guest.json_values import jsonable
from ..sandbox.protocol import Mount
from ..toolbox.catalog import Catalog, records_of
from ..toolbox.lookup import find
from ..toolbox.search.finder import finder_for
from .registry import Commands, print_json


def _summary(record: Record) -> dict[str, Any]:
    return {
        "name": record.name,
        "version": record.version,
        "signature": headline(record),
        "doc": record.spec.doc,
        "source": str(record.lock.source or ""),
    }


def _make(given: argparse.Namespace) -> int:
    if given.suggest:
        from ..making.discovery.suggesting import suggest

        # With --repo, what stands in the task's place is words on what the user cares about.
        source, focus = (given.repo, given.task or "") if given.repo else (given.task, "")
        suggestions = suggest(source, focus, options_from(given), settings_here(), ShowProgress())
        print("\n".join(map(str, suggestions)), end="")
        return 0
    if not (given.task or given.wrap):
        raise SpecError("Give a task (a .yaml or .py file), or --wrap with --repo.")
    task = Path(given.task) if given.task else ""
    request = new_request(given.repo, task, options_from(given), settings_here(), given.implementation)
    for record in find_or_make_all(request, {}, ShowProgress(), ask_the_user):
        print(f"{record.name}@{record.version}")
    return 0


def _arguments(text: str, record: Record) -> tuple[list[Any], dict[str, Any]]:
    try:
        given = json.loads(text)
    except ValueError as error:
        raise ArgumentError(f"""--args is not JSON ({error}). Write it as '{{"name": value}}'.""") from None
    if not isinstance(given, list | dict):
        raise ArgumentError("--args must be a JSON object of arguments by name, or an array of them in order.")
    return (given, {}) if isinstance(given, list) else by_name(record.spec, given)


def _call(given: argparse.Namespace) -> int:
    tool = api.load(given.name, given.sandbox).with_options(timeout=given.timeout, output_dir=given.output)
    if given.input and not given.input.is_dir():
        raise ArgumentError(f"--input {given.input} is not a folder. Give the one that holds the input files.")
    if given.output:
        given.output.mkdir(parents=True, exist_ok=True)
    mounts = [Mount(given.input.resolve(), "input")] if given.input else []
    args, kwargs = _arguments(given.args, tool.record)
    args, kwargs = with_tables(tool.record.spec, args, kwargs, lambda note: print(note, file=sys.stderr), given.input)
    outcome = tool.call_mounted(args, kwargs, mounts if given.input or "/mount/" in given.args else None)
    if not given.output:
        for path in outcome.files:
            print(f"wrote {path}", file=sys.stderr)
    print_json(jsonable(outcome.result))
    return 0


def _list(given: argparse.Namespace) -> int:
    query = " ".join(given.query)
    finder = finder_for(settings_here())
    listings = finder.search(query)
    if given.json:
        print_json([_summary(record) for record in records_of(listings)])
    else:
        print(list_text(listings, query))
    if query.strip() and (guess := finder.guess(query)):
        print(guess, file=sys.stderr if given.json else sys.stdout)
    return 0


def _show(given: argparse.Namespace) -> int:
    settings = settings_here()
    record = find(given.name, settings, calling=False)
    catalog = Catalog(settings)
    toolbox = catalog.holder(record.version)
    if given.json:
        print_json(_summary(record) | msgspec.to_builtins(record))
    elif given.versions:
        print(versions_text(record))
    elif given.trajectory:
        print(trajectory_text(Trajectory.of(read_journal(toolbox.folder(record.version) / "journal.jsonl"))))
    else:
        versions = "; ".join(f"{version_label(v)} ({v.version})" for v in catalog.versions(toolbox, record.name))
        paragraph = f"For a methods section: {methods(record)}\n\n" if methods(record) else ""
        rest = printable(f"{paragraph}{record.code}\n{record.patch}")
        print(f"{card_text(record, 100, catalog.number(record))}\nAll versions: {versions}\n\n{rest}".rstrip())
    return 0


def _verify(given: argparse.Namespace) -> int:
    from ..sharing.verification import verify

    settings = settings_here()
    record = find(given.name, settings)
    with reporting(context_for(record, settings, given.sandbox), record, "Verifying", ShowProgress()) as context:
        checks = verify(record, context)
    for check in checks:
        print(printable(f"{CHECK_MARKS[check.status]} {check.name} ({check.status}): {check_lines(check, 100)}"))
    for sentence in departures(record):
        print(printable(f"! {sentence}"))
    return int(any(check.status == "failed" and check.name != AUTHORS for check in checks))


def _sent(given: argparse.Namespace) -> int:
    settings = settings_here()
    journal = Path(given.name)
    if not journal.is_file():
        version = find(given.name, settings, calling=False).version
        journal = Catalog(settings).holder(version).folder(version) / "journal.jsonl"
    calls = [entry.event for entry in read_journal(journal) if isinstance(entry.event, ModelCall)]
    for number, call in enumerate(calls, 1):
        for message in call.sent:
            actions = "".join(f"\n{json.dumps(made['function'])}" for made in message.get("tool_calls", ()))
            print(printable(f"--- call {number} ({call.purpose}), {message['role']}\n{message['content']}{actions}"))
    print(f"--- {len(calls)} model call(s). Each also repeats the earlier messages of its conversation.")
    return 0


def add_commands(commands: Commands) -> None:
    sub = commands.add(_make, "make a tool")
    sub.add_argument("task", nargs="?", metavar="TASK", help="a .yaml task, or a .py file that holds a cell's body")
    sub.add_argument("--repo", metavar="SOURCE", help="a git URL[@ref], a folder, an archive, or pypi:NAME==VERSION")
    sub.add_argument("--implementation", metavar="FILE.py", help="your own code for the task; no AI model is needed")
    add_make_flags(sub)
    sub = commands.add(_call, "call a tool and print its result as JSON", named=True)
    sub.add_argument("--args", default="{}", metavar="JSON", help="an object of arguments by name, or an array")
    sub.add_argument("--input", type=Path, metavar="DIR", help="appears, read-only, as /mount/input")
    sub.add_argument("--output", type=Path, metavar="DIR", help="receives what is written to /mount/output")
    sub.add_argument("--timeout", type=float, metavar="SECONDS")
    sub.add_argument("--sandbox", metavar="NAME", help="by default, the one that it was made in")
    sub = commands.add(_list, "list the tools, or search them by words and meaning")
    sub.add_argument("query", nargs="*", metavar="WORD")
    sub.add_argument("--json", action="store_true")
    sub = commands.add(_show, "show a tool", named=True)
    sub.add_argument("--json", action="store_true", help="its whole record")
    sub.add_argument("--versions", action="store_true", help="each package's version, and where it came from")
    sub.add_argument("--trajectory", action="store_true", help="how it was made")
    sub = commands.add(_verify, "build a tool again from its lock and repeat all its checks", named=True)
    sub.add_argument("--sandbox", metavar="NAME")
    sub = commands.add(_sent, "print all that was sent to the AI model while making a tool")
    sub.add_argument("name", metavar="NAME[@VERSION] or JOURNAL")
