"""`--suggest`: the tools that a source could give, as cells that are ready to run. Nothing is installed."""

import ast
import posixpath
import re
import shlex
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from ...core.events import Emit, Finished, Listener, Offer, Phase, ignore, reported
from ...core.files import write_atomically
from ...core.lock import digest
from ...core.network import without_credentials
from ...core.options import Options
from ...core.ranking import scores
from ...core.record import Spec
from ...core.render.text import offer_text
from ...core.settings import Toolmaker
from ...core.spec.bodies import Body, normalised
from ...core.spec.names import statements
from ...errors import MakeError, SpecError
from ...installing.repository import SIDELINE, Repository
from ...installing.survey import Survey, survey
from ...models.client import connect
from ...sources.fetch import Sources
from ..agent.actions import Action, GiveUp, Stub
from ..agent.drafting import read_stub
from ..agent.prompting import prompt
from ..agent.repo_map import map_repository
from ..evidence.cases import capture
from ..request import MakeRequest
from .agent_run import AgentRun, agent_run

MOST_SUGGESTIONS = 8
_TUTORIAL = (
    r"README[^/]*|[^/]+\.ipynb|(docs?|examples?|tutorials?|demos?)/.+\.(md|rst|py)|(example|demo|tutorial)[^/]*\.py"
)


class Suggestion(Struct, frozen=True):
    """A tool that could be made: `make(source, spec, wrap=wrap)` makes it, and so does running `cell`."""

    name: str
    summary: str
    source: str
    spec: str = ""
    wrap: str | None = None
    basis: str = ""  # the files that show its use

    @property
    def cell(self) -> str:
        line = shlex.join(["%%maketool", self.source, *(["--wrap", self.wrap] if self.wrap else [])])
        return f"{line}\n{self.spec}".rstrip()

    @property
    def offer(self) -> Offer:
        return Offer(self.name, self.summary, self.cell, (("From", self.basis),) if self.basis else ())

    def __str__(self) -> str:
        return offer_text(self.offer)


class _Idea(Struct, frozen=True):
    stub: Stub
    basis: Annotated[str, Meta(description="The repository's files that show this use.")]


class Suggest(Action, frozen=True):
    """Propose the tools, the most useful first."""

    tools: Annotated[tuple[_Idea, ...], Meta(min_length=1, max_length=MOST_SUGGESTIONS)]


def _summary(doc: str) -> str:
    return " ".join(doc.strip().partition("\n\n")[0].split())[:300]


def _mentions(repository: Repository) -> dict[str, Counter[str]]:
    """For each tutorial, how often it calls each name."""
    texts = {name: repository.code(name) for name in repository.matching(_TUTORIAL)[:200]}
    return {name: Counter(re.findall(r"(\w+)\(", text)) for name, text in texts.items()}


def _module(found: Survey, name: str) -> str:
    """The dotted name that imports this file, if it is a public part of the source."""
    root = max((root for root in found.roots if not root or name.startswith(f"{root}/")), key=len)
    parts = posixpath.relpath(name, root or ".").removesuffix(".py").removesuffix("/__init__").split("/")
    parts = [part for part in (found.repository.root_package, *parts) if part and part != "__init__"]
    public = parts and parts[0] in found.packages and all(part.isidentifier() for part in parts)
    return ".".join(parts) if public and not re.search(r"(^|/)(test|example|demo|setup)", name) else ""


def _by_rule(found: Survey, source: str, focus: str) -> list[Suggestion]:
    """With no model: the public functions that the tutorials call most, and then the documented ones, to be wrapped."""
    repository, mentions, ranked = found.repository, _mentions(found.repository), []
    for name in [name for name in repository.matching(r"[^/]+\.py") if not SIDELINE.search(name)][:1500]:
        module = _module(found, name)
        for node in statements(repository.text(name)) if module else ():
            if isinstance(node, ast.FunctionDef) and node.name[0] != "_":
                shown = [file for file, calls in mentions.items() if calls[node.name] and file != name]
                if (doc := ast.get_docstring(node) or "") or shown:
                    summary = f"{node.name}({ast.unparse(node.args)[:200]}). {_summary(doc)}".strip()
                    idea = Suggestion(node.name, summary, source, "", f"{module}.{node.name}", ", ".join(shown[:3]))
                    ranked.append(((len(shown), sum(mentions[file][node.name] for file in shown), len(doc)), idea))
    wanted = scores(focus, [idea.summary for _, idea in ranked])
    order = sorted(range(len(ranked)), key=lambda number: (wanted[number], ranked[number][0]), reverse=True)
    if not ranked:
        raise MakeError(
            f"{source} has no documented Python function to wrap. With TOOLMAKER_MODEL set, a model reads its "
            "classes, scripts and notebooks too."
        )
    return [ranked[number][1] for number in order[:MOST_SUGGESTIONS]]


def _checked(idea: _Idea, source: str) -> Suggestion:
    spec = read_stub(idea.stub)
    if capture(spec, {spec.name}, {}).mounts:
        raise SpecError(f"An example of `{spec.name}` names a file of the user's. Use literals.")
    return Suggestion(spec.name, _summary(spec.doc), source, spec.text, None, idea.basis[:200])


def _by_model(run: AgentRun, found: Survey, source: str, focus: str) -> list[Suggestion]:
    # What the tutorials call says what the repository is for, so the map is drawn around that.
    called = Counter(name for calls in _mentions(found.repository).values() for name in calls)
    topic = f"{focus} {focus} example usage tutorial {' '.join(name for name, _ in called.most_common(60))}"
    task = prompt(
        "suggest_task",
        focus=focus,
        repo_map=map_repository(found, topic, min(run.settings.context_tokens * 3 // 2, 36_000)),
    )
    conversation = run.conversation("suggest", prompt("suggest"), task, (Suggest, GiveUp))
    while isinstance(decision := conversation.decide(), Suggest):
        try:
            return [_checked(idea, source) for idea in decision.tools]
        except SpecError as error:
            conversation.tell(f"{error}\nCorrect that, and suggest them all again.")
    assert isinstance(decision, GiveUp)
    raise MakeError(f"The model found no tool in {source}: {decision.reason}\nTry another source.")


def _surveyed(request: MakeRequest, emit: Emit) -> Survey:
    source = request.resolve(emit)
    assert source
    request.remember(source)
    return survey(source, Sources.of(request.settings, emit).tree(source))


def suggest(
    source: str | Path | None, focus: str | Path, options: Options, settings: Toolmaker, on_event: Listener
) -> list[Suggestion]:
    """List the tools that a source could give. `focus` says in plain words what the user cares about."""
    if not (source := str(source or "").strip()):
        raise SpecError("--suggest needs a source. Name a git URL, a folder, an archive or pypi:NAME==VERSION.")
    if options.wrap or isinstance(focus, Path):
        raise SpecError("--suggest takes a source, and at most some words on what you care about. Remove the rest.")
    focus, shown = normalised(f"{focus}\n{options.hint or ''}"), without_credentials(source)
    request = MakeRequest(source, Body(Spec("words", focus)), options, settings)
    if not settings.model:
        return _by_rule(_surveyed(request, ignore), shown, focus)

    def memo(found: object) -> Path:
        return settings.cache_path / "suggestions" / digest(shown, found, focus, settings.model)

    # Run All must not pay for the list again.
    known = None if options.rebuild else request.resolve(ignore, offline=True)
    with suppress(OSError, msgspec.DecodeError):
        return msgspec.json.decode(memo(known).read_bytes(), type=list[Suggestion])
    identity, model = digest("suggest", request.identity), connect(settings)
    with agent_run(identity, "suggestions", focus, settings, options, model, on_event) as run:
        with reported(run.emit, f"Fetching {shown}"):
            found = _surveyed(request, run.emit)
        run.emit(Phase("Reading its tutorials and API"))
        suggestions = _by_model(run, found, shown, focus)
        write_atomically(memo(found.source), msgspec.json.encode(suggestions))
        for suggestion in suggestions:
            run.emit(suggestion.offer)
        run.emit(Finished(f"{len(suggestions)} suggestion{'s' if len(suggestions) > 1 else ''}", ""))
    return suggestions
