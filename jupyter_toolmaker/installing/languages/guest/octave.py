"""Octave, loaded into this process as a library. Each call is a fork of the process, so it is warm and starts clean."""

import ctypes
import glob
import os
import re
import tempfile
from typing import Any, Dict, List, Sequence

from .session import Session
from .values import Node, Values

# Octave publishes no size for its interpreter object, which takes a few kilobytes.
_INTERPRETER_BYTES = 2**20


class OctaveError(Exception):
    pass


class OctaveValues(Values):
    language = "Octave"

    def numbers(self, flat: Any, shape: Sequence[int], where: str) -> Node:
        # MATLAB rounds every result that involves an integer, so Python's usual integers are doubles, as literals are.
        if flat.dtype.name in ("int64", "float16"):
            return self.doubles(flat, shape, where)
        return Node(flat.dtype.name, shape, flat)

    def text(self, items: List[Any], shape: Sequence[int], where: str) -> Node:
        return self.listed(items, shape, where) if shape else Node("text", shape, items)

    def sparse(self, value: Any, where: str) -> Node:
        if value.dtype.kind in "iu":  # MATLAB has no sparse integers
            self.doubles(value.data, value.data.shape, where)
            value = value.astype("float64")
        return self.triplets(value, where)

    def sequence(self, value: Any, where: str) -> Node:
        node = super().sequence(value, where)
        alike = value and all(isinstance(item, dict) and item.keys() == value[0].keys() for item in value)
        return node.having("class", ["struct"]) if alike and isinstance(value, list) else node


def written(folder: str, functions: Dict[str, str]) -> str:
    os.mkdir(folder)
    for name, text in functions.items():
        with open(os.path.join(folder, name + ".m"), "w") as file:
            file.write(text)
    return folder if functions else ""


class Bridge(Session):
    values, error = OctaveValues, OctaveError

    def __init__(self, script: str, target: Dict[str, Any]) -> None:
        super().__init__(script, target)
        folder = os.path.join(os.environ["CONDA_PREFIX"], "lib", "octave", "*", "liboct")
        found = sorted(path for name in ("interp", "mex") for path in glob.glob(folder + name + ".[sd][oy]*"))
        libraries = [ctypes.CDLL(path, ctypes.RTLD_GLOBAL) for path in found]
        self._evaluate, self._interpreter = libraries[-1].mexEvalString, ctypes.create_string_buffer(_INTERPRETER_BYTES)
        # The C++ names of `octave::interpreter(nullptr)` and `execute()`, by which a program embeds Octave.
        libraries[0]._ZN6octave11interpreterC1EPNS_11applicationE(self._interpreter, None)
        if libraries[0]._ZN6octave11interpreter7executeEv(self._interpreter) or self._evaluate(script.encode()):
            raise OctaveError("Octave did not start.")
        self._script, self._seeded = script.encode(), 0
        folders = [os.path.join(self.root, folder) for folder in target["folders"]]
        self.ask("load", folders=os.pathsep.join(folders), name=target["name"])

    def run(self, path: str) -> None:
        name = "char({})".format(list(os.fsencode(path))).encode()
        self._evaluate(b"__answer__ = __serve__(" + name + b");")
        self._evaluate(self._script)  # the code may have cleared every function
        self._evaluate(b"__reply__(" + name + b", __answer__{:}); clear __answer__")

    def call(self, args: Sequence[Any], kwargs: Dict[str, Any]) -> Any:
        target, values, given, named = self.target, self.values(), list(args), dict(kwargs)
        count = named.pop("nargout", target["outputs"])
        for name in target["positional"][len(given) :]:
            if name not in named:
                if named and not target["script"]:
                    raise TypeError(
                        "MATLAB takes arguments by position, so `{}` needs `{}` too.".format(min(named), name)
                    )
                break
            given.append(named.pop(name))
        if not target["script"]:  # the rest are name-value pairs
            given, named = given + [item for pair in named.items() for item in pair], {}
        fresh, self._seeded = self._seeded != os.getpid(), os.getpid()
        fields = dict(self.arguments(values, given, named), name=target["name"], script=target["script"])
        # Stand-ins are files, since a script that clears all would remove any other function.
        with tempfile.TemporaryDirectory() as top:
            for kind in ("replaced", "added"):
                fields[kind] = written(os.path.join(top, kind), target[kind])
            answer = self.called(count=count, fresh=fresh, **fields)
        outputs = values.decode(answer)
        return outputs if target["script"] else tuple(outputs) if count > 1 else outputs[0] if count else None

    def explained(self, message: str) -> str:
        forge = re.search(r"belongs to the (\w+) package|package (\S+) is not installed", " ".join(message.split()))
        if forge:
            return (
                "{}: it needs the Octave Forge package `{}`, which conda-forge lacks. Install its archive with --run "
                "'octave --eval \"pkg install -global URL\"', and it is loaded for each call."
            ).format(message.partition("\n")[0], forge.group(1) or forge.group(2))
        lacking = re.search(r"The .(\w+). function is not yet implemented", message)
        if lacking:
            return (
                "The code calls MATLAB's `{}`, which Octave lacks. In a copy of the source, add a file {}.m that does "
                "its work, or wrap a function that does without it.{}"
            ).format(lacking.group(1), lacking.group(1), "".join(re.findall(r"\n  in .*", message)))
        return super().explained(message)
