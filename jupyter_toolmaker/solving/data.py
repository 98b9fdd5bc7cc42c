"""The variables and files that a question names. Nothing else of the user's enters a solve."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..calling.mount_paths import NamedFiles
from ..errors import SpecError
from ..making.agent.drafting import variables_named_in
from ..making.agent.previews import inputs_of
from ..making.evidence.cases import Cases
from ..making.evidence.stand_ins import stand_in_cases
from ..sandbox.guest import codec
from ..sandbox.session import MAX_GRANTS

_SIGNS_OF_CODE = ("*.py", "*/*.py", "*.ipynb", "*.[rR]", "pyproject.toml", "DESCRIPTION", "Makefile")
_NO_DATA = ("In", "Out", "answer")  # IPython's own, and what an earlier solve's cell set
_QUOTED = re.compile(r"""`([^`\n]+)`|"([^"\n]+)"|(?<!\w)'([^'\n]+)'|“([^”\n]+)”""")


@dataclass(frozen=True)
class Data:
    cases: Cases  # its variables and mounts, in the form that previews and stand-ins take
    files: dict[str, str]  # each file as the user wrote it, and its path under /mount
    left_out: tuple[str, ...] = ()  # the variables that it mentions without the backquotes which they need

    @property
    def advice(self) -> str:
        """How to pass what was left out, or ""."""
        names = ", ".join(f"`{name}`" for name in self.left_out)
        return names and f"Your {names} was not given to the analysis. If you mean it, name it in backquotes."

    def made_up(self, given: Mapping[str, Any], folder: Path) -> "Data":
        return Data(stand_in_cases(self.cases, given, folder), self.files, self.left_out)

    def in_users_terms(self, text: str, inputs: str) -> str:
        for name, inside in sorted(self.files.items(), key=lambda pair: -len(pair[1])):
            text = text.replace(inputs + inside.removeprefix("/mount/input"), name)
        return text

    def previews(self) -> list[str]:
        return [self.in_users_terms(text, "$TOOLMAKER_INPUT") for text in inputs_of(self.cases)]

    def code_folders(self) -> list[str]:
        """The named folders that hold code. Only they may be a source: a build has the network, so data must stay out."""
        return [name for name in self.files if any(any(Path(name).expanduser().glob(sign)) for sign in _SIGNS_OF_CODE)]

    def schema(self) -> object:
        """The types and columns on which code written for these variables depends."""
        variables = self.cases.variables.items()
        return [(n, type(v).__name__, list(map(str, getattr(v, "columns", ())))) for n, v in variables]


def possible_paths(question: str) -> list[str]:
    """A word counts only if it is quoted or has a dot or a slash."""
    quoted = ["".join(groups) for groups in _QUOTED.findall(question)]
    words = (word.rstrip(".:!?") for word in re.split(r"""[\s,;()\[\]`"'“”]+""", question))
    names = dict.fromkeys([*quoted, *(word for word in words if re.search(r"\w\.\w|/", word))])
    return [name for name in names if re.search(r"\w", name)]


def paths_in(question: str) -> list[str]:
    """The existing paths in a question."""
    found = [name.rstrip("/") for name in possible_paths(question) if os.path.exists(os.path.expanduser(name))]
    return [name for name in found if not Path.home().is_relative_to(Path(name).expanduser().resolve())]


def named_data(question: str, namespace: Mapping[str, Any]) -> Data:
    granted, variables = NamedFiles(), {}
    paths, words = [name for name in paths_in(question) if name not in namespace], question
    for name in sorted(paths, key=len, reverse=True):  # `trial.csv` does not name the variable `trial`
        words = words.replace(name, " ")
    for name, value in variables_named_in(words, namespace).items():
        try:
            variables[name] = codec.copy_of(granted.translate(value), f"`{name}`", exact=True)
        except codec.CodecError as error:
            raise SpecError(f"The question cannot be computed: {error}") from None
    files = {name: str(granted.translate(name, "path")) for name in paths}
    if len(granted.mounts) >= MAX_GRANTS:
        raise SpecError(f"The question names more than {MAX_GRANTS} files. Name their folder instead.")
    mounts = list(dict.fromkeys(granted.mounts))
    as_if_quoted = variables_named_in(re.sub(r"\w+", r"`\g<0>`", words), namespace)
    left_out = tuple(name for name in as_if_quoted if name not in variables and name not in _NO_DATA)
    return Data(Cases(variables=variables, mounts=mounts, captured=list(variables)), files, left_out)
