"""Internal. The `jupyter-toolmaker` command. Progress goes to stderr and results to stdout."""

import io
import signal
import sys
from collections.abc import Sequence
from importlib.metadata import version

from ..core.flags import Parser
from ..core.settings import settings_here
from ..core.texts import printable
from ..errors import ToolmakerError
from ..toolbox.store import writable
from . import maintenance_commands, mcp_command, sharing_commands, solve_command, tool_commands
from .registry import Commands


def _parser() -> Parser:
    parser = Parser(prog="jupyter-toolmaker", description="Turn a repository into a checked, sandboxed function.")
    parser.add_argument("--version", action="version", version=version("jupyter-toolmaker"))
    commands = Commands(parser)
    for module in (tool_commands, sharing_commands, mcp_command, solve_command, maintenance_commands):
        module.add_commands(commands)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    # A scheduler's SIGTERM gets the same tidy end as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a cluster's locale is often plain ASCII
    try:
        given = _parser().parse_args(argv)
        with writable(settings_here()):
            return int(given.command(given))
    except ToolmakerError as error:
        print(f"error: {printable(str(error))}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Interrupted. Run the same command again to resume.", file=sys.stderr)
        return 130
