"""Asking the user a question that takes yes or no."""

import sys
import threading

from ..core.shell import current_shell, in_kernel
from ..core.texts import printable


def _answer(question: str) -> str | None:
    """Ask, and return what the user typed. None if nobody can answer: under papermill, in a pipe, or in a thread."""
    if threading.current_thread() is not threading.main_thread():
        return None
    if in_kernel():
        return input(question) if current_shell().kernel.get_parent("shell")["content"].get("allow_stdin") else None
    if not all(stream and stream.isatty() for stream in (sys.stdin, sys.stderr)):
        return None
    print(question, end="", file=sys.stderr, flush=True)  # stdout is for results
    return sys.stdin.readline()


def ask_the_user(question: str) -> bool | None:
    """True for yes, False for any other answer, and None if nobody is there to ask."""
    answer = _answer(f"{printable(question)} [y/N] ")
    return None if answer is None else answer.strip().lower() in ("y", "yes")
