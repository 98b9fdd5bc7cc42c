"""Real Arm environments, run by QEMU. It needs Debian's qemu-user and libc6-arm64-cross, and Linux 6.7 or later."""

import json
import subprocess
from pathlib import Path

import pytest
from support.repositories import commit, write

from jupyter_toolmaker import load, make
from jupyter_toolmaker.core.departures import departures

pytestmark = pytest.mark.full

# Arm programs are known only inside the new user namespace, which has a binfmt_misc of its own.
ENTER = r"""set -e
mount -t binfmt_misc none "$0/formats"
printf %s ':arm:M:16:\x02\x00\xb7\x00:\xfe\xff\xff\xff:'"$0/qemu:" >"$0/formats/register"
exec "$@"
"""
HOST = """
import platform
from jupyter_toolmaker.sandbox.environments import build_sandbox
from jupyter_toolmaker.sandbox.platforms import host_target

# uv asks the environment's Python for its platform, so this machine's own serves, and is much faster.
here, program = host_target(), build_sandbox.program
build_sandbox.program = lambda settings, _, spec: program(settings, here, spec)
platform.machine = lambda: "aarch64"
"""
TOOL = '''
def slope(x: list, y: list, machine: bool = False):
    """The slope of a straight line through the points.

    >>> round(slope([0, 1, 2], [1, 3.5, 5]), 9)
    2.0
    """
    import platform
    import line

    return platform.machine() if machine else line.slope(x, y)
'''
LINE = "import numpy\n\n\ndef slope(x, y):\n    return float(numpy.polyfit(x, y, 1)[0])\n"


@pytest.fixture
def on_arm(tmp_path, monkeypatch):
    qemu = '#!/bin/sh\nexec /usr/bin/qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu "$@"\n'
    folder = write(tmp_path / "arm", {"qemu": qemu, "formats/.keep": "", "sitecustomize.py": HOST})
    (folder / "qemu").chmod(0o755)

    def run(*arguments, ok=True):
        with monkeypatch.context() as patch:
            patch.setenv("PYTHONPATH", str(folder), prepend=":")
            patch.setenv("TOOLMAKER_SANDBOX", "none")
            command = ["unshare", "-Urm", "sh", "-c", ENTER, folder, "jupyter-toolmaker", *arguments]
            done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode == 0) == ok, done.stderr
        return done

    return run


def test_a_tool_from_x86_is_relocked_for_arm_and_gives_the_same_number(on_arm, command, tmp_path):
    source = commit(tmp_path / "line", {"line.py": LINE, "requirements.txt": "numpy==1.26.4\n"})
    old = make(source, TOOL, python="3.11").record.lock
    assert "locked for linux-64" in on_arm("verify", "slope", ok=False).stdout
    assert "1 recorded result(s) agree" in on_arm("relock", "slope").stderr
    record = load("slope").record
    assert record.lock.platform == "linux-aarch64"
    assert [(p.name, p.version) for p in record.lock.pypi] == [(p.name, p.version) for p in old.pypi]
    assert (record.lock.python != old.python) == any(f"python {old.python} →" in text for text in departures(record))

    def call(**arguments):
        return json.loads(on_arm("call", "slope", "--args", json.dumps({"x": [0, 2, 4]} | arguments)).stdout)

    assert call(y=[1, 2, 3]) == pytest.approx(0.5)
    assert call(y=[], machine=True) == "aarch64"
    assert (
        "relock" in command("call", "slope", "--args", '{"x": [], "y": []}', "--sandbox", "bubblewrap", ok=False).stderr
    )


def test_a_pin_that_has_no_arm_build_is_not_lifted(on_arm, tmp_path):
    project = '[project]\nname = "line"\nversion = "1"\ndependencies = ["intel-cmplr-lic-rt==2023.2.0", "numpy"]\n'
    source = commit(tmp_path / "line", {"line.py": LINE, "pyproject.toml": project})
    Path("tool.py").write_text(TOOL)
    said = on_arm("make", "tool.py", "--repo", source, "--python", "3.11", ok=False).stderr
    assert "exist for x86 and not for linux-aarch64" in said and "--sandbox docker" in said
