"""`--suggest`: the tools that a source could give, as cells that are ready to run. Nothing is installed."""

import ast
import posixpath
import re
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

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
from ...core.texts import shortened
from ...errors import MakeError, SpecError
from ...installing.repository import SIDELINE, Repository
from ...installing.survey import Survey, survey
from ...installing.wrap import wrapped_name
from ...models.client import connect
from ...sources.fetch import Sources
from ..agent.actions import Action, GiveUp, Stub
from ..agent.drafting import read_stub
from ..agent.prompting import prompt
from ..agent.repo_map import map_repository
from ..evidence.cases import capture
from ..request import MakeRequest
from .agent_run import AgentRun, agent_run
from .commands import commands_of

MOST_SUGGESTIONS = 8
_Rank = tuple[int, int, int, int]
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
    package: str = ""  # the source's package, which can also be used whole

    @property
    def cell(self) -> str:
        line = shlex.join(["%%maketool", self.source, *(["--wrap", self.wrap] if self.wrap else [])])
        return f"{line}\n{self.spec}".rstrip()

    @property
    def offer(self) -> Offer:
        whole = self.package and shlex.join(["%importtool", self.source, self.package])
        facts = (("From", self.basis), ("The whole package, as a module", whole))
        return Offer(self.name, self.summary, self.cell, tuple(fact for fact in facts if fact[1]))

    def __str__(self) -> str:
        return offer_text(self.offer)


class _Idea(Struct, frozen=True):
    stub: Stub
    basis: Annotated[str, Meta(description="The repository's files that show this use.")]


class Suggest(Action, frozen=True):
    """Propose the tools, the most useful first."""

    tools: Annotated[tuple[_Idea, ...], Meta(min_length=1, max_length=MOST_SUGGESTIONS)]


def _summary(doc: str) -> str:
    return shortened(" ".join(doc.strip().partition("\n\n")[0].split()), 300)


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


def _signature(node: ast.FunctionDef | ast.ClassDef) -> str:
    if isinstance(node, ast.FunctionDef):
        return f"{node.name}({shortened(ast.unparse(node.args), 200)})."
    start = [ast.unparse(one.args) for one in node.body if isinstance(one, ast.FunctionDef) and one.name == "__init__"]
    given = shortened(start[0].removeprefix("self").removeprefix(", "), 200) if start else "..."
    methods = [one.name for one in node.body if isinstance(one, ast.FunctionDef) and one.name[0] != "_"]
    return f"{node.name}({given}), a class{' with ' * bool(methods)}{', '.join(methods[:6])}."


def _is_worth_wrapping(node: ast.FunctionDef | ast.ClassDef) -> bool:
    bases = " ".join(map(ast.unparse, node.bases)) if isinstance(node, ast.ClassDef) else ""
    plumbing = re.match(r"_|(main|cli|(get_|parse_)(args|arguments|parser))$|(Base|Abstract)[A-Z]|.*Mixin$", node.name)
    return not (plumbing or re.search(r"(Error|Exception|Warning|\bABC|Enum|Protocol|TestCase)\b", bases))


def _definitions(found: Survey, source: str) -> Iterator[tuple[_Rank, Suggestion]]:
    """The public functions and classes that the tutorials call, or that are documented."""
    repository, mentions = found.repository, _mentions(found.repository)
    for name in [name for name in repository.matching(r"[^/]+\.py") if not SIDELINE.search(name)][:1500]:
        module, text = _module(found, name), repository.text(name)
        runs_on_import = re.search(r"(?m)^\w.*\.parse_args\(\)", text)
        for node in statements(text) if module and not runs_on_import else ():
            if isinstance(node, ast.FunctionDef | ast.ClassDef) and _is_worth_wrapping(node):
                shown = [file for file, calls in mentions.items() if calls[node.name] and file != name]
                methods = [
                    one for one in node.body if isinstance(node, ast.ClassDef) and isinstance(one, ast.FunctionDef)
                ]
                doc = ast.get_docstring(node) or (methods and ast.get_docstring(methods[0])) or ""
                if doc or shown:
                    summary, target = (
                        f"{_signature(node)} {_summary(doc)}".strip(),
                        _public_name(module, name, node.name, repository),
                    )
                    uses = sum(mentions[file][node.name] for file in shown) or len(methods) // 3
                    idea = Suggestion(node.name, summary, source, "", target, ", ".join(shown[:3]))
                    yield (2 * bool(shown), len(shown), uses, len(doc)), idea


def _public_name(module: str, file: str, name: str, repository: Repository) -> str:
    """The name under the outermost package that imports it, as the tutorials write it."""
    parts, folders = module.split("."), file.removesuffix(".py").removesuffix("/__init__").split("/")
    for up in range(len(parts) - 1, 0, -1):
        for node in statements(repository.text("/".join([*folders[:-up], "__init__.py"]))):
            on_the_way = isinstance(node, ast.ImportFrom) and (node.module or "").rpartition(".")[2] in parts[-up:]
            if on_the_way and any((one.name, one.asname) == (name, None) for one in vars(node)["names"]):
                return ".".join([*parts[:-up], name])
    return f"{module}.{name}"


def _commands(found: Survey, source: str) -> Iterator[tuple[_Rank, Suggestion]]:
    """The scripts and commands. The README's first ones lead the list, each with its example if that can be run."""
    for number, command in enumerate(commands_of(found)):
        name = wrapped_name(command.target)
        example = f">>> result = {name}({', '.join(map(repr, command.words))})" if command.words else ""
        line = (
            f"The README runs `{shortened(command.line, 300)}`." if command.line else f"The command `{command.target}`."
        )
        idea = Suggestion(name, f"{command.about} {line}".strip(), source, example, command.target, command.shown_in)
        tier = (3 if number < MOST_SUGGESTIONS // 2 else 2) if command.shown_in else 1
        yield (tier, 1, 1, -number), idea


def _by_rule(found: Survey, source: str, focus: str) -> list[Suggestion]:
    """With no model: what the README and the tutorials use most, then the scripts, then what is documented."""
    ranked = [*_commands(found, source), *_definitions(found, source)]
    wanted = scores(focus, [idea.summary for _, idea in ranked])
    order = sorted(range(len(ranked)), key=lambda number: (wanted[number], ranked[number][0]), reverse=True)
    if not ranked:
        raise MakeError(
            f"{source} has no documented Python function, class or script to wrap. With TOOLMAKER_MODEL set, an AI model "
            "reads the rest of its code and its notebooks too."
        )
    return _with_package([ranked[number][1] for number in order[:MOST_SUGGESTIONS]], found)


def _with_package(suggestions: list[Suggestion], found: Survey) -> list[Suggestion]:
    """Have the last suggestion say how to use the source's main package whole, if it has one."""
    calls = " ".join(found.repository.code(name) for name in found.repository.matching(_TUTORIAL)[:20])
    packages = [name for name in found.packages if name.isidentifier()]
    packages = [name for name in packages if found.packaging or found.repository.matching(rf"{name}/__init__\.py")]
    return [*suggestions[:-1], replace(suggestions[-1], package=max(packages, key=calls.count, default=""))]


def _checked(idea: _Idea, source: str) -> Suggestion:
    spec = read_stub(idea.stub)
    if capture(spec, {spec.name}, {}).mounts:
        raise SpecError(f"An example of `{spec.name}` names a file of the user's. Use literals.")
    return Suggestion(spec.name, _summary(spec.doc), source, spec.text, None, shortened(idea.basis, 200))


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
            return _with_package([_checked(idea, source) for idea in decision.tools], found)
        except SpecError as error:
            conversation.tell(f"{error}\nCorrect that, and suggest them all again.")
    assert isinstance(decision, GiveUp)
    raise MakeError(f"The AI model found no tool in {source}: {decision.reason}\nTry another source.")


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
