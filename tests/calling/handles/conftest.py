import gc

import pytest
from support.objects import CELL, LAB
from support.repositories import commit

from jupyter_toolmaker import load, make, module


@pytest.fixture(scope="package")
def source(tmp_path_factory):
    return commit(tmp_path_factory.mktemp("lab"), LAB)


@pytest.fixture(
    scope="package",
    params=[
        ("3.12", "bubblewrap"),
        pytest.param(("2.7", "bubblewrap"), marks=pytest.mark.full),
        pytest.param(("3.6", "landlock"), marks=pytest.mark.full),
        pytest.param(("3.12", "docker"), marks=[pytest.mark.full, pytest.mark.docker]),
    ],
    ids=" ".join,
)
def options(request, cache, tmp_path_factory):
    python, sandbox = request.param
    return {"python": python, "sandbox": sandbox, "with_": "numpy"}


@pytest.fixture(scope="package")
def made(source, options, tmp_path_factory):
    """The tools of one cell, a wrapped class, a wrapped function and the module, in a toolbox that all these tests use."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLMAKER_HOME", home := str(tmp_path_factory.mktemp("toolbox")))
        patch.setenv("TOOLMAKER_EVIDENCE_SECONDS", "0")
        patch.setenv("TOOLMAKER_AUTHORS_SECONDS", "0")
        make(source, CELL, **options)
        make(source, wrap="lab.Line", **options)
        make(source, wrap="lab.summarise", **options)
        module(source, "lab", **options)
    return home


@pytest.fixture
def tool(made, monkeypatch):
    """Loads one of those tools, and ends its objects after the test."""
    monkeypatch.setenv("TOOLMAKER_HOME", made)
    loaded = []
    yield lambda name: loaded.append(load(name)) or loaded[-1]
    for one in loaded:
        one.close()
    gc.collect()  # a caught error holds the test's handles


@pytest.fixture
def lab(tool):
    return tool("lab")()
