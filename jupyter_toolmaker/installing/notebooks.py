"""The code cells of a repository's notebook, with the outputs that its authors stored."""

import json
from dataclasses import dataclass
from typing import Any

_LONGEST_OUTPUT = 100_000


@dataclass(frozen=True)
class StoredCell:
    number: int  # from 1, among all cells
    code: str
    count: int | None  # its place in the order in which the cells were run
    printed: str  # its standard output, and then its value
    raised: bool


def _text(output: dict[str, Any]) -> str:
    if output["output_type"] == "stream":
        return "".join(output["text"]) if output.get("name", output.get("stream")) == "stdout" else ""
    if output["output_type"] not in ("execute_result", "pyout"):
        return ""
    return "".join(output.get("data", {}).get("text/plain") or output.get("text", "")) + "\n"


def stored_cells(text: str) -> list[StoredCell]:
    """From format 3 or 4. A file that is not a notebook has none."""
    try:
        notebook = json.loads(text)
        cells = notebook.get("cells") or [cell for sheet in notebook["worksheets"] for cell in sheet["cells"]]
        return [
            StoredCell(
                number,
                "".join(cell.get("source") or cell.get("input") or ""),
                int(count) if (count := cell.get("execution_count") or cell.get("prompt_number")) else None,
                "".join(map(_text, cell.get("outputs", ())))[:_LONGEST_OUTPUT],
                any(output["output_type"] in ("error", "pyerr") for output in cell.get("outputs", ())),
            )
            for number, cell in enumerate(cells, 1)
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []
