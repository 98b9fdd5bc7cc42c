"""Making a tool whose source nobody has named, by trying each candidate source in turn."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from msgspec.structs import replace

from ...core.events import Confirm, Finished, Listener, Note
from ...core.lock import digest
from ...core.papers import paper_named
from ...core.record import Record, Spec
from ...core.render.card import verdict
from ...errors import DownloadError, InstallError, MakeError, ModelError, SourceError
from ...models.client import connect
from ...models.setting_up import no_model
from ...sandbox.environments.file_locks import request_lock
from ...sandbox.selection import choose_backend
from ..inputs import check_inputs
from ..pipeline import make_new
from ..request import MakeRequest
from ..reuse import existing
from .addresses import Addresses, addresses_in
from .agent_run import AgentRun, NoConsent, agent_run
from .source_search import find_sources


def _consented(run: AgentRun, source: str) -> bool:
    agreed = run.options.yes or run.confirm(f"Install {source} in a sandbox?")
    if agreed is None:
        raise NoConsent(
            f"The search chose {source}, which you did not name, and nobody is there to ask. "
            "Add --yes to consent in advance, or name that source yourself. The AI model's replies so far are kept."
        )
    how = "You consented in advance to" if run.options.yes else "You consented to" if agreed else "You declined"
    run.emit(Note(f"{how} {source}"))
    return agreed


def make_from_any(
    run: AgentRun,
    request: MakeRequest,
    sources: Sequence[str],
    named: Sequence[str],
    namespace: Mapping[str, Any],
    words: str | None = None,
) -> Record:
    """Make the tool from the first source that works. `named` ones need no consent; an empty one is a plain script."""
    failures, chosen = [], Addresses(named)
    for source in sources:
        attempt = dataclasses.replace(request, source=source, trusted=source in chosen)
        if source and source not in chosen and not _consented(run, source):
            failures.append(f"- {source}: the user declined it.")
            continue
        # A script for `%%maketool` is the very request whose lock the caller holds.
        held = not source and words is None
        try:
            with nullcontext() if held else request_lock(request.settings, attempt.identity):
                record = existing(attempt, None) or make_new(attempt, namespace, run.follow, run.budget, words)
        except (SourceError, DownloadError, InstallError, MakeError) as error:
            reason = str(error).partition("\n")[0]
            failures.append(f"- {source or 'a plain script'}: {reason}")
            run.emit(Note(f"{source or 'A plain script'} did not give the tool", reason))
        else:
            request.select(record)
            run.emit(Note(f"{record.name}@{record.version} is in the toolbox", verdict(record).text))
            return record
    raise MakeError("\n".join(["No candidate gave the tool.", *failures, "Name a source, or give a --hint."]))


def _need(spec: Spec) -> str:
    """What is wanted, without the examples, since those hold the user's values."""
    return spec.text if spec.form == "words" else f"{spec.name}: {spec.doc.partition('>>>')[0].strip()}"


def make_by_search(request: MakeRequest, namespace: Mapping[str, Any], on_event: Listener, confirm: Confirm) -> Record:
    """Search for a source and make the tool, for a request that has neither a source nor code."""
    settings, options, spec = request.settings, request.options, request.body.spec
    if not settings.model:
        raise ModelError(
            no_model(
                "No source is given, and searching for one",
                "To do without one, name a git URL, a folder, an archive or pypi:NAME==VERSION, or write the function's body.",
            )
        )
    check_inputs(request, namespace)  # whatever is wrong with the cell is said before a search is paid for
    choose_backend(settings, options.sandbox)
    need = "\n".join(filter(None, [_need(spec), options.hint]))
    paper = paper_named(options.paper or "") or options.paper or ""
    named, identity = addresses_in(f"{need} {paper}"), digest("search", request.identity)
    name = options.name or spec.name or "search"
    with agent_run(identity, name, spec.text, settings, options, connect(settings), on_event, confirm) as run:
        sources = [candidate.source for candidate in find_sources(run, need, named)]
        record = make_from_any(run, request, sources, named, namespace)
        # The cell as it was written now stands for this tool, so running it again searches nothing.
        request.select(replace(record, key=request.key(None)))
        run.emit(Finished(record.name, record.version))
    return record
