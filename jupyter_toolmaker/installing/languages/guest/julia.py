"""Julia, as a process of its own, since its threads do not survive a fork. It is started ahead of each call."""

import os
import select
import subprocess
from typing import Any, Dict, List, Sequence

import numpy as np

from .session import Session
from .values import Node, Values


class JuliaError(Exception):
    pass


class JuliaValues(Values):
    language = "Julia"

    def sequence(self, value: Any, where: str) -> Node:
        if isinstance(value, tuple):
            return self.listed(value, [len(value)], where).having("class", ["tuple"])
        return super().sequence(value, where)

    def mapping(self, value: Dict[Any, Any], where: str) -> Node:
        node = self.listed(list(value.values()), [len(value)], where)
        node.attributes["keys"] = self.listed(list(value), [len(value)], where + ".keys()")
        return node

    def large_integers(self, items: List[Any], shape: Sequence[int], where: str) -> Node:
        if not all(isinstance(item, (int, np.integer)) for item in items):
            return self.listed(items, shape, where)
        if all(abs(int(item)) < 2**63 for item in items):
            return Node("int64", shape, items)
        return Node("text", shape, list(map(str, items))).having("class", ["integer"])

    def with_missing(self, present: Any, missing: Any, shape: Sequence[int], where: str) -> Node:
        flat = np.zeros(len(missing), present.dtype)
        flat[~missing] = present
        return Node(flat.dtype.name, shape, flat, {"missing": Node("bool", shape, missing)})

    def sparse(self, value: Any, where: str) -> Node:
        return self.triplets(value, where)

    def frame(self, value: Any, where: str) -> Node:
        columns = [self.series(column, "{}[{!r}]".format(where, name)) for name, column in value.items()]
        return Node("list", [len(columns)], columns).having("names", list(map(str, value.columns)))

    def decode(self, node: Node) -> Any:
        value, classes = super().decode(node), node.texts("class")
        if "keys" in node.attributes:
            return dict(zip(self.decode(node.attributes["keys"]), value))
        if classes == ["frame"]:
            import pandas as pd

            return pd.DataFrame(value)
        return tuple(value) if classes == ["tuple"] else int(value) if classes == ["integer"] else value


class Bridge(Session):
    values, error = JuliaValues, JuliaError

    def __init__(self, script: str, target: Dict[str, Any]) -> None:
        super().__init__(script, target)
        (requests, self._requests), (self._answers, answers) = os.pipe(), os.pipe()
        words = [str(requests), str(answers), self.root, *(target[key] for key in ("file", "package", "name"))]
        # Its output is passed on during a call: whatever runs ahead of one has nowhere to print.
        self._process = subprocess.Popen(
            ["julia", "--startup-file=no", "--color=no", "-e", script, *words],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, pass_fds=(requests, answers),
        )  # fmt: skip
        os.close(requests)
        os.close(answers)

    def run(self, path: str) -> None:
        assert self._process.stdout
        printed = self._process.stdout.fileno()
        if self._process.poll() is None:
            os.write(self._requests, os.fsencode(path) + b"\n")
        while True:
            ready = select.select([printed, self._answers], [], [])[0]
            output = os.read(printed, 2**16) if printed in ready else b""
            if not output:
                os.read(self._answers, 1)
                return
            os.write(1, output)

    def explained(self, message: str) -> str:
        absent = os.environ.get("TOOLMAKER_JULIA_ABSENT")
        if absent and ("UndefVarError" in message or "Absent." in message):
            return (
                "{}. It may be from {}, which could not be installed. Make the tool again with --rebuild where Julia's "
                "registry can be reached, or give --env JULIA_PKG_SERVER for a mirror."
            ).format(message.partition("\n")[0], absent)
        return super().explained(message)

    def call(self, args: Sequence[Any], kwargs: Dict[str, Any]) -> Any:
        values = self.values()
        given, named = list(args), dict(kwargs)
        for name in self.target["positional"][len(given) :]:
            if name in named and name != self.target["positional"][len(given)]:
                raise TypeError("Julia takes `{}` by position, so give those before it too.".format(name))
            given += [named.pop(name)] if name in named else []
        result, *changed = self.called(**self.arguments(values, given, named)).items
        for number, (value, now) in enumerate(zip([*given, *named.values()], changed), 1):
            if now.kind == "null":
                continue
            new = values.decode(now)
            if isinstance(value, dict):
                value.clear()
                value.update(new)
            elif isinstance(value, list) or (
                isinstance(value, np.ndarray) and (value.dtype.name, value.shape) == (now.kind, now.shape)
            ):
                value[:] = new.tolist() if isinstance(value, list) and isinstance(new, np.ndarray) else new
            else:
                raise TypeError("The function changed argument {} in a way that cannot come back.".format(number))
        return values.decode(result)
