"""Turning an accepted candidate into what the toolbox stores."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from ..core.files import staging
from ..core.network import without_credentials
from ..core.papers import paper_named
from ..core.record import FORMAT, Check, Record, Usage
from ..core.texts import masked
from ..installing.languages.bridges import departures_of
from ..installing.origins import origins
from ..installing.plan import Plan
from ..installing.survey import Survey
from ..sandbox.context import RunContext
from ..sandbox.guest.codec import packed
from ..toolbox.store import Toolbox
from ..toolbox.versions import version_of
from .attempts import Candidate
from .evidence.cases import Cases
from .evidence.trial import with_learnt_outputs, without_secrets
from .history import timestamp, without_user_data
from .request import MakeRequest


@dataclass(frozen=True)
class Made:
    """A new version, and the files of its `data` folder."""

    record: Record
    data: dict[str, bytes]
    guarded: bool = False  # an export already treats its journal as holding the user's data


def store(toolbox: Toolbox, made: Sequence[Made], journal: Path, saw_user_data: bool) -> None:
    """Store the tools of one run, each with its journal.

    An export judges a journal by the tool's own examples. So if the run saw other data of the user's, a tool that is
    not `guarded` gets the journal without what may quote it.
    """
    with staging(toolbox.home / "versions") as folder:
        if saw_user_data:
            (folder / "journal").write_bytes(without_user_data(journal))
        for one in made:
            toolbox.add(one.record, folder / "journal" if saw_user_data and not one.guarded else journal, one.data)


def _papers(request: MakeRequest) -> tuple[str, ...]:
    """The names of the papers for the record, with no password and no folder of the user's."""
    paper, task = request.options.paper, request.body.task
    given = [without_credentials(paper) if "://" in paper or paper_named(paper) else Path(paper).name] if paper else []
    return (*given, *(task.papers if task else ()))


def record_of(
    request: MakeRequest, made: Candidate, survey: Survey, plan: Plan, usage: Usage, context: RunContext
) -> Record:
    options, spec = request.options, with_learnt_outputs(made.spec, made.trial)
    author: Literal["wrap", "user", "model"] = "wrap" if options.wrap else "user" if request.body.code else "model"
    checks = without_secrets(msgspec.to_builtins(made.trial.checks), context)
    reasons, departures = origins(survey, plan, options, made.built.recipe, made.built.lock)
    departures += departures_of(made.code) if options.wrap else []
    if made.chosen_by_results:
        reasons["python"] = "it, and the packages' date, reproduce the most of the authors' results"
    record = Record(
        format=FORMAT,
        name=options.name or spec.name,
        version="",
        key=request.key(made.built.lock.source),
        created=timestamp(),
        author=author,
        sandbox=context.backend.name,
        options=options.defining(),
        spec=spec,
        code=made.code,
        recipe=made.built.recipe,
        lock=made.built.lock,
        usage=usage if author == "model" or usage.calls else replace(usage, model=""),
        evidence=msgspec.convert(checks, tuple[Check, ...]),
        patch=masked(made.built.patch, context.secrets),
        papers=_papers(request),
        cold=made.trial.cold,
        origins=tuple(reasons.items()),
        departures=tuple(departures),
    )
    return replace(record, version=version_of(record))


def data_of(made: Candidate, cases: Cases, context: RunContext) -> dict[str, bytes]:
    """The examples' variables and results, by which the tool can be checked again."""
    results = without_secrets([call.result for call in made.trial.calls], context)
    return {"cases": cases.to_bytes(), "results": packed({"results": results})}
