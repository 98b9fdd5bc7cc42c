import os
import signal
import subprocess
import sys

import pytest
from hypothesis import settings
from support.model import ScriptedModel
from support.repositories import SPREAD, commit
from support.sites import Site

from jupyter_toolmaker.sandbox.environments import conda

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

# A shell starts a background job with interrupts ignored, and several tests send one.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Downloads are shared by the whole run, and by later runs if TOOLMAKER_TEST_CACHE names a folder.
_CACHE = os.environ.get("TOOLMAKER_TEST_CACHE")


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """The cache of the whole run. From here on, nothing of the developer's own settings is seen."""
    shared = tmp_path_factory.getbasetemp()
    shared = shared.parent if "PYTEST_XDIST_WORKER" in os.environ else shared
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("TOOLMAKER_", "OPENAI_")) and not name.startswith("TOOLMAKER_DOCKER_"):
                patch.delenv(name)
        patch.setenv("TOOLMAKER_CACHE", _CACHE or str(shared / "cache"))
        patch.setenv("TOOLMAKER_HOME", str(tmp_path_factory.mktemp("toolbox")))
        patch.setenv("TOOLMAKER_SEARCH_BY_MEANING", "0")  # tests/toolbox turns it on
        patch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path_factory.mktemp("jupyter")))
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        patch.setenv("PATH", os.path.dirname(sys.executable), prepend=os.pathsep)
        yield os.environ["TOOLMAKER_CACHE"]


@pytest.fixture(scope="session", autouse=True)
def conda_is_asked_once():
    """Nearly every make asks conda-forge for the same Python, and solving is a third of a small make."""
    solve, answers = conda.solve, {}

    def remembered(settings, target, specs, *more, **named):
        question = repr((settings.cache_path, settings.channels, target, list(specs), more, named))
        if question not in answers:
            answers[question] = solve(settings, target, specs, *more, **named)
        return answers[question]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conda, "solve", remembered)
        yield


@pytest.fixture(autouse=True)
def home(cache, tmp_path, monkeypatch):
    """Each test has its own toolbox, and works in its own folder."""
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("TOOLMAKER_HOME", str(tmp_path / "toolbox"))
    return tmp_path / "toolbox"


@pytest.fixture
def model(monkeypatch):
    """A scripted endpoint, set as the model. Fill `model.replies`; read `model.requests`."""
    with ScriptedModel() as endpoint:
        monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url + "/v1")
        monkeypatch.setenv("OPENAI_API_KEY", endpoint.key)
        monkeypatch.setenv("TOOLMAKER_MODEL", "gpt-4o")
        yield endpoint


@pytest.fixture
def site():
    """A web site on loopback. Fill `site.pages`; read `site.visits`."""
    with Site() as server:
        yield server


@pytest.fixture
def repository(tmp_path):
    """A git repository of the small package `spread`."""
    return commit(tmp_path / "spread", SPREAD)


@pytest.fixture
def command():
    """Runs `jupyter-toolmaker` as a user would."""

    def run(*arguments, ok=True):
        done = subprocess.run(["jupyter-toolmaker", *map(str, arguments)], capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stderr
        assert "jupyter_toolmaker/" not in done.stderr, "a traceback of ours was shown"
        return done

    return run
