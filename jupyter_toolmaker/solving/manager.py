"""The manager: it reuses what the toolbox has, has the missing tools made, and composes them into an answer."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta
from msgspec.structs import replace

from ..calling.runner import Runner
from ..core.events import Command, Diagnosis, Drafted, Exit, Note, Output, Phase, Plan, Verdict
from ..core.record import Record, Spec
from ..core.render.summaries import summary
from ..core.spec.bodies import Body
from ..core.spec.functions import parse_python
from ..core.spec.names import free_names
from ..core.texts import shortened
from ..errors import MakeError, SpecError
from ..making.agent.actions import Action, GiveUp, Look, Stub
from ..making.agent.drafting import read_stub
from ..making.agent.install_repair import builtin_name
from ..making.agent.prompting import clipped, fenced, prompt
from ..making.discovery.addresses import Addresses, addresses_in
from ..making.discovery.agent_run import AgentRun, NoConsent
from ..making.discovery.source_search import find_sources
from ..making.discovery.sourcing import make_from_any
from ..making.evidence.cases import capture
from ..making.request import MakeRequest
from ..sandbox.context import RunContext
from .allowed_tools import AllowedTools, as_stub
from .data import Data
from .redactor import Redactor
from .script_runner import Result, ScriptRunner, script_lock

MAX_ANSWERS = 6


class FindTools(Look, frozen=True):
    """Search the toolbox, by meaning or by name."""

    query: str


class MakeTool(Look, frozen=True):
    """Have a general tool made for a capability that the toolbox lacks."""

    capability: Annotated[
        str, Meta(description="The missing method, in a general sentence. It is all that the web agent is told.")
    ]
    stub: Stub
    source: Annotated[
        str,
        Meta(
            description="Leave it out to search. Or a repository, folder or pypi: release named in the question, "
            "or `script` where numpy, scipy and pandas are enough."
        ),
    ] = ""


class Run(Look, frozen=True):
    """Run code and see what it prints. Nothing lasts from one run to the next."""

    code: str


class Answer(Action, frozen=True):
    """Hand in the code that computes the answer. If it runs, the question is solved; if not, you see why."""

    reasoning: Annotated[str, Meta(description="For the user: which tools you use and why, and any assumption.")]
    code: Annotated[str, Meta(description="It sets `answer`, and prints it in words.")]


@dataclass
class Manager:
    agent_run: AgentRun
    context: RunContext
    allowed: AllowedTools
    question: str
    namespace: Mapping[str, Any]
    real: Data
    seen: Data  # with --private, stand-ins
    made: list[Record] = field(default_factory=list)
    _needs_tools: bool = False

    def __post_init__(self) -> None:
        self._words = f"{self.question}\n{self.agent_run.options.hint or ''}"
        self._previews = self.seen.previews()
        self._redactor = Redactor(self._words, self._previews)

    def solve(self, outputs: Path) -> tuple[str, Result]:
        """Have the model answer the question. Returns its code and the result of running that."""
        emit, options = self.agent_run.emit, self.agent_run.options
        emit(Phase("Looking in the toolbox"))
        matches = self.allowed.matching(self._words)
        if named := [*self.real.cases.captured, *self.real.files]:
            emit(Note("The question names", ", ".join(named)))
        names = [record.name for record in matches]
        emit(Note("The nearest tools", ", ".join(names)) if matches else Note("No tool is near the question"))
        task = prompt(
            "manage_task", question=self.question, hint=options.hint, private=options.private, previews=self._previews,
            tools=list(map(as_stub, matches)), others=[name for name in self.allowed.names() if name not in names],
        )  # fmt: skip
        actions = (FindTools, MakeTool, Run, Answer, GiveUp)
        conversation = self.agent_run.conversation("manage", prompt("manage"), task, actions)
        for number in range(MAX_ANSWERS):
            decision = conversation.decide(self._perform)
            if isinstance(decision, GiveUp):
                raise MakeError(f"The AI model found that it cannot answer this: {decision.reason}")
            assert isinstance(decision, Answer)
            emit(Phase("Computing the answer"))
            emit(Diagnosis(decision.reasoning) if number else Plan(decision.reasoning))
            result = self._run("Running the answer's code", decision.code, self.real, outputs)
            if not (objection := self._objection(result)):
                return decision.code, result
            emit(Verdict(False, objection.partition("\n")[0]))
            conversation.tell(objection)
        raise MakeError(f"None of {MAX_ANSWERS} answers ran. Say more exactly what you want, or give a --hint.")

    def _perform(self, action: Action) -> str:
        match action:
            case FindTools(query):
                found = self.allowed.matching(query)
                self.agent_run.emit(
                    Note(f"Searching the toolbox for {query}", ", ".join(r.name for r in found) or "Nothing")
                )
                return prompt("tools", tools=list(map(as_stub, found)))
            case MakeTool():
                try:
                    return self._make(action)
                except NoConsent:
                    raise
                except (SpecError, MakeError) as error:
                    self.agent_run.emit(Note("No tool was made", str(error)))
                    return f"No tool was made. {error}"
            case Run(code):
                title = "Trying some code on made-up data" if self.seen.cases.made_up else "Trying some code"
                return self._shown_to_model(self._run(title, code, self.seen))
        raise AssertionError(action)

    def _checked_stub(self, stub: str) -> Spec:
        spec = read_stub(stub)
        if spec.name in self.namespace and not hasattr(self.namespace[spec.name], "record"):
            raise SpecError(f"The notebook already has a `{spec.name}`. Choose another name.")
        if (other := self.allowed.taken(spec.name)) and other.spec.text != spec.text:
            raise SpecError(f"The toolbox already has a `{spec.name}`. Use that, or choose another name.")
        if copied := self._redactor.copied(spec):
            raise SpecError(f"{copied[0]} is from the user's data, and a stub is shared. Make the example's values up.")
        capture(spec, {spec.name}, self._variables, words=self._words)
        return spec

    @property
    def _variables(self) -> dict[str, Any]:
        """The variables that the question names, and the stand-ins for them."""
        names = [*self.real.cases.captured, *(pair.partition("=")[2] for pair in self.agent_run.options.stand_in)]
        return {name: self.namespace[name] for name in names if name in self.namespace}

    def _make(self, action: MakeTool) -> str:
        agent_run, source = self.agent_run, action.source.strip().rstrip("/")
        agent_run.emit(Phase("A capability is missing"))
        agent_run.emit(Note(shortened(action.capability, 500)))
        agent_run.emit(Drafted(action.stub))
        spec = self._checked_stub(action.stub)
        named = [*(address.rstrip("/") for address in addresses_in(self._words)), *self.real.code_folders()]
        source = Addresses(named).as_given(source) or source
        if source not in ("", "script") and source not in Addresses(named):
            raise SpecError(f"The question does not name the source {source}. Leave it out, and it is searched for.")
        if self.allowed.open([spec.name]):  # a run that was cut short has made it
            return f"`{spec.name}` is in the toolbox."
        if source:
            sources = ["" if source == "script" else source]
        else:
            need = self._redactor.for_the_web(action.capability)
            sources = [candidate.source for candidate in find_sources(agent_run, need, addresses_in(self._words))]
        request = MakeRequest("", Body(spec), replace(agent_run.options, hint=None, rebuild=False), agent_run.settings)
        self.made.append(make_from_any(agent_run, request, sources, named, self._variables, self._words))
        self._needs_tools = True
        return f"It is made and checked.\n{fenced(as_stub(self.made[-1]), 'python')}"

    def tools_in(self, code: str) -> dict[str, Runner]:
        return self.allowed.open(
            sorted(set(free_names(code)) & set(self.allowed.names()) - set(self.real.cases.captured))
        )

    def _run(self, title: str, code: str, data: Data, outputs: Path | None = None) -> Result:
        emit = self.agent_run.emit
        script_lock(self.context)  # the first time this is a build, with steps of its own
        try:
            parse_python(code, "the code")
        except SpecError as error:
            return Result(error=str(error), kind="SyntaxError")
        emit(Command(title, code, "python"))
        result = ScriptRunner(self.context, self.tools_in(code), data, self.agent_run.follow).run(code, outputs)
        emit(Output(result.printed + result.error))
        emit(Exit(not result.error))
        if data is not self.seen:
            self.allowed.close()  # A warm tool may hold private data, which the next run on stand-ins must not find.
        self._needs_tools |= bool(result.called)
        return result

    def _shown_to_model(self, result: Result) -> str:
        answer = f"\nanswer = {summary(result.answer)}" if result.answered else ""
        text = clipped(f"{result.printed}{result.error}{answer}", 8000).strip() or "(no output)"
        if self.real.cases.hold_user_data:
            self._redactor.saw(text)
        return fenced(text)

    def _objection(self, result: Result) -> str:
        """Why the result is no answer, in words for the model, or "" if it is one."""
        if result.error and self.seen.cases.made_up:
            kind = result.kind if result.kind == "ToolError" else builtin_name(result.kind)
            return f"On the user's private data the code raises {kind}.\nTry it with `run`."
        if result.error:
            return f"The code fails.\n{self._shown_to_model(result)}"
        if not result.answered:
            return "The code does not set `answer`."
        if self._needs_tools and not result.called:
            return "The code calls no tool.\nCompute the answer with the tools, and copy nothing from an earlier run."
        return ""
