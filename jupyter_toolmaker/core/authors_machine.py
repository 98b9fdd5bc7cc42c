"""What stands in for the authors' machine. A recipe holds it in variables, which each Python process reads at start-up."""

import json

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .recipe import Recipe

PATHS = "TOOLMAKER_AUTHORS_PATHS"
CPU_FOR_GPU = "TOOLMAKER_CPU_FOR_GPU"  # "1", or "claim" for code that will not start unless it is told of a GPU
HEADLESS = "TOOLMAKER_HEADLESS"


class AuthorsPaths(Struct, frozen=True, omit_defaults=True):
    """The paths that the code is written with. Targets are relative to the repository, and "" is its top folder."""

    # Each has one target, several between which nothing decides, or none if only a longer path can tell.
    absolute: dict[str, list[str]] = {}
    # Each has its targets by the folder of the script that names it.
    relative: dict[str, dict[str, str]] = {}
    respelt: list[str] = []  # parts of paths that fit only in another letter case, or with backslashes
    entered: bool = False  # the code changes to one of these folders
    pointers: list[str] = []  # Git LFS pointers, which must not be read in their files' place
    edited: list[str] = []  # files in which the absolute paths were replaced
    downloaded: dict[str, str] = {}  # files that the repository lacks, each with where it came from


def paths_of(recipe: Recipe) -> AuthorsPaths:
    try:
        return msgspec.json.decode(dict(recipe.variables).get(PATHS, "{}"), type=AuthorsPaths)
    except msgspec.DecodeError:  # a colleague's record may hold any text
        return AuthorsPaths()


def with_paths(recipe: Recipe, paths: AuthorsPaths) -> Recipe:
    if paths == paths_of(recipe):
        return recipe
    text = json.dumps(msgspec.to_builtins(paths), sort_keys=True).replace("$", "\\u0024")  # or it would be expanded
    return replace(recipe, variables=(*(pair for pair in recipe.variables if pair[0] != PATHS), (PATHS, text)))
