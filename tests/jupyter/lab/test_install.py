import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect
from support.jupyter import JupyterServer
from support.lab import Lab

CHECKOUT = Path(__file__).parents[3]


def run(*command):
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.full
@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_elsewhere_the_extension_is_enabled_and_the_quickstart_runs(way, browser, tmp_path):
    """Of what is committed. The wheel is built from the sdist, so both must be complete."""
    requirement = f"git+{CHECKOUT.as_uri()}@{run('git', '-C', CHECKOUT, 'rev-parse', 'HEAD').strip()}"
    if way == "wheel":
        run("git", "clone", "--quiet", CHECKOUT, tmp_path / "clone")
        run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", tmp_path / "clone")
        (requirement,) = tmp_path.glob("dist/*.whl")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    programs = tmp_path / "venv/bin"
    run(programs / "pip", "install", "--quiet", "--no-compile", requirement)

    listed = run(programs / "jupyter-labextension", "list")
    (line,) = [line for line in listed.splitlines() if "jupyter-toolmaker" in line]
    assert "enabled" in line and "OK" in line

    with JupyterServer(tmp_path / "lab", installed=programs / "python") as server:
        shutil.copy(CHECKOUT / "notebooks/quickstart.ipynb", server.root)
        lab = Lab(browser, server)
        lab.show("quickstart.ipynb")
        lab.idle()
        lab.run_all()
        expect(lab.ours("card")).to_contain_text("find_shifts", timeout=900_000)
        lab.idle()
        outputs = [output for cell in lab.cells() for output in cell.get("outputs", ())]
        assert outputs and "error" not in {output.output_type for output in outputs}
        lab.command("toolmaker:show")
        expect(lab.panel.get_by_role("option")).to_contain_text("find_shifts")
        lab.page.close()
