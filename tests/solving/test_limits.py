"""The code of a solve cannot fill the user's disk, even with a file that takes no room in its sandbox."""

import pytest
from support.model import act
from support.repositories import RUN

from jupyter_toolmaker import make, solve


def test_files_past_the_disk_limit_are_not_copied_out(model, monkeypatch):
    model.replies = [act("answer", reasoning="None needed.", code="answer = 1")]
    solve("What is one?")  # builds the environment, which is larger than the limit
    monkeypatch.setenv("TOOLMAKER_MAX_DISK", "50MB")
    sparse = "open('first.txt', 'w')\nopen('huge.bin', 'wb').truncate(200_000_000)\nanswer = 1"
    codes = sparse, "open('small.txt', 'w')\nanswer = 2"
    model.replies = [act("answer", reasoning="Write it.", code=code) for code in codes]
    solution = solve("Which files?")
    assert "0.05 GB of disk" in model.last_heard() and "TOOLMAKER_MAX_DISK" in model.last_heard()
    assert (solution.answer, [file.name for file in solution.files]) == (2, ["small.txt"])


@pytest.mark.full
def test_nor_are_they_copied_for_a_tool(model, repository, monkeypatch):
    make(repository, RUN)
    model.replies = [act("answer", reasoning="None needed.", code="answer = 1")]
    solve("What is one?")
    monkeypatch.setenv("TOOLMAKER_MAX_DISK", "50MB")
    codes = "open('huge.csv', 'wb').truncate(60_000_000)\nanswer = run('1', 'huge.csv')", "answer = run('2')"
    model.replies = [act("answer", reasoning="Call it.", code=code) for code in codes]
    assert solve("What does `run` give?").answer == 2
    assert "files take more than 0.05 GB" in model.last_heard()
