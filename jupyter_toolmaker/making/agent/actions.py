"""What the model may do. Each action's docstring and fields are what the model reads."""

import inspect
import re
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ...core.recipe import Recipe, steps_for
from ...sandbox.environments.requirements import name_of

Stub = Annotated[str, Meta(description="One def with annotations and a docstring with >>> examples; no body.")]


class Action(Struct, frozen=True):
    pass


class Look(Action, frozen=True):
    """An action that is answered at once, so that a reply may hold several. Any other is a decision."""


class Shell(Look, frozen=True):
    """Run a bash command in the repository's folder, inside the tool's environment."""

    command: str


class Read(Look, frozen=True):
    """Read lines of a file. A notebook is shown as numbered cells without outputs."""

    path: str
    start: int = 1
    lines: int = 250


class Search(Look, frozen=True):
    """Find lines that match an extended regular expression."""

    pattern: str
    path: str = "."


class List(Look, frozen=True):
    """List the files under a folder, two levels deep."""

    path: str = "."


class Write(Look, frozen=True):
    """Write a scratch file for an experiment, under $TMPDIR. It is no part of the tool."""

    path: str
    content: str


class Fetch(Look, frozen=True):
    """Read a public web page as text."""

    url: str


class Changes(Struct, frozen=True):
    """Additions to the environment's recipe, which is then built again from nothing."""

    pip: Annotated[tuple[str, ...], Meta(description="Requirements. A version given here overrules all others.")] = ()
    conda: Annotated[tuple[str, ...], Meta(description="conda-forge packages: programs, libraries, compilers.")] = ()
    apt: Annotated[tuple[str, ...], Meta(description="Debian packages; only under Docker, so prefer conda.")] = ()
    prepare: Annotated[tuple[str, ...], Meta(description="Commands to run before any package is installed.")] = ()
    run: Annotated[tuple[str, ...], Meta(description="Commands to run last, with the network. No pip installs.")] = ()
    assets: Annotated[
        tuple[Annotated[str, Meta(pattern="^(https?://|hf:)")], ...],
        Meta(description="URLs, or hf:OWNER/NAME. They are fetched now and served offline to code that asks for them."),
    ] = ()
    remove: Annotated[tuple[str, ...], Meta(description="Packages to leave out, or commands of yours to undo.")] = ()
    # Only the list is offered, since Gemini refuses an object with no named fields. Journals hold the other form too.
    variables: (
        Annotated[tuple[Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*=")], ...], Meta(description="Each as NAME=value.")]
        | dict[Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")], str]
    ) = ()
    python: Annotated[str, Meta(pattern=r"^(2\.7|3\.([4-9]|\d\d))?$", description="Such as 3.9.")] = ""
    date: Annotated[str, Meta(pattern=r"^(\d{4}-\d\d-\d\d|today)?$", description="YYYY-MM-DD or today.")] = ""
    project: Annotated[Literal["", "build", "none"], Meta(description="none: use the source where it lies.")] = ""

    def applied_to(self, recipe: Recipe) -> Recipe:
        steps = steps_for(self.prepare, self.run)
        names = [name_of(text) for text in self.remove if re.fullmatch(r"[\w.-]+", text)]
        superseded = {*names, *map(name_of, self.pip)}
        variables = (
            self.variables if isinstance(self.variables, dict) else dict(text.split("=", 1) for text in self.variables)
        )
        return replace(
            recipe,
            python=self.python or recipe.python,
            date=None if self.date == "today" else self.date or recipe.date,
            project=self.project or recipe.project,
            steps=tuple(step for step in recipe.steps if step.command not in self.remove),
            assets=tuple(asset for asset in recipe.assets if asset not in self.remove),
            pins=tuple(pin for pin in recipe.pins if name_of(pin) not in superseded),
            conda=tuple(spec for spec in recipe.conda if name_of(spec) not in {*names, *map(name_of, self.conda)}),
            guessed=tuple(name for name in recipe.guessed if name_of(name) not in names),
            dropped=tuple(name for name in recipe.dropped if name not in superseded),
        ).adding(
            pins=self.pip, conda=self.conda, apt=self.apt, steps=steps, assets=self.assets, dropped=names,
            variables=variables.items(), paths=[recipe.folder] if self.project == "none" else [],
        )  # fmt: skip


class ChangeRecipe(Action, frozen=True):
    """Change the recipe. It is built from nothing and checked; nothing done in the shell is kept."""

    diagnosis: Annotated[str, Meta(description="The cause of the failure, and why this mends it.")]
    changes: Changes


class Submit(Action, frozen=True):
    """Hand in the function. It is run on the examples in a clean sandbox and checked."""

    reasoning: Annotated[str, Meta(description="The first time, your plan. Later, your diagnosis of the failure.")]
    code: Annotated[
        str, Meta(description="The whole module: imports, helpers and the function, which needs no docstring.")
    ]
    changes: Changes = Changes()
    choices: Annotated[
        tuple[str, ...],
        Meta(
            description="For its docs, a short sentence for each choice that the stub left open and that changes the answer."
        ),
    ] = ()


class Draft(Action, frozen=True):
    """Propose the function's stub."""

    stub: Stub


class TryCases(Action, frozen=True):
    """Run Python snippets in the tool's environment, where the function and the example's variables are defined."""

    cases: Annotated[
        tuple[str, ...], Meta(description="Each calls the function and prints what it got and what you expect.")
    ]


class Judge(Action, frozen=True):
    """Give your verdict."""

    reasons: str
    acceptable: bool


class GiveUp(Action, frozen=True):
    """Stop, because nothing that you have or may change can do the task. The user reads your reason."""

    reason: str


LOOKING = (Shell, Read, Search, List, Write, Fetch)


def name_of_action(kind: type[Action]) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower()


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    """The schema in the few words that every server knows. Several cannot follow a $ref, and Gemini is strict."""
    if not isinstance(node, dict):
        return node
    node = definitions[node["$ref"].rpartition("/")[2]] if "$ref" in node else node
    if "anyOf" in node:
        return _inlined(node["anyOf"][0], definitions)
    if "enum" in node:
        node = node | {"type": "string", "enum": [value for value in node["enum"] if value]}
    return {
        key: _inlined(value, definitions)
        for key, value in node.items()
        if key not in ("title", "default", "propertyNames")
    }


def schema(kind: type[Action]) -> dict[str, Any]:
    whole = msgspec.json.schema(kind)
    parameters = _inlined(whole, whole["$defs"])
    del parameters["description"]
    return {
        "type": "function",
        "function": {"name": name_of_action(kind), "description": inspect.getdoc(kind), "parameters": parameters},
    }
