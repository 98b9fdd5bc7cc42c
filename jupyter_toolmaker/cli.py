"""The `jupyter-toolmaker` command. Progress goes to stderr and results to stdout."""

import argparse
import io
import json
import signal
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from . import api
from .errors import ArgumentError, SpecError, ToolmakerError
from .events import ModelCall
from .flags import Parser, add_make_flags, options_from
from .notebooks.text import CHECK_MARKS, card_text, headline, table_text, trajectory_text
from .notebooks.trajectory import Trajectory, printable
from .record import Record
from .runtime.plain import jsonable
from .sandbox.protocol import Mount
from .store.journal import read_journal
from .store.toolbox import Toolbox
from .tool import shown, site_for


def _print_json(value: object) -> None:
    print(json.dumps(value, indent=1))


def _summary(record: Record) -> dict[str, Any]:
    source = str(record.lock.source or "")
    return {
        "name": record.name,
        "version": record.version,
        "signature": headline(record),
        "doc": record.spec.doc,
        "source": source,
    }


def _make(given: argparse.Namespace) -> int:
    if not (given.task or given.wrap):
        raise SpecError("Give a task (a .yaml or .py file), or --wrap with --repo.")
    tool = api.make_tool(
        given.repo, Path(given.task) if given.task else "", options_from(given), {}, given.implementation
    )
    print(f"{tool.record.name}@{tool.record.version}")
    return 0


def _arguments(text: str, record: Record) -> tuple[list[Any], dict[str, Any]]:
    try:
        given = json.loads(text)
    except ValueError as error:
        raise ArgumentError(f"""--args is not JSON ({error}). Write it as '{{"name": value}}'.""") from None
    if not isinstance(given, list | dict):
        raise ArgumentError("--args must be a JSON object of arguments by name, or an array of them in order.")
    if isinstance(given, list):
        return given, {}
    # JSON has only names, so what Python takes by position is taken out by name.
    args: list[Any] = []
    kinds = {parameter.kind for parameter in record.spec.parameters}
    for parameter in record.spec.parameters:
        if parameter.name not in given or parameter.kind in ("keyword", "kwargs") or not kinds & {"positional", "args"}:
            break
        value = given.pop(parameter.name)
        args += value if parameter.kind == "args" and isinstance(value, list) else [value]
    return args, given


def _call(given: argparse.Namespace) -> int:
    tool = api.load(given.name, given.sandbox).with_options(timeout=given.timeout, output_dir=given.output)
    if given.input and not given.input.is_dir():
        raise ArgumentError(f"--input {given.input} is not a folder. Give the one that holds the input files.")
    if given.output:
        given.output.mkdir(parents=True, exist_ok=True)
    mounts = [Mount(given.input.resolve(), "input")] if given.input else []
    outcome = tool.call_mounted(
        *_arguments(given.args, tool.record), mounts if given.input or "/mount/" in given.args else None
    )
    for path in () if given.output else outcome.files:
        print(f"wrote {path}", file=sys.stderr)
    _print_json(jsonable(outcome.result))
    return 0


def _list(given: argparse.Namespace) -> int:
    records = api.list_tools(" ".join(given.query))
    _print_json([_summary(record) for record in records]) if given.json else print(table_text(records))
    return 0


def _show(given: argparse.Namespace) -> int:
    settings = api.settings_here()
    toolbox, record = Toolbox(settings.home_path), api.find(given.name, settings)
    if given.json:
        _print_json(_summary(record) | msgspec.to_builtins(record))
    elif given.trajectory:
        print(trajectory_text(Trajectory.of(read_journal(toolbox.folder(record.version) / "journal.jsonl"))))
    else:
        versions = ", ".join(other.version for other in toolbox.versions(record.name))
        print(
            f"{card_text(record)}\nAll versions: {versions}\n\n{printable(record.code)}\n{printable(record.patch)}".rstrip()
        )
    return 0


def _verify(given: argparse.Namespace) -> int:
    from .verification import verify

    settings = api.settings_here()
    record = api.find(given.name, settings)
    with shown(site_for(record, settings, given.sandbox), record, "Verifying") as site:
        checks = verify(record, site)
    for check in checks:
        print(printable(f"{CHECK_MARKS[check.status]} {check.name} ({check.status}): {check.detail}"))
    return int(any(check.status == "failed" for check in checks))


def _sent(given: argparse.Namespace) -> int:
    settings = api.settings_here()
    journal = Path(given.name)
    if not journal.is_file():
        journal = Toolbox(settings.home_path).folder(api.find(given.name, settings).version) / "journal.jsonl"
    calls = [entry.event for entry in read_journal(journal) if isinstance(entry.event, ModelCall)]
    for number, call in enumerate(calls, 1):
        for message in call.sent:
            actions = "".join(f"\n{json.dumps(made['function'])}" for made in message.get("tool_calls", ()))
            print(printable(f"--- call {number} ({call.purpose}), {message['role']}\n{message['content']}{actions}"))
    print(f"--- {len(calls)} model call(s). Each also repeats the earlier messages of its conversation.")
    return 0


def _rm(given: argparse.Namespace) -> int:
    removed = Toolbox(api.settings_here().home_path).remove(given.name)
    print(
        f"Removed {len(removed)} version(s) of {given.name.partition('@')[0]}. `jupyter-toolmaker gc` frees the space."
    )
    return 0


def _gc(_: argparse.Namespace) -> int:
    from .cleanup import collect_garbage

    print("Freed " + ", ".join(f"{count} {kind}" for kind, count in collect_garbage(api.settings_here()).items()) + ".")
    return 0


def _doctor(_: argparse.Namespace) -> int:
    from .doctor import examine

    findings = examine(api.settings_here())
    for finding in findings:
        print(f"{'✓' if finding.ok else '✗' if finding.needed else '–'} {finding.name}: {finding.detail}")
    return int(any(finding.needed and not finding.ok for finding in findings))


def _bench(given: argparse.Namespace) -> int:
    from . import bench

    scores = [
        bench.run_task(folder, options_from(given), given.reference) for folder in bench.task_folders(given.tasks)
    ]
    print(f"\n{bench.table(scores)}", file=sys.stderr)
    _print_json([asdict(score) for score in scores])
    return int(not all(score.success for score in scores))


def _parser() -> Parser:
    parser = Parser(prog="jupyter-toolmaker", description="Turn a repository into a checked, sandboxed function.")
    parser.add_argument("--version", action="version", version=version("jupyter-toolmaker"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Any, text: str, named: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(run.__name__[1:], help=text, description=text, allow_abbrev=False)
        sub.set_defaults(command=run)
        if named:
            sub.add_argument("name", metavar="NAME[@VERSION]")
        return sub

    sub = command(_make, "make a tool")
    sub.add_argument("task", nargs="?", metavar="TASK", help="a .yaml task, or a .py file that holds a cell's body")
    sub.add_argument("--repo", metavar="SOURCE", help="a git URL[@ref], a folder, an archive, or pypi:NAME==VERSION")
    sub.add_argument("--implementation", metavar="FILE.py", help="your own code for the task; no model is needed")
    add_make_flags(sub)
    sub = command(_call, "call a tool and print its result as JSON", named=True)
    sub.add_argument("--args", default="{}", metavar="JSON", help="an object of arguments by name, or an array")
    sub.add_argument("--input", type=Path, metavar="DIR", help="appears, read-only, as /mount/input")
    sub.add_argument("--output", type=Path, metavar="DIR", help="receives what is written to /mount/output")
    sub.add_argument("--timeout", type=float, metavar="SECONDS")
    sub.add_argument("--sandbox", metavar="NAME", help="by default, the one that it was made in")
    sub = command(_list, "list the tools")
    sub.add_argument("query", nargs="*", metavar="WORD")
    sub.add_argument("--json", action="store_true")
    sub = command(_show, "show a tool", named=True)
    sub.add_argument("--json", action="store_true", help="its whole record")
    sub.add_argument("--trajectory", action="store_true", help="how it was made")
    sub = command(_verify, "build a tool again from its lock and repeat all its checks", named=True)
    sub.add_argument("--sandbox", metavar="NAME")
    sub = command(_sent, "print all that was sent to the model while making a tool")
    sub.add_argument("name", metavar="NAME[@VERSION] or JOURNAL")
    command(_rm, "remove a tool, or one version of it", named=True)
    command(_gc, "free the environments and downloads that no tool needs")
    command(_doctor, "check the sandboxes, the network and the model")
    sub = command(_bench, "make each task in a folder and run its hidden invocations")
    sub.add_argument("tasks", type=Path, metavar="TASKS_DIR")
    sub.add_argument("--reference", action="store_true", help="use each task's reference.py, and no model")
    add_make_flags(sub)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # A scheduler's SIGTERM gets the same tidy end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a cluster's locale is often plain ASCII
    try:
        given = _parser().parse_args(argv)
        with api.writable(api.settings_here()):
            return int(given.command(given))
    except ToolmakerError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        return 130
