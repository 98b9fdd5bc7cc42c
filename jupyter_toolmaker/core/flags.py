"""The options of a make and of a solve as flags, for the magic and the command alike."""

import argparse
import re
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from ..errors import SpecError
from .options import Options, parse_options
from .spelling import did_you_mean


class Parser(argparse.ArgumentParser):
    _typed: Sequence[str] = ()

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        self._typed = sys.argv[1:] if args is None else args
        return super().parse_known_args(args, namespace)

    def _guess(self, message: str) -> str:
        if choice := re.search(r"invalid choice: '(.*)' \(choose from (.*)\)", message):
            return did_you_mean(choice[1], re.findall(r"[\w-]+", choice[2]))
        # A misspelt flag may show as another fault, such as an argument that is then missing.
        words = [*message.partition("unrecognized arguments: ")[2].split(), *self._typed]
        typed = (word.partition("=")[0] for word in words if re.match("[-\u2013\u2014]+[A-Za-z]", word))
        known = self._option_string_actions
        return next(filter(None, (did_you_mean(flag, known) for flag in typed if flag not in known)), "")

    def error(self, message: str) -> NoReturn:
        said = f"{message[0].upper()}{message[1:]}.{self._guess(message)}"
        raise SpecError(f"{said} `{self.prog} --help` lists what it takes.")


class CommandParser(Parser):
    """A subcommand's parser. argparse would leave unknown words to its parent, which does not know its flags."""

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        given, rest = super().parse_known_args(args, namespace)
        if rest:
            self.error(f"unrecognized arguments: {' '.join(rest)}")
        return given, rest


def add_make_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--wrap",
        metavar="X",
        help="make the tool from a function or class (pkg.module.name), a module (pkg.*), a command, or pkg::fn in R",
    )
    add("--name", metavar="N", help="the tool's name, if not the function's")
    add("--paper", metavar="PDF_OR_URL", help="the paper, as context for the AI model")
    add("--hint", metavar="TEXT", help="advice for the AI model, which goes on from its last code")
    add("--rebuild", action="store_true", help="resolve the source again and make a new version")
    add("--suggest", action="store_true", help="make nothing, and list the tools that the source could give")
    add("--keep-state", action="store_true", help="keep the tool's globals between calls, so a model is loaded once")
    _add_grants(parser)
    _add_recipe(parser)


def add_module_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--name", metavar="N", help="its name in the toolbox, if not the module's")
    add("--rebuild", action="store_true", help="resolve the source again and make a new version")
    _add_grants(parser)
    _add_recipe(parser)


def add_solve_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--hint", metavar="TEXT", help="advice for the AI model")
    parser.add_argument("--rebuild", action="store_true", help="ask the AI model again, though the question was solved")
    _add_grants(parser)


def _add_grants(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--gpu", action="store_true", help="install for a GPU, and pass it to calls")
    add("--network", action="store_true", help="let calls and examples use the network")
    add("--private", action="store_true", help="keep the values in your data from the AI model")
    add("--stand-in", action="append", metavar="NAME=OTHER", help="with --private: your own made-up variable or file")
    add("--env", action="append", metavar="NAME", help="grant one of your environment variables")
    add("--max-cost", type=float, metavar="USD", help="the most that the AI model may cost")
    add("--yes", action="store_true", help="consent in advance to installing a source that the search finds")
    add("--sandbox", metavar="NAME", help="bubblewrap, docker, apptainer, landlock or none")


def _add_recipe(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("additions to the recipe").add_argument
    add("--python", metavar="VERSION", help="the tool's Python")
    add("--date", metavar="DAY", help="use packages as they were on YYYY-MM-DD, or today")
    add("--with", dest="with_", action="append", metavar="REQUIREMENT", help="a Python package or pin")
    add("--conda", action="append", metavar="PACKAGE", help="a conda-forge package")
    add("--apt", action="append", metavar="PACKAGE", help="a Debian package; the tool then needs Docker")
    add("--prepare", action="append", metavar="COMMAND", help="a command to run before anything is installed")
    add("--run", action="append", metavar="COMMAND", help="a command to run after the install")
    add("--asset", action="append", metavar="WHERE", help="weights or data: a URL, hf:OWNER/NAME, or a path")


def options_from(arguments: argparse.Namespace) -> Options:
    return parse_options({name: getattr(arguments, name, None) for name in Options.__struct_fields__})
