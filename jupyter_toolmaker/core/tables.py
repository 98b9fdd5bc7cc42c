"""Reading a CSV or TSV file that is given where a tool takes a DataFrame."""

from pathlib import Path
from typing import Any


def read_table(path: Path) -> Any:
    import pandas  # slow to import

    return pandas.read_csv(path, sep="\t" if ".tsv" in path.name.lower() else ",")
