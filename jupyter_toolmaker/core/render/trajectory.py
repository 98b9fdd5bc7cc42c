"""Grouping a make's events into steps. Every view shows these steps, and none reads events itself."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from .. import events
from ..record import Check
from ..texts import printable
from .checks import counted, failures_in_words, in_plain_words, said

State = Literal["running", "ok", "failed", "plain"]
_LOG_LINES = 40
_LOG_SIZE = 4000
# These steps end well whenever their code runs to its end. What came out is judged in the event after them.
_EXAMPLES = "Running the examples"
_JUDGED = (_EXAMPLES, "Gathering evidence", "Comparing with the authors")
_OBJECTIONS = ("Warning: ", "Kept from the model")
# Journals keep these titles.
_PLAINER = {
    "Drafting the stub": "Drafting the function and its examples",
    "Mending the install with the model": "Mending the installation with the AI model",
}


@dataclass
class Step:
    number: int  # of the event that began it
    kind: str
    title: str
    start: float
    text: str = ""
    code: str = ""
    language: str = ""
    diff: str = ""
    log: str = ""  # only the end of the log
    skipped: int = 0  # how many earlier lines were dropped
    state: State = "plain"
    seconds: float = 0.0
    making: events.Making | None = None  # the make that it belongs to, inside a solve or a search
    options: tuple[tuple[str, str], ...] = ()  # of an attempt

    def write(self, text: str) -> None:
        *whole, open_line = (self.log + printable(text)).split("\n")
        # A progress bar redraws its line, and only the last drawing counts. An open line's \r waits for what follows.
        lines = [line.rstrip("\r").rpartition("\r")[2] for line in (*whole[-_LOG_LINES:], open_line)]
        self.log = "\n".join(lines)[-_LOG_SIZE:] + ("\r" if open_line.endswith("\r") else "")
        self.skipped += len(whole) - self.log.count("\n")

    @property
    def awaits_judgement(self) -> bool:
        return self.state == "ok" and self.title.startswith(_JUDGED)

    @property
    def shown_log(self) -> str:
        return (f"[{self.skipped:,} earlier lines]\n" if self.skipped else "") + self.log.rstrip()


@dataclass
class Trajectory:
    run: str = ""
    name: str = ""
    source: str = ""
    spec: str = ""  # the cell's body, or the stub that was drafted from it
    version: str = ""
    error: str = ""
    heard: int = 0  # the number of the last event
    phase: str = "Starting"
    state: State = "running"
    steps: list[Step] = field(default_factory=list)
    start: float = 0.0
    seconds: float = 0.0
    calls: int = 0
    tokens: int = 0
    cost: float | None = None
    making: events.Making | None = None
    offers: list[events.Offer] = field(default_factory=list)

    @classmethod
    def of(cls, entries: Iterable[events.Entry]) -> "Trajectory":
        trajectory = cls()
        for entry in entries:
            trajectory.add(entry)
        return trajectory

    def add(self, entry: events.Entry) -> Step | None:
        """Take in one event, and return the step that it began or changed, if any."""
        self.start = self.start or entry.time
        self.seconds, self.heard = entry.time - self.start, entry.number
        running = next((step for step in reversed(self.steps) if step.state == "running"), None)
        match event := entry.event:
            case events.Started():
                self.run, self.name, self.source, self.spec = event.run, event.name, event.source, event.spec
            case events.Making():
                self.making, self.spec = event, event.spec
            case events.Offer():
                self.offers.append(event)
            case events.Drafted():
                self.spec = event.stub
                self.making = self.making and events.Making(self.making.name, self.making.source, event.stub)
            case events.ModelCall() if not event.replayed:
                self.calls, self.tokens = self.calls + 1, self.tokens + event.tokens
                self.cost = self.cost if event.cost is None else (self.cost or 0) + event.cost
            case events.Output() if running:
                running.write(event.text)
                return running
            case events.Exit() if running:
                running.state, running.seconds = "ok" if event.ok else "failed", entry.time - running.start
                return running
            case events.Verdict(ok=False):
                self._take_back_the_tick()
            case events.Note() if event.title.startswith(_OBJECTIONS):
                self._take_back_the_tick()
            case events.Phase():
                self.phase = _PLAINER.get(event.name, event.name)
            case events.Finished():
                self.name, self.version, self.state = event.name, event.version, "ok"
                self.phase = "Made" if event.version else "Done"
            case events.Failed():
                self.state, self.phase = "failed", "Stopped" if event.resumable else "Failed"
                self.error = printable(event.message)
                for step in self.steps:
                    if step.state == "running":
                        step.state = "failed"
        if begun := _step_begun_by(entry):
            begun.making = self.making
            self.steps.append(begun)
        return begun

    def _take_back_the_tick(self) -> None:
        """The last step ran, but what came of it is refused or doubted."""
        if self.steps and (last := self.steps[-1]).kind == "command" and last.state == "ok":
            last.state = "failed" if last.title.startswith(_EXAMPLES) else "plain"

    @property
    def fatal(self) -> Step | None:
        """The command that the make failed on, if any."""
        last = next(
            (
                step
                for step in reversed(self.steps)
                if step.kind == "command" and not (step.title == events.ASKING and step.state == "ok")
            ),
            None,
        )
        return last if last and self.state == last.state == "failed" else None

    def cut_off(self) -> None:
        """Mark the make as stopped, when its process died without reporting an end."""
        failure = events.Failed("The make's process ended. Run the cell again to resume.", resumable=True)
        self.add(events.Entry(self.heard + 1, self.start + self.seconds, failure))

    def status(self, now: float | None = None) -> str:
        seconds = now - self.start if now and self.start and self.state == "running" else self.seconds
        parts = [self.phase, duration(seconds)]
        if self.calls:
            parts += [counted(self.calls, "AI model call"), f"{self.tokens:,} tokens"]
        if self.cost is not None:
            parts.append(f"${self.cost:.2f}" if self.cost >= 0.1 else f"${self.cost:.4f}")
        return " · ".join(parts)


def duration(seconds: float) -> str:
    if seconds < 10:
        return f"{seconds:.1f} s"
    return f"{seconds:.0f} s" if seconds < 120 else f"{seconds // 60:.0f} min {seconds % 60:.0f} s"


def _step_begun_by(entry: events.Entry) -> Step | None:
    def step(
        title: str, text: str = "", code: str = "", language: str = "", diff: str = "", state: State = "plain"
    ) -> Step:
        title, text, code, diff = map(printable, (title, text.strip(), code, diff))
        kind = type(entry.event).__name__.lower()
        return Step(entry.number, kind, title, entry.time, text, code, language, diff, state=state)

    match event := entry.event:
        case events.Phase():
            return step(_PLAINER.get(event.name, event.name))
        case events.Making():
            origin = f"from {event.source}" if event.source else "as a plain script"
            return step(f"Making {event.name or 'the tool'} {origin}")
        case events.Note() if failed := re.fullmatch(r"Warning: the check `(\w+)` failed", event.title):
            return step("Warning: a check failed", failures_in_words(f"{failed[1]}: {event.text}"))
        case events.Note(title="Kept from the model"):
            return step("Kept from the AI model", failures_in_words(event.text))
        case events.Note():
            return step(event.title, event.text)
        case events.Command():
            return step(event.title, code=event.command[:_LOG_SIZE], language=event.language, state="running")
        case events.Repair():
            return step(event.sentence, event.symptom)
        case events.Patched():
            return step("The source was edited", diff=event.diff[: 5 * _LOG_SIZE])
        case events.Drafted():
            return step("The function and examples that the AI model drafted", code=event.stub, language="python")
        case events.Plan():
            return step("Plan", event.text)
        case events.Diagnosis():
            return step("Diagnosis", event.text)
        case events.Attempt():
            title = f"The code of attempt {event.number}"
            attempt = step(title, code=event.code, language="python", diff=event.diff)
            attempt.options = event.options
            return attempt
        case events.Verdict(ok=True):
            review = said(in_plain_words(Check("review", "passed", event.text)))
            return step("Accepted", review if event.text.startswith("by ") else event.text, state="ok")
        case events.Verdict():
            return step("Refused", failures_in_words(event.text), state="failed")
    return None
