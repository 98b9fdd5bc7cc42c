"""Rules for code that was written for one machine. Most read the code, so that they hold for branches that no example takes."""

import re
from re import Match

from msgspec.structs import replace

from ...core.authors_machine import CPU_FOR_GPU, HEADLESS, paths_of, with_paths
from ...core.departures import own_files, path_departures
from ...core.recipe import Recipe
from ..machine.absent_files import pointers
from ..machine.hardware import gpu_need, opens_a_window
from ..machine.path_edits import pattern_for, with_edits
from ..machine.path_table import path_table
from ..machine.reach import PYTHON, SETTINGS, reached
from .rule import CHOSEN, RUNNING, Case, NoRemedy, Remedy, rule

_ON_A_CPU = "The code asks for a GPU, and the tool is for a CPU, so it runs there. With --gpu it uses a GPU."
_OFF_SCREEN = "The code opens a window, and there is no display, so it runs without."
_CALLS_C = re.compile(r"\b(ctypes|cffi)\b")


def _headless(recipe: Recipe) -> Recipe:
    return recipe.adding(variables=[(HEADLESS, "1"), ("QT_QPA_PLATFORM", "offscreen")])


@rule([CHOSEN])
def paths_of_another_machine(case: Case, _: Match[str]) -> Remedy | None:
    repository, source, known = case.survey.repository, case.survey.source, paths_of(case.recipe)
    if not source:
        return None
    files = reached(repository, case.use)
    paths = path_table(repository, files, known, source.name, case.recipe.project == "published")
    paths = replace(paths, pointers=[name for name in pointers(repository) if name not in known.downloaded][:300])
    # Python's hooks reach neither another language nor the repository's own C.
    own_c = case.survey.compiled or any(map(_CALLS_C.search, files.values()))
    unhooked = {name: code for name, code in files.items() if own_c or not name.endswith((*PYTHON, *SETTINGS))}
    now, before = ([*path_departures(table), own_files(table)] for table in (paths, known))
    new = [sentence for sentence in now if sentence and sentence not in before]
    sentence = " ".join(new) or "A Git LFS pointer will be refused if the code reads it."
    return Remedy(with_edits(with_paths(case.recipe, paths), unhooked), sentence)


@rule(RUNNING, kind="broad")
def path_goes_to_a_library(case: Case, _: Match[str]) -> Remedy | None:
    """A library that opens files in C, and that has no hook."""
    paths = paths_of(case.recipe)
    held = [
        path
        for path, ends in paths.absolute.items()
        if len(ends) == 1 and (case.survey.repository.root / ends[0]).exists()
    ]
    # After "Errno 2" a longer path is one that the repository lacks too.
    end = "['\"]" if "[Errno 2]" in case.line else ""
    named = any(re.search(pattern_for(path) + end, case.line) for path in held)
    vague = held and re.search(r"(?i)\b(open|read|load)", case.line) and not re.search(r"[\\/]|Errno 2", case.line)
    if not (named or vague) or "AuthorsPathError" in case.line:
        return None
    sentence = "A library opens the authors' path by itself, so the path is replaced in the source."
    return Remedy(with_edits(case.recipe, reached(case.survey.repository, case.use)), sentence)


@rule([CHOSEN])
def written_for_a_gpu(case: Case, _: Match[str]) -> Remedy | None:
    packages = (*case.lock.pypi, *case.lock.conda) if case.lock else ()
    if case.recipe.gpu or not any(package.name in ("torch", "pytorch") for package in packages):
        return None
    need = gpu_need(case.survey.repository, reached(case.survey.repository, case.use), case.use.code or "")
    return Remedy(case.recipe.adding(variables=[(CPU_FOR_GPU, need)]), _ON_A_CPU) if need else None


@rule(
    RUNNING,
    r"not compiled with CUDA|deserialize object on a CUDA device|no NVIDIA driver|No CUDA GPUs|'CUDA' backend"
    r"|not linked with support for cuda|Cannot initialize CUDA|torch\.cuda\.\w+ not available|'_cuda_\w+'|dummy base class",
)
def asks_for_a_gpu(case: Case, _: Match[str]) -> Remedy | NoRemedy:
    if case.recipe.gpu:
        return NoRemedy("The tool is made with --gpu, and no GPU can be used here. Leave that out to run on a CPU.")
    if CPU_FOR_GPU in dict(case.recipe.variables):
        return NoRemedy(
            "The code needs a part of CUDA that a CPU cannot stand in for. Use --gpu, on a machine with one."
        )
    return Remedy(case.recipe.adding(variables=[(CPU_FOR_GPU, "1")]), _ON_A_CPU)


@rule([CHOSEN])
def written_for_a_display(case: Case, _: Match[str]) -> Remedy | None:
    opens = opens_a_window(reached(case.survey.repository, case.use), case.use.code or "")
    return Remedy(_headless(case.recipe), _OFF_SCREEN) if opens else None


@rule(RUNNING, r"Rebuild the library with Windows, GTK|Qt platform plugin|TclError: (no display|couldn't connect)")
def opens_a_window_elsewhere(case: Case, _: Match[str]) -> Remedy | NoRemedy:
    if HEADLESS not in dict(case.recipe.variables):
        return Remedy(_headless(case.recipe), _OFF_SCREEN)
    return NoRemedy("The code opens a dialog or a window of its own. Call the function that does the work behind it.")
