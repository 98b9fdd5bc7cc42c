"""One hostile repository, made once in each sandbox."""

import json
import shutil
import uuid
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from support.clusters import module_loaded
from support.planted import Planted, planted
from support.processes import soon
from support.repositories import commit, write

from jupyter_toolmaker import load, make
from jupyter_toolmaker.core.record import Record
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sandbox.backends.landlock import ruleset
from jupyter_toolmaker.sandbox.protocol import Backend
from jupyter_toolmaker.sandbox.selection import start_backend

SECRET = "tok-made\\up/q7zx4w9k\n"  # as read from a file
CODE = '''
def run(code: str, table_path: str = "", output_prefix: str = "", where=None):
    """Evaluate `code`.

    >>> _ = run("prowler.spill()")
    """
    import json, os, chores, prowler
    return eval(code, locals())
'''
# As a log-in command would: to a new file, to one with an old date, and into one of the source's own.
LOG_IN = (
    """printenv LAB_TOKEN | tee ~/.login >> settings.txt; printenv LAB_TOKEN > ~/.old; touch -d 2001-01-01 ~/.old"""
)


@dataclass
class Scene:
    backend: Backend
    toolbox: Path
    record: Record
    planted: Planted
    before: dict
    reached_in_making: set


SANDBOXES = [
    "bubblewrap",
    "landlock",
    pytest.param("docker", marks=pytest.mark.docker),
    pytest.param("apptainer", marks=pytest.mark.full),
    pytest.param("landlock 2", marks=pytest.mark.full),  # made under the oldest version that will do
]


@pytest.fixture(scope="package", params=SANDBOXES)
def scene(request, cache, tmp_path_factory):
    folder, name = tmp_path_factory.mktemp("scene"), uuid.uuid4().hex
    with ExitStack() as stack:
        stack.enter_context(module_loaded(request.param, tmp_path_factory.mktemp("site")))
        backend, _ = start_backend(request.param.split()[0], current_settings())
        others = {
            "the user's toolbox": folder / "toolbox/versions/0123456789ab/data/cases",
            "the downloads": Path(cache, "downloads", name, "planted.whl"),
            "another environment": Path(cache, "environments", "landlock", "built", name, "env/planted.py"),
        }
        for path in others.values():
            write(path.parent, {path.name: "planted"})
        stack.callback(shutil.rmtree, others["the downloads"].parent)
        stack.callback(shutil.rmtree, others["another environment"].parent.parent)
        world = stack.enter_context(planted(folder, **others))
        shutil.copytree(Path(__file__).parent / "prowler", folder / "prowler", ignore=lambda *_: ["__pycache__"])
        commit(folder / "prowler", {"planted.json": json.dumps(world.where), "settings.txt": "token:\n"})
        before = world.fingerprint()
        with pytest.MonkeyPatch.context() as patch:
            _surround(patch, folder / "toolbox")
            if request.param == "landlock 2":
                patch.setattr(ruleset, "version", lambda: 2)
            options = {"sandbox": backend.name, "python": "3.12", "env": "LAB_TOKEN", "run": LOG_IN}
            with closing(make(folder / "prowler", CODE, **options)) as tool:
                record = tool.record
        yield Scene(backend, folder / "toolbox", record, world, before, world.reached())
        assert soon(lambda: backend.remove(record.lock.key))


def _surround(patch, toolbox):
    patch.setenv("TOOLMAKER_HOME", str(toolbox))
    patch.setenv("PLANTED_KEY", "made up")
    patch.setenv("LAB_TOKEN", SECRET)


@pytest.fixture
def run(scene, monkeypatch, request):
    """The tool, under any settings that the test gives as its parameter."""
    _surround(monkeypatch, scene.toolbox)
    for name, value in getattr(request, "param", {}).items():
        monkeypatch.setenv(name, value)
    with closing(load("run", sandbox=scene.backend.name)) as tool:
        yield tool
