"""What a repository names but does not hold: submodules, Git LFS files, and downloads that its README links to."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from shlex import join

from msgspec.structs import replace

from ...core.authors_machine import paths_of, with_paths
from ...core.downloads import file_name
from ...core.recipe import Recipe, Step
from ...sources.lfs import pointers_in
from ...sources.submodules import missing_submodules
from ..repository import Repository
from ..survey import Survey

WEIGHTS = re.compile(
    r"(?i)\.(pth?|pth\.tar|ckpt|h5|hdf5|pkl|npz|onnx|pb|safetensors|bin|weights|joblib|model|caffemodel|t7)(?![\w.(])"
)
_ARCHIVE = re.compile(r"(?i)\.(zip|tar|tgz|tar\.(gz|bz2|xz))$")
_LINK = re.compile(r"""(?:\[([^\]\n]*)\]\(\s*)?(https?://[^\s<>()"'`\]|]*[^\s<>()"'`\]|.,;:*])""")
_OF_DOWNLOADS = re.compile(
    r"(?i)download|weights|pre-?trained|checkpoint|wget|curl|gdown|zenodo|figshare|drive\.google"
)


@dataclass(frozen=True)
class Link:
    url: str
    text: str
    line: str
    file: str


def _of_the_file(url: str) -> str:
    """For the address of a page that shows a file, that of the file."""
    url = re.sub(r"^(https://github\.com/[^/]+/[^/]+)/blob/", r"\1/raw/", url)
    url = re.sub(r"^(https://huggingface\.co/.+?)/blob/", r"\1/resolve/", url)
    return re.sub(r"^(https://www\.dropbox\.com/.*[?&]dl=)0", r"\g<1>1", url)


@lru_cache(maxsize=2)
def links(repository: Repository) -> list[Link]:
    return [
        Link(_of_the_file(found[2]), found[1] or "", line, name)
        for name in repository.matching(
            r"(readme|install|model[_-]?zoo)(\.(md|rst|txt|markdown))?|(download|get_)[\w-]*\.sh"
        )[:50]
        for line in repository.text(name).splitlines()
        for found in _LINK.finditer(line[:2000])
    ]


def link_for(repository: Repository, path: str) -> str:
    """The one address from which the README says to get this file, or "" if there is none or a choice."""
    *folders, name = path.split("/")
    named = re.compile(rf"(?<![\w.-]){re.escape(name)}(?!\.?[\w-])").search
    stems, found = {posixpath.splitext(name)[0], *folders[-2:]}, links(repository)
    archives = [link for link in found if _ARCHIVE.search(file_name(link.url))]
    unnamed = [link for link in found if "." not in file_name(link.url) or link in archives]
    for fitting in (
        [link for link in found if file_name(link.url) == name],
        [link for link in found if named(link.text)],
        [link for link in unnamed if named(link.line)],
        [link for link in archives if _ARCHIVE.sub("", file_name(link.url)) in stems],
    ):
        urls = {link.url for link in fitting}
        closest = {url for url in urls if "/".join(["", *folders[-1:], name]) in url}
        if urls:
            return "".join(closest if len(closest) == 1 else urls if len(urls) == 1 else ())
    return ""


def likely_downloads(repository: Repository, name: str) -> list[str]:
    found = [link for link in links(repository) if not re.search(r"\.(svg|png|gif|jpg)\b|shields\.io", link.url)]
    chosen = [link for link in found if name in link.line] or [x for x in found if _OF_DOWNLOADS.search(x.line)]
    return list(dict.fromkeys(link.url for link in chosen))[:3]


def placing(asset: str, place: str) -> Step:
    return Step(join(["python", "-m", "_toolmaker_placing", asset, place]))


def with_file(recipe: Recipe, asset: str, place: str) -> Recipe:
    """The recipe, in which an address or a file of the user's is copied to `place` in the repository."""
    paths, name = paths_of(recipe), asset if "://" in asset else os.path.basename(os.path.realpath(asset))
    recipe = with_paths(recipe, replace(paths, downloaded=paths.downloaded | {place: name}))
    # Before the other steps, which may be what reads it.
    return replace(recipe, steps=tuple(dict.fromkeys([placing(name, place), *recipe.steps]))).adding(assets=[asset])


@lru_cache(maxsize=2)
def pointers(repository: Repository) -> list[str]:
    return sorted(pointers_in(repository.root, repository.files))


def absent_parts(survey: Survey, recipe: Recipe) -> Iterator[str]:
    """A sentence for each kind of part that the tool was made without."""
    repository = survey.repository
    if missing := missing_submodules(repository.root):
        yield f"It was made without the submodule {', '.join(missing[:5])}, which could not be fetched."
    if left := [name for name in pointers(repository) if name not in paths_of(recipe).downloaded]:
        more = f" and {len(left) - 5} more" if left[5:] else ""
        yield f"It was made without the Git LFS file {', '.join(left[:5])}{more}, which could not be fetched."
