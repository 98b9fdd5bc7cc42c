"""A set-up command, with an asset and a path in the repository: it puts the asset where the code looks for it."""

import json
import os
import re
import shutil
import sys
import tarfile
import zipfile
from typing import Any, Dict


def _members(path: str) -> Dict[str, Any]:
    """If it is an archive, a function that opens each of its files, by name."""
    if zipfile.is_zipfile(path):
        zipped = zipfile.ZipFile(path)
        return {name: lambda name=name: zipped.open(name) for name in zipped.namelist() if not name.endswith("/")}
    if tarfile.is_tarfile(path):
        tar = tarfile.open(path)  # noqa: SIM115
        return {one.name: lambda one=one: tar.extractfile(one) for one in tar.getmembers() if one.isfile()}
    return {}


def _write(source: Any, place: str) -> None:
    if not os.path.isdir(os.path.dirname(place)):
        os.makedirs(os.path.dirname(place))
    with open(place, "wb") as file:
        shutil.copyfileobj(source, file)


def main(asset: str, wanted: str) -> None:
    name = json.loads(os.environ.get("TOOLMAKER_URLS", "{}")).get(asset, asset)
    path, place = os.path.join(os.environ["TOOLMAKER_ASSETS"], name), os.path.join(os.environ["TOOLMAKER_REPO"], wanted)
    parts = wanted.split("/")
    members = {} if os.path.basename(path) == parts[-1] else _members(path)
    ends = ("/" + "/".join(parts[start:]) for start in range(len(parts)))
    found = next(filter(None, ([one for one in members if ("/" + one).endswith(end)] for end in ends)), [])
    if len(found) == 1:  # with the files beside it, such as a checkpoint's index or a vocabulary
        folder = found[0][: -len(parts[-1])]
        for one in (one for one in members if one.startswith(folder) and ".." not in one.split("/")):
            beside = os.path.join(os.path.dirname(place), one[len(folder) :].lstrip("/"))
            if one == found[0] or not os.path.lexists(beside):
                _write(members[one](), beside)
    elif found or (members and re.search(r"\.(zip|tar|tgz|gz|bz2|xz)$", path) and not path.endswith(parts[-1])):
        sys.exit("Error: {} holds {} files named {}.".format(asset, len(found), parts[-1]))
    else:  # Checkpoints are zip files themselves.
        with open(path, "rb") as file:
            _write(file, place)


if __name__ == "__main__":
    main(*sys.argv[1:])
