"""Rules for Fortran that only Intel's compiler takes."""

import re
from collections.abc import Iterator
from pathlib import Path
from re import Match
from shlex import join, quote

from ...core.recipe import Step
from ..languages.reading import bracketed
from ..toolchains import INTEL_MODULES, VENDORS, stand_ins
from .rule import Case, Remedy, rule

_SUBROUTINE = r"(?ms)^[\w \t]*subroutine +(\w+) *\(([^)]*)\)(.*?)^[ \t]*end *subroutine"
_LONG = r"(?m)^[ \t]*integer *(?:\* *8|\((?:kind *= *)?8\))(?:.*::)?(.*)"


def _long_parameters(codes: list[str]) -> dict[str, set[int]]:
    """For each subroutine, the places of the parameters that are long integers wherever it is defined."""
    found = dict[str, set[int]]()
    for code in codes:
        for name, parameters, body in re.findall(_SUBROUTINE, re.sub(r"&\s*\n\s*&?", "", code)):
            long = re.findall(r"\w+", re.sub(r"\([^)]*\)", "", ",".join(re.findall(_LONG, body))))
            places = {n for n, parameter in enumerate(parameters.split(",")) if parameter.strip() in long}
            found[name] = found.get(name, places) & places
    return found


def _edits(code: str, long: dict[str, set[int]]) -> Iterator[str]:
    """sed commands that give each such constant its kind, from right to left."""
    for number, line in enumerate(code.split("\n"), 1):
        if line.isascii() and (call := re.search(r"\bcall +(\w+) *\(", line)):
            at, ends = call.end(), []
            for place, (argument, _) in enumerate(bracketed(line, at - 1)):
                at = line.index(argument, at) + len(argument)
                ends += [at] if place in long.get(call[1], ()) and re.fullmatch(r"-?\d+", argument) else []
            yield from (rf"{number}s/^.\{{{end}\}}/&_8/" for end in reversed(ends))


@rule(["setup"], r"^Error: Type mismatch in argument .* passed INTEGER\(4\) to INTEGER\(8\)")
def short_constant(case: Case, _: Match[str]) -> Remedy | None:
    repository = case.survey.repository
    codes = {name: re.sub("!.*", "", repository.text(name).lower()) for name in repository.matching(r"[^/]+\.f[09]\d")}
    long = _long_parameters(list(codes.values()))
    commands = [
        f'sed -i {quote(edits)} "$TOOLMAKER_REPO"/{quote(name)}'
        for name, code in codes.items()
        if (edits := ";".join(_edits(code, long)))
    ]
    if not commands:
        return None
    sentence = "It passes constants to long integers, which Intel's Fortran allows, so they are written with that kind."
    return Remedy(case.recipe.adding(steps=[Step(" && ".join(commands), "before")]), sentence)


@rule(["setup"], r"open module file .ifport\.mod")
def no_portability_module(case: Case, _: Match[str]) -> Remedy | None:
    if not any(re.fullmatch(VENDORS, theirs) for _, theirs in stand_ins(case.recipe)):
        return None
    source = quote(Path(__file__).with_name("ifport.f90").read_text(encoding="utf-8"))
    build = f"printf %s {source} > ifport.f90 && gfortran -fPIC -c ifport.f90 && ar rcs libifport.a ifport.o"
    step = Step(f'mkdir -p "{INTEL_MODULES}" && cd "{INTEL_MODULES}" && {build}', "before")
    sentence = "It uses Intel's module ifport, so one with the same file functions is built."
    return Remedy(case.recipe.adding(steps=[step]), sentence)


@rule(["setup"], r"^Error: Syntax error in character length specification")
def length_without_brackets(case: Case, _: Match[str]) -> Remedy | None:
    repository, bare = case.survey.repository, r"(?im)^[ \t]*character.*\*[a-z]\w*\s*(,|!|$)"
    names = [name for name in repository.matching(r"[^/]+\.f[09]\d") if re.search(bare, repository.text(name))]
    edit = quote(r"/^\s*character/Is/\*([A-Za-z]\w*)(\s*(,|!|$))/*(\1)\2/g")
    step = Step(f'cd "$TOOLMAKER_REPO" && sed -i -E {edit} -- {join(names)}', "before")
    sentence = "It names the length of a text without brackets, which Intel's Fortran allows, so they are added."
    return Remedy(case.recipe.adding(steps=[step]), sentence) if names else None
