"""Replacing the authors' absolute paths in the source itself, for code that Python's hooks do not reach."""

import json
import re
from collections.abc import Mapping
from shlex import join

from msgspec.structs import replace

from ...core.authors_machine import paths_of, with_paths
from ...core.recipe import Recipe, Step
from ...sandbox.environments.guest.path_matching import parts_of

# For Python 2 and 3. What follows the replaced part, up to the path's end, gets forward slashes.
_EDIT = r"""import json, os, re, sys
root, (names, targets) = os.environ["TOOLMAKER_REPO"], json.loads(sys.argv[1])
def replaced(found):
    target = next(target for (_, target), text in zip(targets, found.groups()) if text)
    return os.path.join(root, target).rstrip("/").encode("utf-8") + re.sub(b"\\\\+", b"/", found.groups()[-1])
pattern = r"(?<![\w.}/\\])(?:%s)(?![\w.-])((?:(?:/|\\\\?(?![\"']))[\w.*-]*)*)" % "|".join("(%s)" % one for one, _ in targets)
for path in (os.path.join(root, name) for name in names):
    text = re.sub(pattern.encode("utf-8"), replaced, open(path, "rb").read())
    with open(path, "wb") as file: file.write(text)"""


def pattern_for(path: str) -> str:
    """Matches the path with any separators, escaped or not."""
    start = r"[\\/]+" if path.startswith("\\") else "/" * path.startswith("/")
    return start + r"[\\/]+".join(map(re.escape, parts_of(path)))


def with_edits(recipe: Recipe, files: Mapping[str, str]) -> Recipe:
    """The recipe with a step that edits those of `files` which name a path with a certain target."""
    paths = paths_of(recipe)
    certain = sorted((path for path, targets in paths.absolute.items() if len(targets) == 1), key=len, reverse=True)
    fresh = {name: code for name, code in files.items() if name not in paths.edited}
    used = [path for path in certain if any(re.search(pattern_for(path), code) for code in fresh.values())][:90]
    names = [name for name, code in fresh.items() if any(re.search(pattern_for(path), code) for path in used)]
    if not names:
        return recipe
    targets = [(pattern_for(path), paths.absolute[path][0]) for path in used]
    step = Step(join(["python", "-c", _EDIT, json.dumps([names, targets])]), "before")
    return with_paths(recipe, replace(paths, edited=[*paths.edited, *names])).adding(steps=[step])
