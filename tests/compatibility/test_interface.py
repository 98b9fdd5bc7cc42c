"""What was offered stays offered, and docs/reference.md lists all that is."""

import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

import jupyter_toolmaker
from jupyter_toolmaker.core.old_imports import MOVED

HERE, PACKAGE = Path(__file__).parent, Path(jupyter_toolmaker.__file__).parent
REFERENCE = (HERE.parents[1] / "docs/reference.md").read_text()


@pytest.fixture(scope="module")
def offered(cache):
    done = subprocess.run([sys.executable, HERE / "describe_interface.py"], capture_output=True, text=True)
    assert not done.returncode, done.stderr
    return done.stdout.splitlines()


def listed_names():
    """From the reference's tables of Python names: for each module, the names in its row."""
    rows = re.findall(r"(?m)^\| `(jupyter_toolmaker[\w.]*)` \|(.*)", REFERENCE)
    return {module: set(re.findall(r"`(\w+)[`(]", text)) for module, text in rows}


def test_all_that_b020946_offered_is_still_there(offered):
    released = (HERE / "interface-b020946.txt").read_text().splitlines()
    assert len(released) > 500 and sorted(set(released) - set(offered)) == []


def test_the_reference_lists_every_command_flag_magic_and_route(offered):
    missing = []
    for kind, *words in (fact.split() for fact in offered if not fact.startswith("python")):
        wanted = " ".join(words) if kind == "route" else words[-1]
        missing += [] if re.search(rf"[`\[ ]{re.escape(wanted)}[`\] ]", REFERENCE) else [" ".join(words)]
    assert missing == []


def test_the_loose_modules_are_the_public_ones_and_the_reference_lists_their_names():
    loose = [f"jupyter_toolmaker.{path.stem}" for path in PACKAGE.glob("[!_]*.py")]
    listed = listed_names()
    for module in ("jupyter_toolmaker", *loose):
        assert listed.pop(module) == set(import_module(module).__all__), module
    for module, names in listed.items():
        assert [name for name in names if not hasattr(import_module(module), name)] == []


def test_every_package_says_that_it_is_internal():
    packages = [import_module(f"jupyter_toolmaker.{path.parent.name}") for path in PACKAGE.glob("*/__init__.py")]
    assert len(packages) > 10
    assert [package.__name__ for package in packages if not package.__doc__.startswith("Internal")] == []


@pytest.mark.parametrize("old", MOVED)
def test_an_old_import_path_gives_the_very_same_objects(old):
    new, names = MOVED[old]
    then, now = (import_module(f"jupyter_toolmaker.{module}") for module in (old, new))
    assert all(getattr(then, name) is getattr(now, name) for name in names.split())
