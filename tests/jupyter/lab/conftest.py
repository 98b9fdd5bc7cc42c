import shutil

import pytest
from support.jupyter import JupyterServer
from support.lab import Lab, chromium
from support.model import ScriptedModel


@pytest.fixture(scope="module")
def browser():
    """No longer than a module, since Playwright's event loop runs meanwhile, and an async test could not start its own."""
    with chromium() as context:
        yield context


@pytest.fixture(scope="module")
def shared(cache, browser, tmp_path_factory):
    """One server and one page for a module, since each takes longer to start than most tests take to run."""
    with ScriptedModel() as model, JupyterServer(tmp_path_factory.mktemp("lab"), model=model) as server:
        yield Lab(browser, server), model


@pytest.fixture
def lab(shared, monkeypatch):
    lab, model = shared
    shutil.rmtree(lab.server.home, ignore_errors=True)
    monkeypatch.setenv("TOOLMAKER_HOME", str(lab.server.home))
    for record in (model.replies, model.requests, lab.errors):
        record.clear()
    yield lab
    lab.close_notebooks()
    assert not [stack for stack in lab.errors if "extensions/jupyter-toolmaker" in (stack or "")]


@pytest.fixture
def model(shared):
    return shared[1]
