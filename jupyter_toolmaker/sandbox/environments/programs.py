"""The programs that this package itself needs, such as uv and bubblewrap."""

from pathlib import Path

from ...core.settings import Toolmaker
from ..protocol import Target


def program(settings: Toolmaker, target: Target, spec: str) -> Path:
    """The prefix of a program of our own for `target`, fetched from conda-forge once."""
    name = "-".join(spec.partition(",")[0].replace(">=", "").split())
    home = settings.cache_path / "programs" / f"{name}-{target.platform}"
    if not home.is_dir():
        from .conda import install_program

        install_program(settings, target, spec, home)
    return home
