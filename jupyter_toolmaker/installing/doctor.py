"""What works on this machine, and the remedy for what does not."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ..core.files import can_write_in, nearest_existing
from ..core.network import index_url, without_credentials
from ..core.render.checks import computer
from ..core.settings import Toolmaker
from ..errors import ToolmakerError
from ..models.setting_up import lines_to_paste
from ..models.trial import try_model
from ..sandbox.selection import AUTOMATIC, start_backend
from ..sources.index import releases

_NO_MODEL = f"None is set. Your own functions and --wrap work without one.\n{lines_to_paste()}"


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    needed: bool = True  # no tool can be made without it, or the user has asked for it


def _folder(path: Path, variable: str) -> str:
    if not can_write_in(nearest := nearest_existing(path)):
        raise ToolmakerError(f"{path} cannot be written. Set {variable} to a folder of your own.")
    return f"{path} ({shutil.disk_usage(nearest).free / 2**30:,.0f} GB free)"


def _git() -> str:
    if not (found := shutil.which("git")):
        raise ToolmakerError("Not installed, so only folders, archives and pypi: sources work.")
    return found


def _sandbox(name: str, settings: Toolmaker) -> str:
    caveat = "; it protects less than the others (see docs/security.md)" if name == "landlock" else ""
    return f"works, and runs tools for {computer(start_backend(name, settings)[1].platform)}{caveat}"


def _index() -> str:
    index = without_credentials(index_url())
    if not releases("pip"):
        raise ToolmakerError(f"{index} does not list pip. Check PIP_INDEX_URL.")
    return index


def _check(name: str, probe: Callable[[], str], needed: bool = True) -> Finding:
    try:
        return Finding(name, True, probe(), needed)
    except ToolmakerError as error:
        return Finding(name, False, str(error), needed)


def _model(settings: Toolmaker, ask: bool) -> Finding:
    if not settings.model:
        return Finding("AI model", False, _NO_MODEL, needed=False)
    return _check("AI model", lambda: try_model(settings, ask))


def examine(settings: Toolmaker, ask_model: bool = True) -> list[Finding]:
    """`ask_model` costs a little money, so it is off where the user has not asked for a check."""
    chosen = settings.sandbox.strip().lower()
    names = dict.fromkeys(filter(None, (chosen, *AUTOMATIC)))
    sandboxes = [_check(name, partial(_sandbox, name, settings), needed=False) for name in names]
    used = next((finding.name for finding in sandboxes if finding.ok and chosen in ("", finding.name)), None)
    spare = f"Not needed, since {used} works. " if used else ""
    return [
        _check("toolbox", lambda: _folder(settings.home_path, "TOOLMAKER_HOME")),
        _check("cache", lambda: _folder(settings.cache_path, "TOOLMAKER_CACHE")),
        *(finding if finding.ok else replace(finding, detail=spare + finding.detail) for finding in sandboxes),
        Finding("sandbox", bool(used), f"makes will use {used}" if used else "None starts. Follow a remedy above."),
        _check("package index", _index),
        _check("git", _git, needed=False),
        _model(settings, ask_model),
    ]
