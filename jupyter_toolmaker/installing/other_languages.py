"""Planning for the files in other languages that a tool runs: their interpreters, and the packages that they name."""

import dataclasses
import re
from collections.abc import Iterable
from functools import partial

from msgspec.structs import replace

from ..core.options import Options
from ..sandbox.context import RunContext
from ..sandbox.environments import conda
from .declarations import Declared
from .languages import java, julia, languages, octave, r
from .languages.interface import Needs, ScriptLanguage
from .languages.reading import named_files, words_of
from .plan import Plan, plan
from .repository import Repository
from .survey import Survey

# Where Python only passes values on, its age is beside the point. This one goes with old and new builds of R alike.
_BRIDGE_PYTHON = "3.11"
_MOST_FILES = 500
_NATIVE = r"\b(dyn\.load|ccall|system2?)\b|\brun\(`"


def _script_languages() -> list[ScriptLanguage]:
    return [language for language in languages() if isinstance(language, ScriptLanguage)]


def _reached(repository: Repository, first: Iterable[str]) -> list[str]:
    files = list(dict.fromkeys(first))
    for name in files:
        for language in _script_languages():
            if len(files) < _MOST_FILES and language.owns(repository, name):
                files += [used for used in dict.fromkeys(language.uses(repository, name)) if used not in files]
    return files


def _named(repository: Repository, target: str, code: str | None) -> list[str]:
    if not target:  # a comment or a docstring may name the MATLAB file that the code was ported from
        return list(named_files(repository, code)) if code and re.search(r"subprocess|os\.(system|popen)", code) else []
    words = (word.removeprefix("./") for word in words_of(target))
    return [
        *filter(repository.__contains__, words),
        *java.named_by(target, repository),
        *named_files(repository, target),
    ]


def _for_a_function(survey: Survey, files: list[str]) -> Survey:
    """The survey without the source's Python, and without its compiled code unless these files may use that."""
    declarations = [
        Declared(declared.file, conda=[spec for spec in declared.conda if spec.startswith("r-")], kind="mention")
        for declared in survey.declarations
    ]
    native = r.is_package(survey.repository) or any(re.search(_NATIVE, survey.repository.text(f)) for f in files)
    return dataclasses.replace(
        survey, packaging=None, declarations=declarations, languages=survey.languages if native else []
    )


def plan_with_scripts(survey: Survey, code: str | None, options: Options, context: RunContext) -> Plan:
    """`plan`, with what is needed by the scripts that `--wrap` or the tool's code names."""
    repository, target = survey.repository, options.wrap or ""
    function = next(filter(None, (x.function_of(target, repository) for x in (r, octave, julia))), None)
    files = _reached(repository, filter(None, function[:1]) if function else _named(repository, target, code))
    owned = {x: own for x in _script_languages() if (own := [name for name in files if x.owns(repository, name)])}
    if function and not files:  # `package::name`
        owned = {r: []}
    if not owned:
        return plan(survey, code, options, context.target.platform)
    pythons = [name for name in files if name.endswith(".py")]
    declares = survey.packaging or any(declared.kind == "file" for declared in survey.declarations)
    planned, code = survey, "\n".join(["" if function else code or "", *map(repr, pythons)])
    if not pythons and (function or (target and not declares and not repository.matching(r"[^/]+\.(py|ipynb)"))):
        options = replace(options, python=options.python or _BRIDGE_PYTHON, date=options.date or "today")
        planned = _for_a_function(survey, files) if function else survey
    first = plan(planned, code, options, context.target.platform)
    recipe = first.recipe.adding(requirements=["numpy", "pandas"] if function else [])
    offered = partial(conda.offered, context.settings, context.target)
    for language, own in owned.items():
        recipe = language.equip(recipe, Needs(survey, own, target, offered))
    added = [spec for spec in recipe.conda if spec not in first.recipe.conda]
    reasons = [f"For {files[0]}: {', '.join(added)}."] if added and files else []
    return dataclasses.replace(first, recipe=recipe, reasons=first.reasons + reasons)
