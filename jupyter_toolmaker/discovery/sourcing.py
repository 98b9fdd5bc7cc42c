"""Making a tool whose source nobody has named: from each candidate in turn, until one gives it."""

import dataclasses
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from typing import Any

from msgspec.structs import replace

from ..agent.counsel import connect
from ..environments.backends import choose_backend
from ..environments.turns import ordering
from ..errors import DownloadError, InstallError, MakeError, ModelError, SourceError
from ..events import Finished, Note
from ..lock import digest
from ..making.make import get_ready, make_new
from ..making.order import Order
from ..making.reuse import existing
from ..notebooks.text import CHECK_MARKS
from ..record import Record, Spec
from ..store.journal import Listener
from .consent import agrees_to
from .errand import Errand, errand
from .scout import addresses_in, find_sources


def _consented(run: Errand, source: str) -> bool:
    agreed = run.options.yes or agrees_to(source)
    how = "You consented in advance to" if run.options.yes else "You consented to" if agreed else "You declined"
    run.emit(Note(f"{how} {source}"))
    return agreed


def make_from_any(
    run: Errand,
    order: Order,
    sources: Sequence[str],
    named: Sequence[str],
    namespace: Mapping[str, Any],
    words: str | None = None,
) -> Record:
    """The `named` sources are the user's own choice, and need no consent. An empty one is a plain script."""
    failures = []
    for source in sources:
        attempt = dataclasses.replace(order, source=source)
        if source and source not in named and not _consented(run, source):
            failures.append(f"- {source}: the user declined it.")
            continue
        # A script for `%%maketool` is the very order whose lock the caller holds.
        held = not source and words is None
        try:
            with nullcontext() if held else ordering(order.settings, attempt.identity):
                record = existing(attempt, None) or make_new(attempt, namespace, run.follow, run.budget, words)
        except (SourceError, DownloadError, InstallError, MakeError) as error:
            reason = str(error).partition("\n")[0]
            failures.append(f"- {source or 'a plain script'}: {reason}")
            run.emit(Note(f"{source or 'A plain script'} did not give the tool", reason))
        else:
            order.select(record)
            checks = (f"{CHECK_MARKS[c.status]} {c.name}: {' '.join(c.detail.split())[:90]}" for c in record.evidence)
            run.emit(Note(f"{record.name}@{record.version} is in the toolbox", "\n".join(checks)))
            return record
    raise MakeError("\n".join(["No candidate gave the tool.", *failures, "Name a source, or give a --hint."]))


def _need(spec: Spec) -> str:
    """What is wanted, without the examples, since those hold her values."""
    return spec.text if spec.form == "words" else f"{spec.name}: {spec.doc.partition('>>>')[0].strip()}"


def make_by_search(order: Order, namespace: Mapping[str, Any], listener: Listener) -> Record:
    """`make_new` for an order with neither a source nor code."""
    settings, options, spec = order.settings, order.options, order.request.spec
    if not settings.model:
        raise ModelError(
            "No source is given, and searching for one needs a model. Name a git URL, a folder, an archive or "
            "pypi:NAME==VERSION, or write the function's body, or set TOOLMAKER_MODEL."
        )
    get_ready(order, namespace)  # whatever is wrong with the cell is said before a search is paid for
    choose_backend(settings, options.sandbox)
    need = "\n".join(filter(None, [_need(spec), options.hint]))
    named, identity = addresses_in(f"{need} {options.paper or ''}"), digest("search", order.identity)
    name = options.name or spec.name or "search"
    with errand(identity, name, spec.text, settings, options, connect(settings), listener) as run:
        sources = [candidate.source for candidate in find_sources(run, need, named)]
        record = make_from_any(run, order, sources, named, namespace)
        # The cell as it was written now stands for this tool, so running it again searches nothing.
        order.select(replace(record, key=order.key(None)))
        run.emit(Finished(record.name, record.version))
    return record
