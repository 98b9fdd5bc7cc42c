"""The user's say-so, before a source that she did not name is installed."""

import sys
import threading

from ..errors import MakeError
from ..notebooks.live import current_shell, in_kernel
from ..texts import printable


class NoConsent(MakeError):
    """Nobody can be asked, and `--yes` was not given."""


def _answer(question: str) -> str | None:
    """None where nobody can answer: under papermill, behind a pipe, or in a server's thread."""
    if threading.current_thread() is not threading.main_thread():
        return None
    if in_kernel():
        return input(question) if current_shell().kernel.get_parent("shell")["content"].get("allow_stdin") else None
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        return None
    print(question, end="", file=sys.stderr, flush=True)  # stdout is for results
    return sys.stdin.readline()


def agrees_to(source: str) -> bool:
    answer = _answer(f"Install {printable(source)} in a sandbox? [y/N] ")
    if answer is None:
        raise NoConsent(
            f"The search chose {source}, which you did not name, and nobody is there to ask. "
            "Add --yes to consent in advance, or name that source yourself. The model's replies so far are kept."
        )
    return answer.strip().lower() in ("y", "yes")
