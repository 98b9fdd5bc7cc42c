"""Rules for files that the code reads and the repository does not hold."""

import os
import posixpath
import re
from re import Match

from msgspec.structs import replace

from ...core.authors_machine import paths_of, with_paths
from ...core.downloads import file_name
from ...core.files import leaves_its_folder
from ...sandbox.environments.guest.path_matching import Names, is_absolute, parts_of
from ...sources.submodules import missing_submodules
from ..machine.absent_files import WEIGHTS, likely_downloads, link_for, links, placing, pointers, with_file
from ..machine.path_table import paths_in
from ..machine.reach import reached
from .rule import CHOSEN, RUNNING, Case, NoRemedy, Remedy, first_group, rule

_MISSING = (
    r"""No such file or directory: [bu]?['"](.+?)['"]$|unable to open file: name = '(.+?)'|File b?'?([^\s']+)'? does not exist"""
    r"""|Error: (\S+) not found|No file or directory found at (\S+)|cannot open file '(.+?)'"""
)


def _given(case: Case, name: str) -> str:
    """The asset of that name that the user gave."""
    assets = case.plan.recipe.assets
    return next(
        (asset for asset in assets if name == (file_name(asset) if "://" in asset else os.path.basename(asset))), ""
    )


def _place(case: Case, path: str, script: str) -> str:
    """Where in the repository a file belongs that the code in `script` opens as `path`."""
    parts = parts_of(path)
    if not is_absolute(path):
        place = posixpath.normpath(posixpath.join(posixpath.dirname(script), *parts))
        return "/".join(part for part in parts if part != "..") if leaves_its_folder(place) else place
    for known, targets in sorted(paths_of(case.recipe).absolute.items(), reverse=True):
        if len(targets) == 1 and parts[: len(start := parts_of(known))] == start:
            return posixpath.join(targets[0], *parts[len(start) :])
    return "/".join(parts[-2:])


def _was_tried(case: Case, asset: str) -> bool:
    return asset not in case.recipe.assets and any(asset in recipe.assets for _, recipe in case.tried)


@rule([CHOSEN])
def weights_are_linked(case: Case, _: Match[str]) -> Remedy | None:
    repository, placed = case.survey.repository, paths_of(case.recipe).downloaded
    if case.recipe.project == "published":
        return None
    for place in pointers(repository):
        if place not in placed and (asset := _given(case, posixpath.basename(place))):
            return Remedy(with_file(case.recipe, asset, place), f"Your file takes the place of the pointer {place}.")
    files = reached(repository, case.use)
    if not (case.plan.recipe.assets or (links(repository) and any(map(WEIGHTS.search, files.values())))):
        return None
    names, wanted = Names([*repository.files, *placed]), dict[str, str]()
    for path in paths_in(files, names):
        parts = parts_of(path.text)
        if path.whole and not path.writes and parts and "." in parts[-1] and not names.with_end(parts[-1:]):
            place = _place(case, path.text if path.leading else path.text.lstrip("/\\"), path.file)
            linked = link_for(repository, place) if WEIGHTS.search(place) else ""
            if (asset := _given(case, parts[-1]) or linked) and not _was_tried(case, asset):
                wanted[place] = asset
    # Of a whole collection of models, only those that an example turns out to need are fetched.
    wanted = {place: asset for place, asset in wanted.items() if len(wanted) <= 2 or asset in case.recipe.assets}
    recipe = case.recipe
    for place, asset in wanted.items():
        recipe = with_file(recipe, asset, place)
    return Remedy(recipe, f"The code reads {', '.join(wanted)}, which the repository lacks, so that is added.")


@rule(["asset", "setup"])
def linked_file_cannot_be_had(case: Case, _: Match[str]) -> Remedy | NoRemedy | None:
    paths, recipe = paths_of(case.recipe), case.recipe
    for place, url in paths.downloaded.items():
        if case.package in (url, placing(url, place).command) and url not in case.plan.recipe.assets and "://" in url:
            sentence = f"{place} could not be had from {url}. Get it yourself, and add --asset PATH/{posixpath.basename(place)}."
            if any(name == "file_is_not_in_the_repository" and url in tried.assets for name, tried in case.tried):
                return NoRemedy(sentence)
            rest = {other: origin for other, origin in paths.downloaded.items() if origin != url}
            steps = [placing(url, other) for other in paths.downloaded]
            recipe = replace(
                with_paths(recipe, replace(paths, downloaded=rest)),
                assets=tuple(asset for asset in recipe.assets if asset != url),
                steps=tuple(step for step in recipe.steps if step not in steps),
            )
            return Remedy(recipe, sentence)
    return None


@rule(RUNNING, _MISSING, kind="broad")
def file_is_not_in_the_repository(case: Case, match: Match[str]) -> Remedy | NoRemedy | None:
    repository, path, recipe = case.survey.repository, re.sub(r"\\+", r"\\", first_group(match)), case.recipe
    name, files = (parts_of(path) or [""])[-1], reached(repository, case.use)
    if not case.survey.source or "." not in name or re.search(r"/mount/|/\.host/", path):
        return None
    own = rf"/{re.escape(posixpath.normpath(f'{case.survey.source.name}/{case.survey.source.subdir}'))}/"
    inside = re.search(rf"/workspace{own}(.*)|/site-packages/(.*)", path)
    frames = re.findall(r'File "([^"]+)"', case.log)[::-1]
    script = next((file for frame in frames for file in files if frame.endswith(f"/{file}")), "")
    place = posixpath.normpath(first_group(inside)) if inside else _place(case, path, script)
    for submodule in missing_submodules(repository.root):
        if f"/{submodule}/" in f"/{place}" or f"/{submodule}/" in f"/{path}":
            return NoRemedy(f"{name} is in the submodule {submodule}, which is missing. Give a clone that has it.")
    # A name that the code does not know may be that of a file of the user's.
    is_theirs = inside or any(posixpath.splitext(name)[0] in code for code in files.values())
    if not is_theirs or place in repository or leaves_its_folder(place) or not case.predates_data(name.split(".")[0]):
        return None
    asset = _given(case, name) or link_for(repository, place)
    if asset and not _was_tried(case, asset) and place not in paths_of(recipe).downloaded:
        if inside and inside[2]:  # The installed package would not have it, so the code is used where it lies.
            roots = repository.import_folders(place.partition("/")[0])[:1]
            place, recipe = posixpath.join(*roots, place), recipe.adding(paths=roots)
        return Remedy(
            with_file(recipe, asset, place), f"The code reads {place}, which the repository lacks, so that is added."
        )
    found = [asset] if "://" in asset else likely_downloads(repository, name)
    where = f" Its README links to {' and '.join(found)}." if found else ""
    return NoRemedy(
        f"The code reads {path}, which is not in the repository.{where} Get the file, and add --asset PATH/{name}."
    )
