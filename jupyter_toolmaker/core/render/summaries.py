"""Describing a value in a few lines."""

from typing import Any

from ..texts import shortened


def summary(value: Any, limit: int = 2000) -> str:
    if type(value).__name__ == "State" and isinstance(value, dict):
        held = "".join(f"\n  {name}: {summary(item, 200)}" for name, item in value.items() if name != "class")
        text = f"A {value.get('class')}. To use its methods, make this call in a notebook.{held}"
    elif type(value).__name__ == "DataFrame":
        columns = ", ".join(f"{name!r}: {kind}" for name, kind in list(value.dtypes.items())[:60])
        text = f"DataFrame of {len(value)} rows, {{{columns}}}\n{value.head().to_string(max_cols=20)}"
    elif type(value).__name__ == "ndarray":
        text = f"array of shape {value.shape}, {value.dtype}\n{value!r}"
    else:
        text = repr(value)
    return text if len(text) <= limit else f"{shortened(text, limit)} ({len(text):,} characters)"
