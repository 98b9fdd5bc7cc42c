"""Which cell defined which of the kernel's names, so that they can be marked as old when that cell fails."""

import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from IPython.core.interactiveshell import InteractiveShell


class Definitions:
    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._defined: dict[str, tuple[str, int, int]] = {}  # by name: the cell's id, the value's, and the run
        self._run = 0
        shell.events.register("pre_execute", self._next_run)

    def _next_run(self) -> None:
        self._run += 1

    def message(self) -> dict[str, Any]:
        """The request that the kernel is running, if this is a kernel."""
        kernel = getattr(self._shell, "kernel", None)
        return dict(kernel.get_parent("shell")) if kernel else {}

    @property
    def cell(self) -> str:
        """The running cell's id. Only some front ends send it."""
        return str(self.message().get("metadata", {}).get("cellId", ""))

    def define(self, values: Mapping[str, Any], cell: str) -> None:
        self._shell.push(dict(values))
        self._defined |= {name: (cell, id(value), self._run) for name, value in values.items()}

    @contextmanager
    def redefining(self, text: str) -> Iterator[None]:
        """Run a magic. If it fails, say that what an earlier run of its cell defined is still there, and is old."""
        cell, named = self.cell, re.findall(r"(?:\bdef +|--name[ =]+|--as[ =]+)(\w+)", text)
        try:
            yield
        except BaseException:
            from ..tool import Tool  # `%load_ext` must not wait for it

            for name, (origin, identity, run) in self._defined.items():
                value = self._shell.user_ns.get(name)
                if run != self._run and id(value) == identity and (name in named or (cell and origin == cell)):
                    print(f"`{name}` is still what an earlier run of this cell made.", file=sys.stderr)
                    if isinstance(value, Tool):
                        value._outdated[:] = [
                            "this is the version from before its cell was run again and failed. Mend that cell, or "
                            f"keep this version with `%usetool {name}`."
                        ]
            raise
