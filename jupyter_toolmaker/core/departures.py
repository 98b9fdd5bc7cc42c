"""How a tool departs from what its authors ran, in sentences that would fit a paper's methods section."""

import datetime
import re

from .authors_machine import CPU_FOR_GPU, HEADLESS, AuthorsPaths, paths_of
from .recipe import Recipe, Step
from .record import Record

TO_PYTHON3 = Step(
    r"""find . -name '*.py' -exec sed -i ':a;s/^\( *\)\t/\1        /;ta' {} + ; python -m lib2to3 -w -n --no-diffs . || true""",
    "before",
)
_CONVERTED = (
    "The source is Python 2, and was converted to Python 3 with 2to3. Division of whole numbers, rounding, sorting and "
    "text may give other results than they did for its authors."
)
_USUAL_DAYS = 45  # packages are always taken from a little after the code
_LISTED = 5
_LANGUAGES = {"r-base": "R", "octave": "Octave", "julia": "Julia", "openjdk": "Java", "perl": "Perl"}


def patched_files(record: Record) -> list[str]:
    return list(dict.fromkeys(line[6:] for line in record.patch.split("\n") if line.startswith("+++ b/")))


def is_converted(record: Record) -> bool:
    return TO_PYTHON3 in record.lock.steps


def _listed(names: list[str]) -> str:
    return ", ".join(names[:_LISTED]) + (f" and {len(names) - _LISTED} more" if len(names) > _LISTED else "")


def own_files(paths: AuthorsPaths) -> str:
    """No departure: the code finds the files that it found for its authors, though it runs in another folder."""
    names = _listed(list(paths.relative))
    return f"Where the authors' code itself names {names}, it reads their copy in the source." if names else ""


def freed_version(name: str, version: str, recipe: Recipe) -> str:
    """Why a package was free to take any version, though the source itself states none for it."""
    if name == "torch" or (name in recipe.conda and "torch" in recipe.loosened and name not in recipe.wheels_only):
        return f"{name} {version} is conda-forge's build, for a CPU."
    if name in recipe.wheels_only:
        return f"{name} {version} was used, since the version first chosen could not be built here."
    return f"{name} {version} was used, since the version first chosen could not be installed here."


def _noted(record: Record) -> list[str]:
    """The departures that the make noted. Earlier releases spoke of versions that nobody had asked for."""
    earlier = r"(\S+) (\S+) was used, whatever versions of it were asked for\."
    return [re.sub(earlier, lambda old: freed_version(old[1], old[2], record.recipe), one) for one in record.departures]


def path_departures(paths: AuthorsPaths) -> list[str]:
    found = []
    if read_as := [
        f"{ends[0] or 'its top folder'} for {path}" for path, ends in paths.absolute.items() if len(ends) == 1
    ]:
        found.append(f"The code names files on its authors' machine, so the source's own are used: {_listed(read_as)}.")
    if others := [path for path, ends in paths.absolute.items() if not ends]:
        found.append(
            f"What the code reads at {_listed(others)} is looked for in the repository, and what it writes there "
            "comes back in the folder authors-machine."
        )
    if unclear := [path for path, ends in paths.absolute.items() if len(ends) > 1]:
        found.append(f"Several files of the repository could be meant by {_listed(unclear)}, so none is used.")
    if paths.respelt:
        found.append(f"Letter case and backslashes are read as on Windows: {_listed(paths.respelt)}.")
    if paths.downloaded:
        files = [f"{name} from {origin}" for name, origin in paths.downloaded.items()]
        found.append(f"Files that the repository lacks were added: {_listed(files)}.")
    return found


def _from_their_machine(record: Record) -> list[str]:
    variables, found = dict(record.recipe.variables), path_departures(paths_of(record.recipe))
    conda = {package.name: package.version for package in record.lock.conda}
    if "octave" in conda:
        found.append(f"MATLAB code runs under GNU Octave {conda['octave']}, whose results may differ from MATLAB's.")
    if "pytorch-cpu" in conda:
        found.append(f"torch is conda-forge's build of {conda['pytorch-cpu']} for a CPU.")
    if CPU_FOR_GPU in variables:
        found.append(
            "Where the code or a checkpoint asks for a GPU, a CPU is used. Rounding and random numbers may differ."
        )
    if HEADLESS in variables:
        found.append("No window is opened: plots are drawn off screen, and nothing waits for a key.")
    return found


def departures(record: Record) -> list[str]:
    """Those that the make noted, and those that the recipe shows, which a tool of any release has."""
    recipe, source, found = record.recipe, record.lock.source, list[str]()
    if is_converted(record):
        found.append(_CONVERTED)
    elif patched := patched_files(record):
        found.append(f"The source was edited before it ran: {_listed(patched)}.")
    found += [*_noted(record), *_from_their_machine(record)]
    if not record.origins and recipe.loosened:
        found.append(f"Any version of {_listed(list(recipe.loosened))} was allowed, so it may not be the authors'.")
    if recipe.dropped:
        found.append(f"Although required, {_listed(list(recipe.dropped))} was left out or replaced by another build.")
    day = recipe.date or record.created[:10]
    if source and source.dated and abs(_days_between(source.date, day)) > _USUAL_DAYS:
        found.append(f"Packages whose versions are not stated are those of {day}; the code is from {source.date}.")
    if recipe.guessed:
        found.append(f"{_listed(list(recipe.guessed))} was installed as a guess, from a name that the code uses.")
    return list(dict.fromkeys(found))


def _days_between(first: str, last: str) -> int:
    try:
        return (datetime.date.fromisoformat(last) - datetime.date.fromisoformat(first)).days
    except ValueError:  # a colleague's record may hold any text
        return 0


def methods(record: Record) -> str:
    """One paragraph on what ran."""
    lock = record.lock
    if not lock.source:
        return ""
    packages = f"the packages of {lock.date}" if lock.date else f"the packages of {record.created[:10]}"
    others = [f"{_LANGUAGES[p.name]} {p.version}" for p in lock.conda if p.name in _LANGUAGES]
    opening = f"We ran {lock.source.in_words} on {_listed([*others, f'Python {lock.python}'])} with {packages} (tool version {record.version})."
    return " ".join([opening, *departures(record)])


def versions(record: Record) -> list[tuple[str, str, str]]:
    """Each package of the lock, with its version and where that came from."""
    lock, origins = record.lock, dict(record.origins)
    usual = f"the newest that fits, on {lock.date or record.created[:10]}" if origins else "not recorded"
    rows = [("python", lock.python, origins.get("python", usual))]
    rows += [(package.name, package.version, origins.get(package.name, usual)) for package in lock.pypi]
    conda = f"the newest on conda-forge that fits, on {record.recipe.conda_date or record.created[:10]}"
    others = (package for package in lock.conda if package.name != "python")
    return rows + [(package.name, package.version, origins.get(package.name, conda)) for package in others]
