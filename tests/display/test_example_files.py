"""A call that is inserted in another folder still finds the example's files."""

from pathlib import Path

from support.repositories import write

from jupyter_toolmaker import make
from jupyter_toolmaker.core.render.examples import example_call
from jupyter_toolmaker.core.settings import settings_here
from jupyter_toolmaker.display.example_files import files_elsewhere

CODE = '''def net(plate: Path, blank: Path) -> float:
    """
    >>> net("data/od.txt", blank_file)
    1.5
    """
    import spread

    return spread.mean([float(line) for line in open(plate)]) - float(open(blank).read())
'''


def test_the_call_finds_the_files_or_says_what_to_put_in_their_place(repository, tmp_path, monkeypatch):
    blank_file, home = "blank.txt", Path.cwd()
    write(home, {"data/od.txt": "1\n3\n", blank_file: "0.5"})
    tool = make(repository, CODE)

    def call(*defined):
        return example_call(tool.record, defined, files_elsewhere(tool.record, settings_here()))

    assert call("blank_file") == 'net("data/od.txt", blank_file)'
    monkeypatch.chdir(write(tmp_path / "other", {"notes.txt": ""}))
    *setup, last = call().splitlines()
    exec("\n".join(setup), variables := {"net": tool})
    assert eval(last, variables) == 1.5
    (home / "data/od.txt").unlink()
    assert "# The example read 'data/od.txt'. If this folder lacks it" in call()
