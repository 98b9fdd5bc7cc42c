"""Writing text and values as Python literals, so that what a model or someone else wrote is never run as code."""

import json
from contextlib import suppress
from typing import Any

from ...core import syntax
from ...core.record import Record
from ...errors import ToolboxError


def text_literal(text: str) -> str:
    """A literal for the text: in triple quotes where possible, and otherwise one escaped string for each line."""
    if text.replace("\n", "").replace("\t", "").isprintable():
        for quote in ("'''", '"""'):
            if quote not in text + quote[:2] and not text.endswith(("\\", quote[0])):
                return f"r{quote}{text}{quote}"
    return "\n".join(["(", *(f"    {line!a}" for line in text.splitlines(keepends=True) or [""]), ")"])


def value_literal(value: Any) -> str | None:
    """A literal for the value, or None if it has none, as with NaN."""
    with suppress(ValueError, SyntaxError):
        if syntax.literal(text := repr(value)) == value:
            return json.dumps(value, ensure_ascii=False) if isinstance(value, str) and value.isprintable() else text
    return None


def check_names(record: Record) -> None:
    """Check that the tool's names are identifiers, since they alone are written into an export as code."""
    for name in (record.name, record.spec.name, *(parameter.name for parameter in record.spec.parameters)):
        if not name.isidentifier():
            raise ToolboxError(f"The tool has {name[:80]!r} for a name, which is none in Python. Make it again.")
