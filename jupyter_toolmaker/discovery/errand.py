"""A run that may hold several makes: a search, a solve or a list of suggestions. It has one journal and one budget."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from ..agent.budget import Budget
from ..agent.counsel import Counsel
from ..environments.site import granted
from ..errors import ToolmakerError
from ..events import Emit, Entry, Failed, Finished, Making, ModelCall, Started, Verdict
from ..making.history import cut_short
from ..models.protocol import Model
from ..network import without_credentials
from ..options import Options
from ..record import FORMAT
from ..sandbox.commands import masked
from ..settings import Toolmaker
from ..store.journal import Journal, Listener, read_journal
from ..store.toolbox import Toolbox
from .consent import NoConsent

_OWN_PURPOSES = ("manage", "scout", "suggest")  # each make inside resumes from a journal of its own


@dataclass
class Errand:
    settings: Toolmaker
    options: Options
    emit: Emit
    secrets: Mapping[str, str]
    budget: Budget
    journal: Path
    counsel: Counsel = field(init=False)

    def follow(self, entry: Entry) -> None:
        """The listener of a make inside, whose beginning and end are here only steps."""
        match event := entry.event:
            case Started():
                self.emit(Making(event.name, event.source, event.spec))
            case Finished():
                self.emit(Verdict(True, f"{event.name}@{event.version} is in the toolbox."))
            case Failed():
                if not event.resumable:
                    self.emit(Verdict(False, event.message))
            case _:
                self.emit(event)


def _earlier_replies(journals: list[Path], rebuild: bool) -> list[ModelCall]:
    events = [entry.event for journal in journals[-1:] for entry in read_journal(journal)]
    match events:
        case [*_, Finished() | Failed(resumable=False)]:
            return []
        case [Started(rebuild=False), *_] if rebuild:
            return []
    return [event for event in events if isinstance(event, ModelCall) and event.purpose in _OWN_PURPOSES]


@contextmanager
def errand(
    identity: str, name: str, asked: str, settings: Toolmaker, options: Options, model: Model, listener: Listener
) -> Iterator[Errand]:
    """The block ends by emitting `Finished`. The journal stays, since no tool holds all of it."""
    toolbox, secrets = Toolbox(settings.home_path), granted(options.env)
    # The panel takes a journal for alive while its lock is held.
    with FileLock(settings.cache_path / "locks" / identity[:32]):
        before, path = toolbox.unfinished(identity), toolbox.new_journal(identity)
        emit = Journal(path, [listener], lambda text: without_credentials(masked(text, secrets))).emit
        run = Errand(settings, options, emit, secrets, Budget(settings, options.max_cost), path)
        run.counsel = Counsel(model, run, run.budget, _earlier_replies(before, options.rebuild))
        try:
            emit(Started(path.stem, name, "", asked, FORMAT, options.rebuild))
            yield run
        except BaseException as error:
            message = "Interrupted." if isinstance(error, KeyboardInterrupt) else str(error)
            emit(Failed(message, cut_short(error) or isinstance(error, NoConsent)))
            if isinstance(error, ToolmakerError):
                reason = error.args[0].partition("\nThe trajectory is kept in ")[0]
                error.args = (masked(f"{reason}\nThe trajectory is kept in {path}.", secrets),)
            raise
        for journal in before:
            journal.unlink(missing_ok=True)
