"""What a language's module must provide. `tests/installing/test_languages.py` checks each one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, runtime_checkable

import jinja2

from ...core.recipe import Recipe
from ...core.record import Parameter
from ...sandbox.session import Session
from ..repository import Repository
from ..survey import Survey

DESCRIBE_SECONDS = 300
ANY_ARGUMENTS = (Parameter("args", kind="args"), Parameter("kwargs", kind="kwargs"))


@dataclass(frozen=True)
class Description:
    """Something that can be called: a function, or a program."""

    target: str  # how the language's wrapper refers to it
    parameters: tuple[Parameter, ...]
    doc: str
    returns: str = ""
    module: str = ""  # what has to be loaded first


class Language(Protocol):
    """A module of this package. The languages are asked in order of `RANK`, and the first that answers is used."""

    RANK: int
    INTERPRETERS: dict[str, str]  # the program that runs a script, by the script's suffix in lower case

    def detect(self, survey: Survey) -> bool:
        """Tell whether the source is a project in this language that has to be installed."""

    def install(self, recipe: Recipe, survey: Survey) -> Recipe:
        """Return the recipe with everything added that installs that project."""

    def describe(self, target: str, repository: Repository, session: Session) -> Description | None:
        """Describe the target of `--wrap`, or return None if it is another language's. Raises `Failure` if it does not load."""

    def launch(self, name: str, description: Description) -> str:
        """Write the tool's code: a Python function called `name`, which calls the target in the sandbox."""


@dataclass(frozen=True)
class Needs:
    """What a tool runs of one language."""

    survey: Survey
    files: list[str]
    target: str  # that of `--wrap`, or ""
    offered: Callable[[Iterable[str]], set[str]]  # which of these packages the conda channels have


@runtime_checkable
class ScriptLanguage(Protocol):
    """A language that also installs for single files: those that a tool names, and those that they lead to."""

    def owns(self, repository: Repository, name: str) -> bool: ...

    def uses(self, repository: Repository, name: str) -> Iterable[str]:
        """The source's other files that this one loads or runs."""

    def equip(self, recipe: Recipe, needs: Needs) -> Recipe:
        """Return the recipe with the interpreter, and the packages that those files ask for."""


def wrapper(template: Path, name: str, description: Description, **more: object) -> str:
    text = template.read_text(encoding="utf-8")
    return str(jinja2.Template(text, undefined=jinja2.StrictUndefined).render(name=name, **vars(description), **more))
