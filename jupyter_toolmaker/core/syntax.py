"""Parsing Python from any thread.

Before 3.11.8 and 3.12.2, CPython raises SystemError if two threads build a syntax tree at once (its issue 106905). A
live display parses each attempt while the make does, so all of this package parses here.
"""

import ast
import threading
from typing import Any

_one_at_a_time = threading.RLock()


def parse(code: str, feature_version: tuple[int, int] | None = None) -> ast.Module:
    with _one_at_a_time:
        return ast.parse(code, feature_version=feature_version)


def parse_expression(code: str) -> ast.expr:
    with _one_at_a_time:
        return ast.parse(code, mode="eval").body


def literal(source: str | ast.expr) -> Any:
    with _one_at_a_time:
        return ast.literal_eval(source)
