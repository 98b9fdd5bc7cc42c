"""What the command modules share: registering a command, and printing JSON."""

import argparse
import json
from collections.abc import Callable

from ..core.flags import CommandParser


class Commands:
    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._parsers = parser.add_subparsers(required=True, metavar="COMMAND", parser_class=CommandParser)

    def add(self, run: Callable[[argparse.Namespace], int], text: str, named: bool = False) -> argparse.ArgumentParser:
        """Register the function `_x` as the command `x`. With `named`, the command takes a tool's name."""
        sub = self._parsers.add_parser(run.__name__[1:], help=text, description=text, allow_abbrev=False)
        sub.set_defaults(command=run)
        if named:
            sub.add_argument("name", metavar="NAME[@VERSION]")
        return sub


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1))
