"""Planning for the files in other languages that a tool runs: their interpreters, and the packages that they name."""

import dataclasses
from collections.abc import Callable, Iterable

from msgspec.structs import replace

from ..core.options import Options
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


def _script_languages() -> list[ScriptLanguage]:
    return [language for language in languages() if isinstance(language, ScriptLanguage)]


def _reached(repository: Repository, first: Iterable[str]) -> list[str]:
    files = list(dict.fromkeys(first))
    for name in files:
        for language in _script_languages():
            if len(files) < _MOST_FILES and language.owns(repository, name):
                files += [used for used in dict.fromkeys(language.uses(repository, name)) if used not in files]
    return files


def _without_python(survey: Survey) -> Survey:
    """The survey without what concerns the source's Python and its builds, which a function elsewhere does not need."""
    declarations = [
        Declared(declared.file, conda=[spec for spec in declared.conda if spec.startswith("r-")], kind="mention")
        for declared in survey.declarations
    ]
    languages = survey.languages if r.is_package(survey.repository) else []
    return dataclasses.replace(survey, packaging=None, declarations=declarations, languages=languages)


def plan_with_scripts(
    survey: Survey, code: str | None, options: Options, platform: str, offered: Callable[[Iterable[str]], set[str]]
) -> Plan:
    """`plan`, with what is needed by the scripts that `--wrap` or the tool's code names."""
    repository, target = survey.repository, options.wrap or ""
    function = next(filter(None, (x.function_of(target, repository) for x in (r, octave, julia))), None)
    named = [word.removeprefix("./") for word in words_of(target) if word.removeprefix("./") in repository]
    named += [*java.named_by(target, repository), *named_files(repository, target or code or "")]
    files = _reached(repository, filter(None, function[:1]) if function else named)
    owned = {x: [name for name in files if x.owns(repository, name)] for x in _script_languages()}
    pythons = [name for name in files if name.endswith(".py")]
    declares = survey.packaging or any(declared.kind == "file" for declared in survey.declarations)
    no_python = target and any(owned.values()) and not declares and not repository.matching(r"[^/]+\.(py|ipynb)")
    planned = survey
    if (function and not pythons) or no_python:
        options = replace(options, python=options.python or _BRIDGE_PYTHON, date=options.date or "today")
        planned, code = (_without_python(survey), "") if function else (survey, code)
    if code is not None and any(owned.values()):  # so that the Python scripts which the others run are planned for
        code += "".join(f"\n{name!r}" for name in pythons)
    first = plan(planned, code, options, platform)
    recipe = first.recipe.adding(requirements=["numpy"] if function else [])
    for language, own in owned.items():
        if own or (language is r and function and not function[0]):
            recipe = language.equip(recipe, Needs(survey, own, target, offered))
    return dataclasses.replace(first, recipe=recipe)
