"""A granted variable reaches the tool, and nothing that is kept, shared or sent."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from support.kernels import run_cells
from support.model import accept, act, submit
from support.repositories import SPREAD, STUB, commit
from support.sharing import holds

from jupyter_toolmaker.cli import main
from jupyter_toolmaker.sandbox import commands
from jupyter_toolmaker.sandbox.protocol import Access

MARK = "q7zx4w9k"  # the part of each made-up secret that no escaping changes
BODY = """    import os, spread
    token = os.environ["LAB_TOKEN"]
    print(token, [token])
    open("notes.txt", "w").write(token)
    {}
    return spread.variance(values) ** 0.5
"""


def holders(folder, mark=MARK):
    return [path for path in Path(folder).rglob("*") if path.is_file() and holds(path.read_bytes(), mark)]


def test_it_reaches_the_tool_but_not_the_toolbox_or_the_snapshot(scene, run, capsys):
    assert MARK in run("prowler.spill()")["text"]
    assert capsys.readouterr().out.count("[LAB_TOKEN]") == 2
    assert "+[LAB_TOKEN]" in scene.record.patch
    assert holders(scene.toolbox) == []
    with closing(scene.backend.open(scene.record.lock.key, Access())) as sandbox:
        places = f"~ {sandbox.layout.workspace} $TMPDIR"
        assert commands.run(sandbox, f"grep -rl {MARK} {places}; env | grep {MARK}").output == ""
    if scene.backend.name == "docker":
        image = scene.backend.image(scene.record.lock.key)
        assert MARK not in json.dumps([scene.backend.api.inspect_image(image), scene.backend.api.history(image)])


@pytest.mark.parametrize("scene", ["bubblewrap"], indirect=True)
@pytest.mark.parametrize(
    "form",
    [
        "bundle",
        "toolarena",
        *(pytest.param(f, marks=pytest.mark.full) for f in ("docker", "notebook", "bundle --offline")),
    ],
)
def test_it_reaches_no_export(run, form):
    assert main(["export", "run", "--to", ".", "--with-data", "--format", *form.split()]) == 0
    assert holders(".", "LAB_TOKEN") and not holders(".")


def test_it_reaches_no_prompt_notebook_or_lock(model, tmp_path, home, monkeypatch):
    monkeypatch.setenv("LAB_TOKEN", f'tok"\\/{MARK}')
    model.key = "sk-made-up"
    monkeypatch.setenv("OPENAI_API_KEY", model.key)
    model.replies = [
        act("shell", command="env"),
        submit(STUB + BODY.format("raise KeyError(token)")),
        submit(STUB + BODY.format("")),
        accept(),
    ]
    cells = run_cells(f"%%maketool {commit(tmp_path / 'spread', SPREAD)} --env LAB_TOKEN\n{STUB}", "deviation([1, 3])")
    assert "LAB_TOKEN=[LAB_TOKEN]" in model.last_heard(1) and model.key not in json.dumps(model.requests)
    assert MARK not in json.dumps([model.requests, cells])
    assert Path("toolmaker.lock").exists()
    assert [path.name for path in holders(home) + holders(".")] == ["notes.txt"], "only in the file that the tool wrote"
