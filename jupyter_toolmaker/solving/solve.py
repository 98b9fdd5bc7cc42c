"""A solve from end to end: run the code that answered this question before, or else ask the manager."""

import dataclasses
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ..calling.mount_paths import new_output_folder
from ..core.events import Confirm, Diagnosis, Finished, Listener, Note, Plan, ignore
from ..core.files import staging
from ..core.journal import read_journal
from ..core.lock import digest
from ..core.options import Options, parse_options
from ..core.record import Record
from ..core.render.summaries import summary
from ..core.settings import settings_here
from ..core.spec.bodies import normalised
from ..core.spelling import did_you_mean
from ..errors import MakeError, ModelError, SpecError
from ..making.discovery.agent_run import agent_run
from ..making.evidence.stand_ins import given_stand_ins
from ..models.client import connect
from ..models.setting_up import no_model
from ..sandbox.context import RunContext
from ..sandbox.selection import choose_backend
from ..toolbox.catalog import Catalog
from ..toolbox.pins import pins_here
from ..toolbox.store import writable
from .allowed_tools import AllowedTools
from .data import Data, named_data, possible_paths
from .manager import Manager
from .script_runner import Result, ScriptRunner
from .side_effects import variables_changed, variables_set, warning_comment
from .solution import FORMAT, Method, Solution, cell_for, recall, remember

MAX_QUESTION = 20_000
_STALE = "The code that answered this question before no longer runs"
OPTIONS = ("hint", "rebuild", "gpu", "network", "private", "stand_in", "env", "max_cost", "yes", "sandbox")


def _delivered(result: Result, staged: Path) -> list[Path]:
    """Move the files and figures to a new folder, so that names which a model chose overwrite nothing."""
    for number, figure in enumerate(result.figures, 1):
        (staged / f"figure-{number}.png").write_bytes(figure)
    files = sorted(path.relative_to(staged) for path in staged.rglob("*") if path.is_file())
    folder = new_output_folder(Path.cwd(), "solve")
    for name in files:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged / name, folder / name)
    return [folder / name for name in files]


@dataclasses.dataclass(frozen=True)
class _Solve:
    question: str
    options: Options
    namespace: Mapping[str, Any]
    data: Data
    context: RunContext
    allowed: AllowedTools
    scratch: Path
    on_event: Listener
    confirm: Confirm

    def _identity(self, files: Iterable[str]) -> str:
        schema = sorted(files), self.data.schema()
        return digest("solve", self.question, self.options.defining(), str(Path.cwd()), schema)

    def _stored(self, files: Iterable[str]) -> Path:
        return self.context.settings.home_path / "solutions" / f"{self._identity(files)[:32]}.json"

    def _remember(self, method: Method) -> None:
        """It stays the same question whether or not the files that it asks for are there yet."""
        written, named = set(self._written()), set(self.data.files)
        asked_for = {name for name in possible_paths(self.question) if os.path.normpath(name) in written}
        for path in {self._stored(files) for files in (named, named | asked_for, named - asked_for)}:
            remember(path, method)

    def _written(self) -> list[str]:
        return sorted(str(path.relative_to(self._outputs)) for path in self._outputs.rglob("*") if path.is_file())

    @property
    def _outputs(self) -> Path:
        return self.scratch / "outputs"

    def solution(self) -> Solution:
        method = None if self.options.rebuild else recall(self._stored(self.data.files))
        if not method:
            return self._solve_with_model("")
        tools = self.allowed.open(method.tools)
        if len(tools) < len(method.tools):
            return self._solve_with_model(
                f"It needs {', '.join(method.tools)}, and the toolbox no longer has them all."
            )
        result = ScriptRunner(self.context, tools, self.data, self.on_event).run(method.code, self._outputs)
        self.allowed.close()  # They have had the real data, and the model may be about to use them.
        return (
            self._solved(method, result)
            if result.answered
            else self._solve_with_model(result.error or "It sets no `answer`.")
        )

    def _solved(self, method: Method, result: Result) -> Solution:
        records = [tool.record for tool in self.allowed.open(method.tools).values()]
        written, given = self._written(), self.data.cases.captured
        cell = warning_comment(method.code, given, written) + cell_for(method.code, records)
        at_risk = [name for name in variables_set(method.code) if name in self.namespace and name != "answer"]
        at_risk += [*variables_changed(method.code, given), *filter(os.path.lexists, written)]
        risk = ", ".join(f"`{name}`" for name in dict.fromkeys(at_risk))
        cautions = {
            "Old tool": self._replaced(records),
            "Left out": self.data.advice,
            "As a cell": risk and f"the code below would change your {risk}",
        }
        numbers = map(Catalog(self.context.settings).number, records)
        text, files = result.printed.strip() or summary(result.answer), _delivered(result, self._outputs)
        return Solution(
            self.question, result.answer, text, cell, list(method.tools), files=files, plan=method.plan,
            cautions=tuple(cautions.items()), numbers=dict(zip(_references(records), numbers, strict=True)),
        )  # fmt: skip

    def _replaced(self, records: list[Record]) -> str:
        """Stored code keeps its tools' versions, also after the user has corrected one of them."""
        old = [one.name for one in records if (now := self.allowed.taken(one.name)) and now.version != one.version]
        names = ", ".join(f"`{name}`" for name in old)
        return names and f"another version of {names} has since taken its place. To use that, add `--rebuild`."

    def _solve_with_model(self, fault: str) -> Solution:
        """Have the model solve the question. Only the user is told the `fault` of the stored code, if there was any."""
        settings, options, data = self.context.settings, self.options, self.data
        if not settings.model:
            stale = f"{_STALE}.\n{fault.strip()}\n" if fault else ""
            raise ModelError(stale + no_model("Solving"))
        hidden = options.private and data.cases.hold_user_data
        seen = data.made_up(given_stand_ins(options.stand_in, self.namespace), self.scratch) if hidden else data
        model = connect(settings)
        with agent_run(
            self._identity(data.files), "solve", self.question, settings, options, model, self.on_event, self.confirm
        ) as run:
            if fault:
                run.emit(Note(_STALE, fault))
            context = dataclasses.replace(self.context, emit=run.emit, seconds_left=run.budget.seconds_left)
            manager = Manager(run, context, self.allowed, self.question, self.namespace, data, seen)
            if data.advice:
                run.emit(Note("A variable is left out", data.advice))
            try:
                code, result = manager.solve(self._outputs)
            except MakeError as error:
                error.args = (f"{error.args[0]}\n{data.advice}".strip(),)
                raise
            tools = _references(tool.record for tool in manager.tools_in(code).values())
            plans = [e.event.text for e in read_journal(run.journal) if isinstance(e.event, Plan | Diagnosis)]
            method = Method(FORMAT, self.question, code, tools, plans[-1])
            self._remember(method)
            solution = dataclasses.replace(
                self._solved(method, result),
                made=list(_references(manager.made)),
                usage=run.budget.usage(settings.model),
                journal=run.journal,
            )
            run.emit(solution.offer)
            run.emit(Finished("solve", ""))
        return solution


def _references(records: Iterable[Record]) -> tuple[str, ...]:
    return tuple(f"{record.name}@{record.version}" for record in records)


def solve_question(
    question: str,
    options: Options,
    namespace: Mapping[str, Any],
    on_event: Listener,
    confirm: Confirm,
    pin: bool = False,
) -> Solution:
    """Answer a question, which may name the variables in `namespace`. With `pin`, its tools go into toolmaker.lock."""
    if not isinstance(question, str):
        raise SpecError(
            f"The question is a {type(question).__name__}. Write it as text, and name your variables in it."
        )
    if not (question := normalised(question)):
        raise SpecError("There is no question. Write it in plain words, and name the variables and files it needs.")
    if len(question) > MAX_QUESTION:
        raise SpecError(f"The question is longer than {MAX_QUESTION:,} characters. Put its data in a file.")
    settings, data = settings_here(), named_data(f"{question}\n{options.hint or ''}", namespace)
    allowed, pins = AllowedTools(settings, options), pins_here(settings)
    with writable(settings), staging(settings.cache_path / "outputs") as scratch, closing(allowed):
        context = RunContext(settings, *choose_backend(settings, options.sandbox), ignore)
        solution = _Solve(question, options, namespace, data, context, allowed, scratch, on_event, confirm).solution()
        if pin:  # so that the final cell runs for whoever gets this folder
            for name, tool in allowed.open(solution.tools).items():
                if not pins.named(name):
                    pins.pin(tool.record.key, tool.record)
    return solution


def solve_options(given: Mapping[str, Any]) -> Options:
    if unknown := [name for name in given if name not in OPTIONS]:
        raise SpecError(
            f"`{unknown[0]}` is not an option of a solve.{did_you_mean(unknown[0], OPTIONS)} "
            f"The options are: {', '.join(OPTIONS)}."
        )
    return parse_options(given)
