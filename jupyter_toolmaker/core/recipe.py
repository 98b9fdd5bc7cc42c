"""A recipe says what an environment should hold. Resolving it gives a lock."""

from collections.abc import Iterable
from typing import Any, Literal

from msgspec import Struct
from msgspec.structs import replace

# "published": the release's own files on the index. "build": built from the source. "none": used where it lies.
Project = Literal["published", "build", "none"]


class Step(Struct, frozen=True, omit_defaults=True):
    """A shell command, run in the repository's folder: before any package, just before the project's build, or last."""

    command: str
    when: Literal["before", "build", "after"] = "after"


def steps_for(prepare: Iterable[str], run: Iterable[str]) -> list[Step]:
    return [*(Step(command, "before") for command in prepare), *map(Step, run)]


class Metadata(Struct, frozen=True):
    """A release's requirements, restated because uv rejects their spelling."""

    name: str
    version: str
    requires: tuple[str, ...]


class Recipe(Struct, frozen=True, omit_defaults=True):
    python: str
    date: str | None = None  # packages as they were on this day; None is today
    project: Project = "none"
    folder: str = ""  # where the project's packaging is, inside the source
    conda: tuple[str, ...] = ()
    conda_date: str | None = None
    apt: tuple[str, ...] = ()  # any entry means that the tool needs Docker
    requirements: tuple[str, ...] = ()
    pins: tuple[str, ...] = ()  # requirements that win over whatever any package asks for
    constraints: tuple[str, ...] = ()
    build_requirements: tuple[str, ...] = ()
    build_helpers: tuple[tuple[str, str], ...] = ()  # a dependency, and what its setup.py needs undeclared
    loosened: tuple[str, ...] = ()  # distributions whose pins are ignored
    dropped: tuple[str, ...] = ()
    wheels_only: tuple[str, ...] = ()
    undated: tuple[str, ...] = ()
    metadata: tuple[Metadata, ...] = ()
    paths: tuple[str, ...] = ()  # folders of the source that go on sys.path
    variables: tuple[tuple[str, str], ...] = ()  # a later entry wins, and $NAME is expanded
    steps: tuple[Step, ...] = ()
    assets: tuple[str, ...] = ()
    run_in_repository: bool = False
    gpu: bool = False
    guessed: tuple[str, ...] = ()  # packages that nobody declared, taken for the name of a missing module or program

    def adding(self, **entries: Any) -> "Recipe":
        """Return this recipe with more entries in its lists. Entries that it already has keep their place."""
        return replace(self, **{k: tuple(dict.fromkeys((*getattr(self, k), *v))) for k, v in entries.items()})
