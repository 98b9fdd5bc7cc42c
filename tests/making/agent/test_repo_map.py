"""What the model is shown of a repository, and what the reviewer is told."""

import pytest
from support.model import accept, act, submit
from support.repositories import RIGHT, STUB, write

from jupyter_toolmaker import make
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.making.agent.repo_map import map_repository

TASK = "Smooth the noisy signal with a moving window, by `{}`, and return the smoothed signal."
DECOYS = "".join(
    f'def smooth_signal_{n}(signal, window):\n    """{"Smooth the noisy signal with a moving window. " * 40}"""\n    return {n}\n'
    for n in range(60)
)


def mapped(folder, files, task):
    found = survey(Source("folder", str(folder), "lab", "", "2024-03-01"), write(folder, {"lab.py": DECOYS} | files))
    return map_repository(found, task, 12_000)


@pytest.mark.parametrize(
    ("file", "name", "code"),
    [
        ("changepoint.py", "sgf", f'def sgf(x):\n    """{"Words. " * 2000}"""\n    return 271828'),
        ("core.py", "_kernel", "if True:\n    def _kernel(x):\n        return 271828"),
        ("core.py", "sgf", "def sgf(x):\n    return _inner(x)\ndef _inner(x):\n    return 271828"),
        ("core.py", "Sgf.run", "class Sgf:\n    def run(self):\n        return 271828"),
        ("examples/demo.py", "sgf", "def sgf(x):\n    return 271828"),
        ("old.py", "sgf", "def sgf(x):\n    print x\n    return 271828"),
        ("sgf.m", "sgf", "function [y, z] = sgf(x)\ny = 271828;"),
        ("R/a.R", "sg.filter", "sg.filter <- function(x) 271828"),
    ],
    ids=lambda value: value[:20],
)
def test_the_body_of_the_function_that_the_task_names_comes_first(tmp_path, file, name, code):
    definitions = mapped(tmp_path, {file: code}, TASK.format(name)).definitions
    assert definitions[0].startswith(f"[{file}:")
    assert "271828" in "".join(one for one in definitions if one.startswith(f"[{file}:"))
    assert sum(map(len, definitions)) < 6500


def test_licences_and_rows_of_data_take_no_room(tmp_path):
    rows = "".join(f"s{n},{n}.5,treated\n" for n in range(150))
    files = {
        "README.md": f"To smooth a signal, give a table:\n\nsample,signal,arm\n{rows}",
        "README.csv": rows,
        "examples/use.py": "# Copyright 2020\n# It comes without any warranty.\nimport lab\nlab.smooth_signal_1([1], 3)",
    }
    found = mapped(tmp_path, files, TASK.format("smooth_signal_1"))
    (docs,), (usage,) = found.docs, found.usage
    assert "sample,signal,arm\ns0,0.5" in docs and "s9," not in docs and "[147 more rows]" in docs
    assert usage == "[examples/use.py]\nimport lab\nlab.smooth_signal_1([1], 3)"


def test_the_reviewer_is_told_its_actions_and_a_case_can_use_each_variable_that_it_is_told_of(model, repository):
    write(".", {"values.txt": "1 3 5"})
    stub = STUB.replace("[1, 3, 5]", "list(map(int, open('values.txt').read().split()))")
    model.replies = [
        submit(RIGHT.replace(STUB, stub)),
        act("try_cases", cases=["print(open(_path_0).read() * 2)"]),
        accept(),
    ]
    make(repository, stub, python="3.12")
    told = model.requests[1]["messages"][0]["content"]
    assert all(f"`{action['function']['name']}`" in told for action in model.requests[1]["tools"])
    assert "_path_0 = 'values.txt'" in model.last_heard(1) and "1 3 51 3 5" in model.last_heard(2)
