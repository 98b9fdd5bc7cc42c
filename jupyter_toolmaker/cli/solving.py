"""The command that answers a question."""

from .commands import Commands


def add_commands(commands: Commands) -> None:
    pass
