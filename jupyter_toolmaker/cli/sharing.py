"""The commands that move a tool out of the toolbox and into another."""

from .commands import Commands


def add_commands(commands: Commands) -> None:
    pass
