"""A run that may hold several makes: a search, a solve or a list of suggestions. It has one journal and one budget."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ...core.events import Confirm, Emit, Entry, Failed, Finished, Listener, Making, ModelCall, Started, ignore
from ...core.journal import read_journal
from ...core.options import Options
from ...core.record import FORMAT
from ...core.settings import Toolmaker
from ...errors import MakeError
from ...models.budget import Budget
from ...models.client import ModelClient
from ...models.interface import Model
from ...sandbox.context import granted
from ...sandbox.environments.file_locks import request_lock
from ...toolbox.store import Toolbox
from ..agent.actions import Action
from ..agent.conversation import Conversation
from ..history import begin_journal, record_failure, replies_in, was_interrupted


class NoConsent(MakeError):
    """Nobody can be asked, and `--yes` was not given."""


@dataclass
class AgentRun:
    settings: Toolmaker
    options: Options
    emit: Emit
    secrets: Mapping[str, str]
    budget: Budget
    journal: Path
    model: Model
    earlier: list[ModelCall]
    confirm: Confirm

    def conversation(self, purpose: str, system: str, task: str, actions: Sequence[type[Action]]) -> Conversation:
        """Begin a conversation, resuming only from its own replies: a rerun skips those whose tool was made."""
        own = [call for call in self.earlier if call.purpose == purpose]
        self.earlier = [call for call in self.earlier if call.purpose != purpose]
        return Conversation(ModelClient(self.model, self, self.budget, own), purpose, system, task, actions)

    def follow(self, entry: Entry) -> None:
        """Pass on an event of a make inside this run, whose beginning and end are not this run's."""
        match event := entry.event:
            case Started(run=run) if run:  # Without one, a stored tool only builds its environment again.
                self.emit(Making(event.name, event.source, event.spec))
            case Started() | Finished() | Failed():
                pass
            case _:
                self.emit(event)


def _finished(journal: Path) -> bool:
    return any(isinstance(entry.event, Finished) for entry in read_journal(journal)[-1:])


@contextmanager
def agent_run(
    identity: str,
    name: str,
    asked: str,
    settings: Toolmaker,
    options: Options,
    model: Model,
    on_event: Listener,
    confirm: Confirm = ignore,
) -> Iterator[AgentRun]:
    """Open a run, whose block must end by emitting `Finished`. Its journal is kept, since no tool holds all of it."""
    toolbox, secrets = Toolbox(settings.home_path), granted(options.env)
    with request_lock(settings, identity):
        before, path = toolbox.unfinished(identity), toolbox.new_journal(identity)
        emit = begin_journal(path, on_event, secrets)
        earlier = replies_in([journal for journal in before if not _finished(journal)], options.rebuild)
        run = AgentRun(
            settings, options, emit, secrets, Budget(settings, options.max_cost), path, model, earlier, confirm
        )
        try:
            emit(Started(path.stem, name, "", asked, FORMAT, options.rebuild))
            yield run
        except BaseException as error:
            record_failure(error, was_interrupted(error) or isinstance(error, NoConsent), emit, path, secrets)
            raise
        for journal in before:
            journal.unlink(missing_ok=True)
