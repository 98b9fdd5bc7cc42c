"""Text and values as Python source. What a model or a stranger wrote stays data in every file that we write."""

import json
from contextlib import suppress
from typing import Any

from ...core import syntax
from ...core.record import Record
from ...errors import ToolboxError


def text_literal(text: str) -> str:
    """As it was written wherever quotes allow that, and otherwise a line at a time."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        for quote in ("'''", '"""'):
            if quote not in text + quote[:2] and not text.endswith(("\\", quote[0])):
                return f"r{quote}{text}{quote}"
    return "\n".join(["(", *(f"    {line!a}" for line in text.splitlines(keepends=True) or [""]), ")"])


def value_literal(value: Any) -> str | None:
    """None for a value that has no literal, such as NaN."""
    with suppress(ValueError, SyntaxError):
        if syntax.literal(text := repr(value)) == value:
            return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else text
    return None


def check_names(record: Record) -> None:
    """Names are the one thing that is written as code."""
    for name in (record.name, record.spec.name, *(parameter.name for parameter in record.spec.parameters)):
        if not name.isidentifier():
            raise ToolboxError(f"The tool has {name[:80]!r} for a name, which is none in Python. Make it again.")
