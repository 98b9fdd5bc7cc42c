"""Copying the kernel's variables to a make that runs in another process."""

import pickle
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ..core.spec.names import import_line


@dataclass(frozen=True)
class Variables:
    """The kernel's variables that a text mentions, as they are now."""

    imports: list[str]
    values: dict[str, tuple[str, bytes]]  # the name of each one's type, and its pickle if it has one

    @classmethod
    def mentioned(cls, text: str, namespace: Mapping[str, Any]) -> "Variables":
        found = cls([], {})
        for name in sorted(set(re.findall(r"[^\W\d]\w*", text)) & namespace.keys()):
            if line := import_line(name, namespace):
                found.imports.append(line)
                continue
            found.values[name] = type(namespace[name]).__name__, b""
            with suppress(Exception):  # pickling runs the value's own code, which may raise anything
                found.values[name] = type(namespace[name]).__name__, pickle.dumps(namespace[name])
        return found

    def namespace(self) -> dict[str, Any]:
        """Restore the variables. One that cannot be pickled becomes a placeholder, refused only if an example uses it."""
        namespace: dict[str, Any] = {}
        for line in self.imports:
            with suppress(ImportError):
                exec(line, namespace)  # an import that the user has already run in the kernel
        for name, (kind, content) in self.values.items():
            namespace[name] = type(kind, (), {"__module__": "__main__"})()
            with suppress(Exception):
                namespace[name] = pickle.loads(content)
        return namespace
