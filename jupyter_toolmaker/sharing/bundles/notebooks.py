"""Reading the tool that an exported notebook holds, without running any of its cells."""

import ast
import base64
import json
from pathlib import Path
from typing import Any

import msgspec
import yaml

from ...core.record import Record
from ...core.spec.documents import load_yaml
from ...core.spec.names import statements
from ...toolbox.store import decode_record
from .archive import BundleError

FORMAT = 1
_MAX_BYTES = 400 * 2**20  # four times what an export holds, since running it adds outputs


class _Cell(msgspec.Struct):
    cell_type: str
    source: str | list[str]


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def require_format(number: int) -> None:
    if number > FORMAT:
        raise BundleError("This notebook was written by a newer jupyter-toolmaker. Upgrade it to use the notebook.")


def read_notebook(code: str, lock: str, recorded: str, attached: str) -> tuple[Record, Any, bytes]:
    try:
        record = decode_record({**load_yaml(lock), "code": code}, "The notebook's lock")
        results = msgspec.convert(json.loads(recorded), list[Any] | None)
        return record, results, base64.b64decode(attached)
    except (yaml.YAMLError, ValueError, TypeError, msgspec.ValidationError) as error:
        raise BundleError(f"The cells that hold the tool are damaged ({error}). Get the notebook again.") from None


def is_notebook(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() == ".ipynb" or file.read(1) == b"{"


def _statements(path: Path) -> list[ast.stmt]:
    if path.stat().st_size > _MAX_BYTES:
        raise BundleError(f"{path.name} is over {_MAX_BYTES // 2**20} MB. Clear its outputs, and import it again.")
    try:
        cells = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Notebook).cells
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BundleError(f"{path.name} is not a whole notebook ({error}). Get it again.") from None
    return [statement for cell in cells if cell.cell_type == "code" for statement in statements("".join(cell.source))]


def tool_in(path: Path) -> tuple[Record, Any, bytes]:
    """What `read_notebook` gives for the four texts that the notebook passes to `rebuild`."""
    texts = {}
    for statement in _statements(path):
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant(str(text))):
                texts[name] = text
            case ast.Assign(
                value=ast.Call(
                    args=[_, _, _, _] as held, keywords=[*_, ast.keyword("format", ast.Constant(int(number)))]
                )
            ):
                require_format(number)
                if set(names := [ast.unparse(argument) for argument in held]) <= texts.keys():
                    return read_notebook(*(texts[name] for name in names))
    raise BundleError(
        f"{path.name} holds no exported tool. Give a notebook or a bundle that `export` wrote. "
        "A notebook with %%maketool cells makes its tools when it is run."
    )
