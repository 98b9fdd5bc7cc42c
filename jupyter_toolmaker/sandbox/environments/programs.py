"""The programs that this package itself needs, such as uv and bubblewrap."""

from pathlib import Path

from ...core.settings import Toolmaker
from ..protocol import Target


def program(settings: Toolmaker, target: Target, spec: str, *others: str) -> Path:
    """The folder in which a program, and any `others`, are installed for `target`, from conda-forge on first use."""
    name = "-".join(spec.partition(",")[0].replace(">=", "").split())
    home = settings.cache_path / "programs" / f"{name}-{target.platform}"
    if not home.is_dir():
        from .conda import install_program

        install_program(settings, target, spec, home, *others)
    return home
