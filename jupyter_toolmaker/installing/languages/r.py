"""R: a package or plain scripts, and a function as `package::name`."""

import re
from email import message_from_string
from pathlib import Path

from ...core.recipe import Recipe, Step
from ...sandbox.environments.failure import Failure
from ...sandbox.output import Log
from ...sandbox.session import Session
from ..repository import Repository
from ..survey import Survey
from ..toolchains import for_compiling
from .interface import ANY_ARGUMENTS, DESCRIBE_SECONDS, Description, wrapper

RANK = 1
INTERPRETERS = {".r": "Rscript"}
_R_ITSELF = {"R", "base", "compiler", "datasets", "graphics", "grDevices", "grid", "methods", "parallel", "splines",
             "stats", "stats4", "tcltk", "tools", "utils"}  # fmt: skip


def r_package(name: str) -> str:
    return f"r-{name.lower()}"


def _is_package(repository: Repository) -> bool:
    return bool(message_from_string(repository.text("DESCRIPTION"))["Package"])


def detect(survey: Survey) -> bool:
    return _is_package(survey.repository) or ("R" in survey.languages and not survey.packages)


def install(recipe: Recipe, survey: Survey) -> Recipe:
    if not _is_package(survey.repository):
        return recipe.adding(conda=["r-base", "r-jsonlite"])
    description = message_from_string(survey.repository.text("DESCRIPTION"))
    listed = ",".join(str(description.get(key, "")) for key in ("Depends", "Imports", "LinkingTo"))
    needs = [r_package(n) for n in re.findall(r"(?:^|,)\s*([\w.]+)", listed) if n not in _R_ITSELF]
    recipe = for_compiling(recipe, survey) if survey.compiled else recipe
    return recipe.adding(conda=["r-base", "r-jsonlite", *needs], steps=[Step("R CMD INSTALL --no-docs .")])


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    if not re.fullmatch(r"[\w.]+::[\w.]+", target):
        return None
    asked = session.shell(f"Rscript -e 'args({target})'", Log(), DESCRIBE_SECONDS)
    if not asked.ok:
        raise Failure("import", asked.output)
    signature = asked.output.removesuffix("NULL\n").strip()
    return Description(target, ANY_ARGUMENTS, f"R's {target}. Values cross as JSON.\n\n{signature}")


def launch(name: str, description: Description) -> str:
    return wrapper(Path(__file__).with_suffix(".jinja"), name, description)
