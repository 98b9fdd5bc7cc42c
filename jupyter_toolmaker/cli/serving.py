"""The command that serves the toolbox over MCP."""

from .commands import Commands


def add_commands(commands: Commands) -> None:
    pass
