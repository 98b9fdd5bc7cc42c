"""What the bridges share: one request and its answer, and the errors that come back."""

import ctypes
import json
import os
import re
import tempfile
from typing import Any, Dict, Sequence

from .values import Node, Values, read, read_texts, write


class Session:
    """An interpreter that has loaded the authors' code. Making one is the tool's opening, which calls share."""

    values = Values
    error: Any = RuntimeError
    fingerprint: Any = ""  # differs between two openings if loading depends on the time or on chance

    def __init__(self, script: str, target: Dict[str, Any]) -> None:
        """`script` is the bridge's other half. `target` says what is called: see `bridges.py`."""
        self.target, self.root = target, os.environ["TOOLMAKER_REPO"]

    def run(self, path: str) -> None:
        """Have the interpreter read a request from this file, and put there "value" or "error", and a node."""
        raise NotImplementedError

    def ask(self, action: str, **fields: Any) -> Node:
        fields = dict(fields, action=action, folder=os.getcwd())
        nodes = [value if isinstance(value, Node) else self.values().encode(value, "") for value in fields.values()]
        with tempfile.NamedTemporaryFile(prefix=".request") as file:
            write(file, Node("list", [len(nodes)], nodes).having("names", list(fields)))
            file.flush()
            self.run(file.name)
            ctypes.CDLL(None).fflush(None)
            with open(file.name, "rb") as answered:
                outcome = read_texts(answered, 1)[0]
                node = read(answered) if outcome in ("value", "error") else None
        if not node:
            raise self.error("{} stopped without an answer.".format(self.values.language))
        if outcome == "error":
            raise self.error(self.explained(node.items[0].strip()))
        return node

    def explained(self, message: str) -> str:
        # A repair rule knows Python's wording for this, and has such code run in the repository's folder.
        for name in re.findall(r"""['"‘]([^'"‘’\n]+)['"’]""", message):
            if not os.path.lexists(name) and os.path.isfile(os.path.join(self.root, name)):
                return "{}\nNo such file or directory: '{}'".format(message, name)
        return message

    def arguments(self, values: Values, args: Sequence[Any], kwargs: Dict[str, Any]) -> Dict[str, Node]:
        """The arguments, under the names that they have in the other language."""
        names = self.target["positional"] + ["args[{}]".format(n) for n in range(len(args))]
        named = [values.encode(value, name) for name, value in kwargs.items()]
        spelled = [self.target["spellings"].get(name, name) for name in kwargs]
        return {
            "args": Node("list", [len(args)], [values.encode(value, name) for name, value in zip(names, args)]),
            "kwargs": Node("list", [len(named)], named).having("names", spelled),
        }

    def call(self, args: Sequence[Any], kwargs: Dict[str, Any]) -> Any:
        values = self.values()
        return values.decode(self.called(**self.arguments(values, args, kwargs)))

    def called(self, **fields: Any) -> Node:
        answer = self.ask("call", **fields)
        # While a tool is checked, this tells that the repository ran: Python's tracing sees no other language.
        if "TOOLMAKER_TRACE" in os.environ and self.target["trace"]:
            with open(os.environ["TOOLMAKER_TRACE"], "a") as trace:
                trace.write(json.dumps(self.target["trace"]) + "\n")
        return answer

    def description(self) -> Any:
        return self.values().decode(self.ask("describe"))
