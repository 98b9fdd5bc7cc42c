"""The differential tests can fail: each fault that they are there for is put back in a copy of the package."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

import jupyter_toolmaker

HERE = Path(__file__).parent
FAULTS = yaml.safe_load((HERE / "faults.yaml").read_text())


def test_each_fault_still_has_its_place_in_the_source():
    package = Path(jupyter_toolmaker.__file__).parent
    assert [name for name, (file, old, *_) in FAULTS.items() if old not in (package / file).read_text()] == []


@pytest.mark.full
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_that_is_put_back_is_found(name, cache, tmp_path):
    file, old, new, tests = FAULTS[name]
    package = shutil.copytree(Path(jupyter_toolmaker.__file__).parent, tmp_path / "edited/jupyter_toolmaker")
    edited = (package / file).read_text().replace(old, new, 1)
    compile(edited, file, "exec")
    (package / file).write_text(edited)
    variables = os.environ | {"PYTHONPATH": str(package.parent), "TOOLMAKER_TEST_CACHE": cache}
    chosen = ["-m", "", "-k", f"bubblewrap and {tests}", f"--ignore={__file__}", HERE]
    command = ["pytest", "-qx", "--tb=short", f"--basetemp={tmp_path}/inner", *chosen]
    report = subprocess.run(command, env=variables, capture_output=True, text=True).stdout
    assert "\n1 failed" in report and "NameError" not in report, report
