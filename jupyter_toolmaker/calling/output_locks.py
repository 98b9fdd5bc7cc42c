"""Calls that write the same output take turns, also across processes that share a cache."""

import os
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..core.file_lock import FileLock
from ..core.lock import digest
from ..sandbox.session import Session
from .file_view import FileView

# Outputs on which calls of this process have collided. Later calls lock them first, and so need not run twice.
_contended = set[str]()


class OutputLocks(ExitStack):
    """The locks of one call. It takes them only to deliver, or from the start if it cannot be repeated."""

    def __init__(self, session: Session, view: FileView, output_dir: Path | None, repeatable: bool) -> None:
        super().__init__()
        self._session, self._repeatable, self._holding = session, repeatable, False
        self._first = _contended & {*view.outputs, str(output_dir)}
        if not repeatable:
            self._first |= {path for path, certain in view.outputs.items() if certain and not os.path.isdir(path)}

    def __enter__(self) -> "OutputLocks":
        if self._first:
            self.enter_context(self.delivering(self._first))
            self._holding = True
        return self

    @contextmanager
    def delivering(self, outputs: Collection[str]) -> Iterator[None]:
        folder, stop = self._session.context.settings.cache_path / "locks", self._session.stop
        # A few files serve all outputs. They are taken in one order, and never by a call that holds some already.
        names = sorted({digest(os.fsencode(path))[:3] for path in outputs}) if not self._holding else []
        with ExitStack() as held:
            for name in names:
                held.enter_context(FileLock(folder / f"output-{name}", stop=stop))
            yield

    def hold(self, outputs: Collection[str]) -> bool:
        """Keep other calls from these outputs while this one runs again. False if it cannot, or that would not help."""
        if not self._repeatable or (self._holding and self._first.issuperset(outputs)):
            return False
        self.close()
        self._holding, self._first = False, {*self._first, *outputs}
        _contended.update(outputs)
        self.__enter__()
        return True
