"""The makes that the panel shows. They are read from journals, so any kernel or terminal may be running them."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from ...core.events import Entry
from ...core.file_lock import FileLock
from ...core.journal import read_journal
from ...core.render.cells import story
from ...core.render.trajectory import Trajectory
from ...core.settings import Toolmaker
from ...errors import ToolboxError
from ...toolbox.store import Toolbox

_RECENT_SECONDS = 15 * 60  # how long a failed make stays in the panel


class _Follower:
    """Follows a journal, reading only the lines that were added since the last read."""

    def __init__(self, path: Path) -> None:
        self._path, self._offset, self.trajectory = path, 0, Trajectory()

    def catch_up(self) -> Trajectory:
        with self._path.open("rb") as file:
            file.seek(self._offset)
            for line in (line for line in file if line.endswith(b"\n")):
                self._offset += len(line)
                with suppress(msgspec.DecodeError):
                    self.trajectory.add(msgspec.json.decode(line, type=Entry))
        return self.trajectory


class Makes:
    def __init__(self, settings: Toolmaker) -> None:
        self._toolbox, self._locks = Toolbox(settings.home_path), settings.cache_path / "locks"
        self._followers: dict[Path, _Follower] = {}
        self._guard = threading.Lock()

    def _alive(self, journal: Path) -> bool:
        """True if the make is still running: it is its request's latest make, and the request's lock is held."""
        identity = journal.stem.partition("-")[0]
        if self._toolbox.unfinished(identity)[-1:] != [journal]:
            return False
        return any(FileLock(path).is_taken() for path in self._locks.glob(f"{identity}*"))

    def _trajectory(self, journal: Path) -> Trajectory:
        follower = self._followers.setdefault(journal, _Follower(journal))
        # The journal is read again, because the make may have ended between these two checks.
        if follower.catch_up().state == "running" and not self._alive(journal):
            dead = Trajectory.of(read_journal(journal))
            if not journal.exists():
                raise FileNotFoundError(journal)
            if dead.state == "running":
                dead.cut_off()
            return dead
        return follower.trajectory

    def recent(self) -> list[dict[str, str]]:
        """The makes that are running, or that failed recently and were not tried again, newest first."""
        last = {path.stem.partition("-")[0]: path for path in self._toolbox.unfinished()}
        rows, now, shown = [], time.time(), set()
        with self._guard:
            for journal in sorted(last.values(), key=lambda path: path.stem.partition("-")[2], reverse=True):
                with suppress(FileNotFoundError):  # it has just succeeded
                    if now - journal.stat().st_mtime > _RECENT_SECONDS and not self._alive(journal):
                        continue
                    shown.add(journal)
                    made = self._trajectory(journal)
                    if made.state == "running" or (made.state == "failed" and not self._made_since(made)):
                        doing = next((step.title for step in reversed(made.steps) if step.kind != "phase"), "")
                        rows.append({
                            "run": journal.stem, "name": made.name or made.source, "state": made.state,
                            "status": made.status(now), "doing": made.error.partition("\n")[0] or doing,
                        })  # fmt: skip
            self._followers = {path: follower for path, follower in self._followers.items() if path in shown}
        return rows

    def _made_since(self, failed: Trajectory) -> bool:
        pointer = self._toolbox.home / "names" / failed.name
        return failed.name.isidentifier() and pointer.is_file() and pointer.stat().st_mtime > failed.start

    def story(self, run: str) -> dict[str, Any]:
        """The steps of one make as cells for the panel, whether it is running, failed or finished."""
        with self._guard, suppress(FileNotFoundError):
            trajectory = self._trajectory(self._toolbox.home / "makes" / f"{run}.jsonl")
            if trajectory.state != "ok" or self._toolbox.has(trajectory.version):
                record = self._toolbox.read(trajectory.version) if trajectory.version else None
                return story(trajectory, record, time.time())
            return story(trajectory)
        began = int(run.partition("-")[2], 16) / 1e9
        for journal in self._toolbox.home.glob("versions/[!.]*/journal.jsonl"):
            if journal.stat().st_mtime >= began - 1:
                with journal.open("rb") as file:
                    if run.encode() in file.readline():
                        return story(Trajectory.of(read_journal(journal)), self._toolbox.read(journal.parent.name))
        raise ToolboxError(f"The toolbox at {self._toolbox.home} has no journal of this make. Run its cell again.")
