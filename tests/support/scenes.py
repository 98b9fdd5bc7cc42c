"""A toolbox and a cache of a test's own, and four commands to go wrong in them, each with what must hold afterwards."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from msgspec.structs import replace

from jupyter_toolmaker.toolbox.store import Toolbox

from .faults import start
from .model import accept, act, submit
from .repositories import RIGHT, SPREAD, WRONG

SCRIPT = (act("read", path="spread.py"), submit(WRONG), submit(RIGHT), accept())


def author(request):
    """The script's next reply, judged from the request alone, so that it does not matter how often a make began."""
    judging = any(tool["function"]["name"] == "judge" for tool in request["tools"])
    return SCRIPT[-1 if judging else sum(message["role"] == "assistant" for message in request["messages"])]


class Stage:
    """`props` holds the repository, the bodies, and a toolbox and a cache in which `variance` has been made."""

    def __init__(self, props, folder, model, monkeypatch, holder=None):
        self.props, self.model, self.holder = props, model, holder
        monkeypatch.setenv("TOOLMAKER_HOME", str(folder / "home"))
        monkeypatch.setenv("TOOLMAKER_CACHE", str(folder / "cache"))
        self.folder = Path(f"/proc/{holder}/root{folder}") if holder else folder
        self.home, self.cache = self.folder / "home", self.folder / "cache"
        subprocess.run(["cp", "-a" if holder else "-al", props / "cache", self.cache], check=True)
        self.reset()

    def reset(self):
        """The toolbox as it began. The cache stays as the faults have left it."""
        shutil.rmtree(self.home, ignore_errors=True)
        shutil.copytree(self.props / "home", self.home)
        self.model.replies, self.model.requests = [author] * 100, []

    def attempt(self, *arguments, **fault):
        return start(*arguments, holder=self.holder, **fault)()

    def run(self, *arguments):
        run = self.attempt(*arguments)
        assert run.status == 0, run.output
        return run.output

    def names(self):
        return {tool["name"] for tool in json.loads(self.run("list", "--json"))}

    def call(self, name):
        return float(self.run("call", name, "--args", "[[1, 3, 5]]").splitlines()[-1])

    def environments(self):
        return sorted(path.name for path in self.cache.glob("environments/bubblewrap/built/*"))

    def forget_environments(self):
        subprocess.run(["rm", "-rf", self.cache / "environments/bubblewrap"], check=True)

    def leftovers(self):
        patterns = ("*/*/.*.partial", "*/environments/*/running/*")
        return [path for pattern in patterns for path in self.folder.glob(pattern)]

    def is_tidied_by_gc(self):
        """A day later, nothing is left of what was cut short."""
        for path in (*self.leftovers(), *self.cache.glob("environments/*/built/*")):
            os.utime(path, (path.lstat().st_mtime - 86400,) * 2)
        self.run("gc")
        return not self.leftovers() and len(self.environments()) <= len(self.names())


class Make:
    """With a model that looks, errs once, corrects itself and reviews. The environment is built on the way."""

    def __init__(self, stage):
        self.stage = stage
        self.arguments = ("make", stage.props / "stub.py", "--repo", stage.props / "spread")

    def prepare(self):
        self.stage.forget_environments()

    def _journalled(self):
        lines = (line for path in self.stage.home.glob("makes/*") for line in path.read_text().split("\n")[:-1])
        return sum('"event":"modelcall"' in line and '"replayed":true' not in line for line in lines)

    def recover(self, faults):
        stage, asked = self.stage, len(self.stage.model.requests)
        owed = 0 if "deviation" in stage.names() else len(SCRIPT) - self._journalled()
        stage.run(*self.arguments)
        assert len(stage.model.requests) - asked == owed
        assert len(stage.model.requests) <= len(SCRIPT) + faults, "only the call in flight may be lost"
        assert stage.call("deviation") == 2.0


class Import:
    """A bundle that brings its source."""

    def __init__(self, stage):
        self.stage, bundle = stage, stage.props / "deviation.tool"
        self.arguments = ("import", bundle)
        if not bundle.exists():
            stage.run("make", stage.props / "right.py", "--repo", stage.props / "spread")
            stage.run("export", "deviation", "--format", "bundle", "--to", bundle)
            stage.reset()

    def prepare(self):
        shutil.rmtree(self.stage.cache / "sources")

    def recover(self, _):
        if "deviation" not in self.stage.names():
            self.stage.run(*self.arguments)
        assert {path.name for path in self.stage.cache.glob("sources/[!.]*/*")} == set(SPREAD)
        assert self.stage.call("deviation") == 2.0


class Remove:
    """A tool with three versions."""

    arguments = ("rm", "copy")

    def __init__(self, stage):
        self.stage = stage

    def prepare(self):
        toolbox = Toolbox(self.stage.home)
        for digit in "abc":
            record = replace(toolbox.get("variance"), name="copy", version=digit * 12, key=digit * 64)
            toolbox.add(record)
            toolbox.select(record)

    def recover(self, _):
        stage = self.stage
        if "copy" in stage.names():
            assert stage.call("copy") == 4.0
            stage.run(*self.arguments)
        assert stage.names() == {"variance"}
        assert len(list(stage.home.glob("versions/[!.]*"))) == 1


class Collect:
    """Everything goes, since the one tool was removed. Then that tool comes back, and finds no half of anything."""

    arguments = ("gc",)

    def __init__(self, stage):
        self.stage = stage

    def prepare(self):
        self.stage.run("rm", "variance")

    def recover(self, _):
        assert self.stage.names() == set()
        shutil.copytree(self.stage.props / "home", self.stage.home, dirs_exist_ok=True)
