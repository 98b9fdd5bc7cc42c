"""A tool whose examples read the user's data, and ways to alter what it is exported as."""

import base64
import hashlib
import io
import json
import os
import re
import subprocess
import zipfile
from pathlib import Path

import msgspec
import pytest
from msgspec.structs import replace

from jupyter_toolmaker import make
from jupyter_toolmaker.toolbox.versions import version_of

from .repositories import SPREAD, commit

USER_VALUES = ("7314159", "8271828")  # one is in a variable of the user, and one in a file
SUMMARY = '''def summary(values: list, scale: float = 1.0, more: Path = None) -> dict:
    """The mean and variance of `values`, and of those in the file `more`.

    >>> summary([1, 3, 5])["variance"]
    4.0
    >>> mine = [*doses, 1]
    >>> summary(mine)["mean"] > 0
    True
    >>> summary([0], more="doses.txt")["mean"] > 0
    True
    """
    import spread

    values = [scale * float(value) for value in [*values, *(more.read_text().split() if more else ())]]
    print("largest:", max(values))
    return {"mean": spread.mean(values), "variance": spread.variance(values), "largest": max(values)}
'''


@pytest.fixture(scope="session")
def made(cache, tmp_path_factory):
    """Made once, in a toolbox of its own, from a folder that nobody else has."""
    folder = tmp_path_factory.mktemp("maker")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLMAKER_HOME", str(folder / "toolbox"))
        patch.chdir(folder)
        Path("doses.txt").write_text(f"{USER_VALUES[1]} 2")
        doses = [int(USER_VALUES[0]), 2]  # noqa: F841 - the examples name it
        tool = make(commit(folder / "spread", SPREAD), SUMMARY)
    yield tool
    tool.close()


def holds(content, mark):
    """Also inside an archive, and inside the archive that a notebook carries as text."""
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return any(holds(archive.read(name), mark) for name in archive.namelist())
    carried = re.findall(rb"UEsDB[\w+/]+", re.sub(rb'\\n|[\s",]', b"", content))
    return mark.encode() in content or any(holds(base64.b64decode(text + b"=="), mark) for text in carried)


def members(bundle):
    with zipfile.ZipFile(bundle) as zipped:
        return {name: zipped.read(name) for name in zipped.namelist()}


def rewritten(bundle, changes, listed=None, **manifest):
    """The bundle with other members (None removes one), and by default with a list of hashes to match."""
    files = {name: content for name, content in (members(bundle) | changes).items() if content is not None}
    old = json.loads(files.pop("bundle.json"))
    hashes = {name: {"sha256": hashlib.sha256(content).hexdigest()} for name, content in files.items()}
    files["bundle.json"] = json.dumps(
        old | {"members": old["members"] if listed == "as before" else hashes | (listed or {})} | manifest
    )
    with zipfile.ZipFile("other.zip", "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return Path("other.zip")


def as_another(record, **changes):
    """A whole and consistent record, such as a stranger's toolbox could hold."""
    lock = replace(record.lock, **changes.pop("lock", {}))
    record = replace(record, lock=lock, **changes)
    return replace(record, version=version_of(record))


def with_record(bundle, record, **changes):
    return rewritten(bundle, {"tool.json": msgspec.json.encode(record), **changes})


def offline(*arguments, cache):
    """The command, with an empty cache and no network."""
    command = ["unshare", "--map-current-user", "--net", "jupyter-toolmaker", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | {"TOOLMAKER_CACHE": str(cache)}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
