"""A second opinion, from a context that has not seen the author's reasoning and that tries cases of its own."""

from dataclasses import dataclass

from ..environments.failure import Failure
from ..errors import SpecError
from ..record import Check
from ..runtime.plain import summary
from ..workshop import Candidate, Workshop
from .actions import Judge, Read, Search, Shell, TryCases
from .atlas import chart
from .conversation import Conversation
from .counsel import Counsel
from .hands import hands_in
from .previews import figures_under, files_under, inputs_of
from .prompting import prompt


@dataclass(frozen=True)
class Review:
    acceptable: bool
    reasons: str
    cases: list[str]  # what the reviewer tried, and what came of it

    def check(self, model: str) -> Check:
        tried = f"which tried {len(self.cases)} further example(s)" if self.cases else "which only read it"
        return Check("review", "passed", f"by {model}, {tried}: {self.reasons}", tuple(self.cases))


def review(counsel: Counsel, workshop: Workshop, candidate: Candidate, choices: tuple[str, ...]) -> Review:
    """The user's own examples have already held, and nothing here can change them."""
    trial, tried = candidate.trial, list[str]()
    task = prompt(
        "review_task", spec=candidate.spec, code=candidate.code, cases=workshop.cases, inputs=inputs_of(workshop.cases),
        results=[summary(call.result, 3000) for call in trial.calls[:5]], printed=trial.printed, checks=trial.checks,
        outputs=files_under(trial.outputs, "$TOOLMAKER_OUTPUT"), choices=choices, lock=candidate.lock,
        usage=chart(workshop.survey, f"{candidate.spec.text} {candidate.code}", min(counsel.window // 2, 12_000)).usage,
    )  # fmt: skip
    actions = (TryCases, Shell, Read, Search, Judge)
    figures = figures_under(trial.outputs) if counsel.site.settings.vision else []
    conversation = Conversation(
        counsel, "review", prompt("review", source=workshop.survey.source), task, actions, figures
    )
    while True:
        with hands_in(workshop, candidate.lock) as hands:
            decision = conversation.decide(hands.perform)
        if isinstance(decision, Judge):
            return Review(decision.acceptable, decision.reasons, tried)
        assert isinstance(decision, TryCases)
        try:
            outcomes = workshop.try_further(candidate, decision.cases)
        except (SpecError, Failure) as error:
            conversation.tell(str(error))
        else:
            tried += outcomes
            conversation.tell("\n\n".join(outcomes))
