"""A solve from end to end: run the code that answered this question before, or else ask the manager."""

import dataclasses
import datetime
import shutil
import sys
import uuid
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..agent.counsel import connect
from ..api import pins_here, settings_here, writable
from ..discovery.errand import errand
from ..environments.site import Site, choose_backend
from ..errors import ModelError, SpecError
from ..events import Finished
from ..evidence.stand_ins import her_stand_ins
from ..files import staging
from ..lock import digest
from ..notebooks.live import reporting_to, watching
from ..options import Options, parse_options
from ..runtime.plain import summary
from ..spec.bodies import normalised
from .data import Data, named_data
from .desk import Desk, Result
from .manager import Manager
from .shelf import Shelf
from .solution import FORMAT, Method, Solution, cell_for, recall, remember

MAX_QUESTION = 20_000
OPTIONS = ("hint", "rebuild", "gpu", "network", "private", "stand_in", "env", "max_cost", "yes", "sandbox")


def _delivered(result: Result, staged: Path) -> list[Path]:
    """The files go to a new folder, since a model chose their names."""
    for number, figure in enumerate(result.figures, 1):
        (staged / f"figure-{number}.png").write_bytes(figure)
    files = sorted(path.relative_to(staged) for path in staged.rglob("*") if path.is_file())
    stamp = f"{datetime.datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:8]}"
    folder = Path.cwd() / "toolmaker-output" / "solve" / stamp
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged / name, folder / name)
    return [folder / name for name in files]


def _solution(method: Method, result: Result, shelf: Shelf, outputs: Path) -> Solution:
    cell = cell_for(method.code, [tool.record for tool in shelf.open(method.tools).values()])
    text = result.printed.strip() or summary(result.answer)
    return Solution(method.question, result.answer, text, cell, list(method.tools), files=_delivered(result, outputs))


def _again(method: Method, site: Site, shelf: Shelf, data: Data, outputs: Path) -> Solution | None:
    """The same code on her data as it is now. None if a tool is gone, or the code no longer runs."""
    tools = shelf.open(method.tools)
    result = Desk(site, tools, data).run(method.code, outputs) if len(tools) == len(method.tools) else Result()
    return _solution(method, result, shelf, outputs) if result.answered else None


def solve_question(question: str, options: Options, namespace: Mapping[str, Any], pin: bool = False) -> Solution:
    """`solve`, for the front doors: with the variables that the question may name, and the choice to pin its tools."""
    if not (question := normalised(question)):
        raise SpecError(
            "There is no question. Write it in plain words, and name the variables and files that it needs."
        )
    if len(question) > MAX_QUESTION:
        raise SpecError(
            f"The question is longer than {MAX_QUESTION:,} characters. Put its data in a file, and name that."
        )
    settings, data = settings_here(), named_data(f"{question}\n{options.hint or ''}", namespace)
    identity = digest("solve", question, options.defining(), str(Path.cwd()), data.schema())
    stored = settings.home_path / "solutions" / f"{identity[:32]}.json"
    with (
        writable(settings),
        staging(settings.cache_path / "outputs") as scratch,
        closing(Shelf(settings, options)) as shelf,
    ):
        site, outputs = Site(settings, *choose_backend(settings, options.sandbox), lambda _: None), scratch / "outputs"
        method = None if options.rebuild else recall(stored)
        solution = method and _again(method, site, shelf, data, outputs)
        if not solution:
            if not settings.model:
                why = (
                    "The code that answered this question before no longer runs, and mending it"
                    if method
                    else "Solving"
                )
                raise ModelError(
                    f"{why} needs a model, and none is set. Set TOOLMAKER_MODEL and OPENAI_API_KEY "
                    "(and OPENAI_BASE_URL for another endpoint)."
                )
            hidden = options.private and data.cases.hold_her_data
            seen = data.made_up(her_stand_ins(options.stand_in, namespace), scratch) if hidden else data
            with (
                watching() as listener,
                errand(identity, "solve", question, settings, options, connect(settings), listener) as run,
                reporting_to(run.follow),  # a tool may have to build its environment again
            ):
                site = dataclasses.replace(site, emit=run.emit, seconds_left=run.budget.seconds_left)
                manager = Manager(run, site, shelf, question, namespace, data, seen)
                code, result = manager.solve(outputs)
                used = manager.tools_in(code).values()
                method = Method(FORMAT, question, code, tuple(f"{t.record.name}@{t.record.version}" for t in used))
                remember(stored, method)
                solution = dataclasses.replace(
                    _solution(method, result, shelf, outputs), usage=run.budget.usage(settings.model),
                    made=[f"{record.name}@{record.version}" for record in manager.made], journal=run.journal,
                )  # fmt: skip
                run.emit(solution.offer)
                run.emit(Finished("solve", ""))
        pins = pins_here(settings)
        for name, tool in shelf.open(solution.tools).items() if pin else ():
            if not pins.named(name):  # so that the final cell runs for whoever gets this folder
                pins.pin(tool.record.key, tool.record)
    return solution


def solve(question: str, **options: Any) -> Solution:
    """Answer a question with the toolbox, making the tools that it lacks. The question may name the caller's variables.

    The options are those of `%%solve`, with `_` for `-`.
    """
    if unknown := [name for name in options if name not in OPTIONS]:
        raise SpecError(f"`{unknown[0]}` is not an option of a solve. The options are: {', '.join(OPTIONS)}.")
    if not isinstance(question, str):
        raise SpecError(
            f"The question is a {type(question).__name__}. Write it as text, and name your variables in it."
        )
    caller = sys._getframe(1)
    return solve_question(question, parse_options(options), {**caller.f_globals, **caller.f_locals})
