"""Python: a project with packaging, and a function by its dotted name."""

import difflib
import re
from pathlib import Path

import msgspec
from msgspec.structs import replace

from ...core.recipe import Recipe
from ...core.record import INSTANCE, MODULE, Parameter, modules_in
from ...core.spec.functions import role_of
from ...errors import SpecError
from ...sandbox.environments.requirements import name_of
from ...sandbox.messages import Describe
from ...sandbox.session import Session
from ..knowledge import known_distribution
from ..repository import Repository
from ..survey import Survey
from ..toolchains import for_compiling
from .interface import DESCRIBE_SECONDS, Description, wrapper

RANK = 0
INTERPRETERS = {".py": "python"}


def detect(survey: Survey) -> bool:
    return bool(survey.packaging)


def install(recipe: Recipe, survey: Survey) -> Recipe:
    packaging, source = survey.packaging, survey.source
    assert packaging and source
    # The project is built against the numpy that it will run with, so a pin meant for portable wheels is beside the point.
    tools = ["numpy" if "numpy" in name_of(line) else line for line in packaging.build_requirements]
    outside = survey.repository.follow_imports(packaging.setup_imports, [], [packaging.folder])[1]
    tools += [d for d in map(known_distribution, outside) if d and d != "setuptools"]
    tools += ["cython"] if "Cython" in survey.languages and "cython" in packaging.text.lower() else []
    # These back ends ask for their programs only once they run.
    tools += ["ninja", "patchelf"] if "mesonpy" in packaging.text else []
    tools += ["ninja", "cmake<4"] if re.search(r"scikit.build|skbuild", packaging.text) else []
    recipe = replace(recipe, project="build", folder=packaging.folder).adding(build_requirements=tools)
    if re.search(r"_scm|-scm|hatch-vcs|\bpbr\b", packaging.text):
        version = packaging.version or source.version or "0.0.1"
        recipe = recipe.adding(variables=[("SETUPTOOLS_SCM_PRETEND_VERSION", version), ("PBR_VERSION", version)])
    extensions = re.search(r"(?i)extension|ext[-_]modules|cython|meson|scikit.build|cffi|\bmake\b", packaging.text)
    return for_compiling(recipe, survey) if survey.compiled and extensions else recipe


def is_dotted_name(target: str, repository: Repository) -> bool:
    is_name = re.fullmatch(r"[A-Za-z_]\w*([.:][A-Za-z_]\w*)+", target) and target not in repository
    return bool(is_name or modules_in(target))


def _describe_modules(names: list[str], session: Session) -> Description:
    docs = []
    for name in names:
        found = session.call(Describe(name, is_module=True), seconds=DESCRIBE_SECONDS)
        if found.error:
            raise session.failure("import", found.error, found.log)
        if found.missing is not None:
            near = difflib.get_close_matches(found.missing, found.known, 5) or found.known[:12]
            raise SpecError(f"{name} is not in this source. Nearby are: {', '.join(near)}.")
        docs.append((found.module, found.doc))
    doc = f"The module {names[0]}.\n\n{docs[0][1]}".strip()
    return Description(names[0], (), doc, MODULE, ", ".join(module for module, _ in docs))


def describe(target: str, repository: Repository, session: Session) -> Description | None:
    if not is_dotted_name(target, repository):
        return None
    if names := modules_in(target):
        return _describe_modules(names, session)
    found = session.call(Describe(target), seconds=DESCRIBE_SECONDS)
    if found.error:
        raise session.failure("import", found.error, found.log)
    if found.missing is not None:
        near = difflib.get_close_matches(found.missing, found.known, 5) or found.known[:12]
        raise SpecError(f"--wrap {target} is not a function of this source. Nearby are: {', '.join(near)}.")
    if found.command:
        return None
    parameters = msgspec.convert(found.parameters, tuple[Parameter, ...])
    with_roles = tuple(replace(p, role=role_of(p.name, p.annotation)) for p in parameters)
    return Description(
        target.replace(":", "."), with_roles, found.doc, INSTANCE if found.is_class else "", found.module
    )


def launch(name: str, description: Description) -> str:
    return wrapper(Path(__file__).with_suffix(".jinja"), name, description)
