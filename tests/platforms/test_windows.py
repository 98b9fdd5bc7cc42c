"""On Windows, each way in says to use WSL before it can meet a module that is missing there."""

import subprocess
import sys

import pytest

WINDOWS = """
import sys


class Windows:
    def find_spec(name, path=None, target=None):
        if name == "jupyter_toolmaker":  # not sooner, since the standard library would want Windows' own modules
            sys.platform = "win32"
            sys.modules.update(dict.fromkeys(["fcntl", "resource", "pwd", "grp", "termios"]))


sys.meta_path.insert(0, Windows)
"""
SERVER = """
import logging
from jupyter_server.extension.manager import ExtensionManager
assert not ExtensionManager(log=logging.getLogger()).add_extension("jupyter_toolmaker", enabled=True)
"""
LOAD = "from IPython.core.interactiveshell import InteractiveShell as S; S.instance().run_cell('%load_ext jupyter_toolmaker')"


@pytest.mark.parametrize(
    ("command", "bare"),
    [
        (["python", "-c", "import jupyter_toolmaker"], False),
        (["python", "-c", "from jupyter_toolmaker.reproducing import rebuild"], False),
        (["python", "-c", SERVER], False),
        (["python", "-c", LOAD], True),
        (["python", "-m", "jupyter_toolmaker", "doctor"], True),
        (["jupyter-toolmaker", "doctor"], True),
    ],
    ids=["import", "exported notebook", "server", "load_ext", "module", "command"],
)
def test_each_entry_points_to_wsl(command, bare, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(WINDOWS)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    done = subprocess.run([sys.executable if command[0] == "python" else command[0], *command[1:]], capture_output=True)
    said = (done.stdout + done.stderr).decode()
    assert "Run `wsl --install`" in said and "ImportError" not in said and "ModuleNotFoundError" not in said
    assert not bare or "Traceback" not in said
