"""The review: a new conversation, which has not seen the author's reasoning, tries cases of its own on the tool."""

from dataclasses import dataclass

from ...core.record import Check
from ...core.render.summaries import summary
from ...errors import SpecError
from ...models.client import ModelClient
from ...sandbox.environments.failure import Failure
from ..attempts import Candidate
from ..evaluator import Evaluator
from ..evidence.cases import Cases
from .actions import Judge, Read, Search, Shell, TryCases
from .conversation import Conversation
from .executor import executor_in
from .previews import figures_under, files_under, inputs_of
from .prompting import prompt
from .repo_map import map_repository


@dataclass(frozen=True)
class Review:
    acceptable: bool
    reasons: str
    cases: list[str]  # what the reviewer tried, and what came of it

    def check(self, model: str) -> Check:
        tried = f"which tried {len(self.cases)} further example(s)" if self.cases else "which only read it"
        return Check("review", "passed", f"by {model}, {tried}: {self.reasons}", tuple(self.cases))


def _variables(cases: Cases) -> list[str]:
    """What a case finds defined, by name. Among it are the example's files, and a task's arguments."""
    return [f"{name} = {summary(value, 600)}" for name, value in cases.as_given(cases.variables).items()]


def review(client: ModelClient, evaluator: Evaluator, candidate: Candidate, choices: tuple[str, ...]) -> Review:
    """Have the model judge a candidate. The user's own examples have already held, and it cannot change them."""
    trial, tried = candidate.trial, list[str]()
    task = prompt(
        "review_task", spec=candidate.spec, code=candidate.code, cases=evaluator.cases, inputs=inputs_of(evaluator.cases),
        results=[summary(call.result, 3000) for call in trial.calls[:5]], printed=trial.printed, checks=trial.checks,
        outputs=files_under(trial.outputs, "$TOOLMAKER_OUTPUT"), choices=choices, lock=candidate.built.lock,
        variables=_variables(trial.cases), imports=evaluator.cases.imports,
        usage=map_repository(evaluator.survey, f"{candidate.spec.text} {candidate.code}", min(client.window // 2, 12_000)).usage,
    )  # fmt: skip
    actions = (TryCases, Shell, Read, Search, Judge)
    figures = figures_under(trial.outputs) if client.context.settings.vision else []
    conversation = Conversation(
        client, "review", prompt("review", source=evaluator.survey.source), task, actions, figures
    )
    while True:
        with executor_in(evaluator, candidate.built.lock) as executor:
            decision = conversation.decide(executor.perform)
        if isinstance(decision, Judge):
            return Review(decision.acceptable, decision.reasons, tried)
        assert isinstance(decision, TryCases)
        try:
            outcomes = evaluator.try_further(candidate, decision.cases)
        except (SpecError, Failure) as error:
            conversation.tell(str(error))
        else:
            tried += outcomes
            conversation.tell("\n\n".join(outcomes))
