"""The command that answers a question."""

import argparse
import sys
from pathlib import Path

import msgspec

from ..core.flags import add_solve_flags, options_from
from ..core.render.text import offer_text
from ..core.texts import printable
from ..display.consent import ask_the_user
from ..display.live import ShowProgress
from ..sandbox.guest.json_values import jsonable
from .registry import Commands, print_json


def _solve(given: argparse.Namespace) -> int:
    from ..solving.solve import solve_question  # slow to import

    solution = solve_question(" ".join(given.question), options_from(given), {}, ShowProgress(), ask_the_user)
    if given.json:
        print_json(jsonable(vars(solution) | {"usage": msgspec.structs.asdict(solution.usage)}))
    else:
        print(f"\n{offer_text(solution.offer)}", file=sys.stderr)
        print(printable(solution.text))
    if given.code:
        given.code.write_text(f"{solution.code}\n", encoding="utf-8")
    return 0


def add_commands(commands: Commands) -> None:
    sub = commands.add(_solve, "answer a question, making the tools that it needs")
    sub.add_argument("question", nargs="+", metavar="QUESTION", help="plain words, which may name files")
    sub.add_argument("--json", action="store_true", help="the answer as data, with its code, tools and cost")
    sub.add_argument(
        "--code", type=Path, metavar="FILE.py", help="save the code that computes the answer with no AI model"
    )
    add_solve_flags(sub)
