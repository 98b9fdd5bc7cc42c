"""A run that may hold several makes: a search, a solve or a list of suggestions. It has one journal and one budget."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..agent.actions import Action
from ..agent.budget import Budget
from ..agent.conversation import Conversation
from ..agent.counsel import Counsel
from ..environments.site import granted
from ..environments.turns import ordering
from ..events import Emit, Entry, Failed, Finished, Making, ModelCall, Started
from ..making.history import begin_journal, cut_short, record_failure, replies_in
from ..models.protocol import Model
from ..options import Options
from ..record import FORMAT
from ..settings import Toolmaker
from ..store.journal import Listener, read_journal
from ..store.toolbox import Toolbox
from .consent import NoConsent


@dataclass
class Errand:
    settings: Toolmaker
    options: Options
    emit: Emit
    secrets: Mapping[str, str]
    budget: Budget
    journal: Path
    model: Model
    earlier: list[ModelCall]

    def conversation(self, purpose: str, system: str, task: str, actions: Sequence[type[Action]]) -> Conversation:
        """Each resumes from its own earlier replies, since a rerun skips those whose tool was made."""
        own = [call for call in self.earlier if call.purpose == purpose]
        self.earlier = [call for call in self.earlier if call.purpose != purpose]
        return Conversation(Counsel(self.model, self, self.budget, own), purpose, system, task, actions)

    def follow(self, entry: Entry) -> None:
        """The listener of a make inside, whose beginning and end are not this run's."""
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
def errand(
    identity: str, name: str, asked: str, settings: Toolmaker, options: Options, model: Model, listener: Listener
) -> Iterator[Errand]:
    """The block ends by emitting `Finished`. The journal stays, since no tool holds all of it."""
    toolbox, secrets = Toolbox(settings.home_path), granted(options.env)
    with ordering(settings, identity):
        before, path = toolbox.unfinished(identity), toolbox.new_journal(identity)
        emit = begin_journal(path, listener, secrets)
        earlier = replies_in([journal for journal in before if not _finished(journal)], options.rebuild)
        run = Errand(settings, options, emit, secrets, Budget(settings, options.max_cost), path, model, earlier)
        try:
            emit(Started(path.stem, name, "", asked, FORMAT, options.rebuild))
            yield run
        except BaseException as error:
            record_failure(error, cut_short(error) or isinstance(error, NoConsent), emit, path, secrets)
            raise
        for journal in before:
            journal.unlink(missing_ok=True)
