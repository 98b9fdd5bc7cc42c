"""One repository, as a tool in each sandbox and as plain code on the same Python and packages.

TOOLMAKER_TEST_SEEDS=0-2 tries those seeds, and in every pair of a sandbox and an age.
"""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.clusters import module_loaded

from jupyter_toolmaker import Tool, make
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.core.spec.functions import function_spec

SUBJECT = Path(__file__).parent / "subject"
AGES = {"new": {"python": "3.12"}, "2021": {"date": "2021-03-01"}, "2018": {"date": "2018-06-01"}}
_SEEDS = os.environ.get("TOOLMAKER_TEST_SEEDS")
EVERY_PAIR = [
    f"{sandbox}-{age}" for sandbox in ("bubblewrap", "apptainer", "landlock", "docker", "none") for age in AGES
]
EACH_ONCE = [pair for pair in EVERY_PAIR if pair.startswith("bubblewrap") or pair.endswith("new")]


def pytest_generate_tests(metafunc):
    """Every test runs in each sandbox and at each age. Pairs that its module does not list as QUICK are in the full suite."""
    if "subject" in metafunc.fixturenames:
        names = EVERY_PAIR if _SEEDS else EACH_ONCE
        marks = {
            n: [pytest.mark.docker] * ("docker" in n) + [pytest.mark.full] * (n not in metafunc.module.QUICK)
            for n in names
        }
        metafunc.parametrize(
            "subject", [pytest.param(name, marks=marks[name]) for name in names], indirect=True, scope="package"
        )
    if "seed" in metafunc.fixturenames:
        first, _, last = (_SEEDS or "0").partition("-")
        metafunc.parametrize("seed", range(int(first), int(last or first) + 1))


def _made(sandbox, age):
    packages = ["numpy", "pandas", "scipy", "python-dateutil"]
    return make(SUBJECT, "def nothing():\n    return None", sandbox=sandbox, with_=packages, **AGES[age]).record


@dataclass
class Subject:
    sandbox: str
    age: str
    record: object
    python: Path

    def tool(self, code):
        """With no examples, so that no check of a make stands between a fault and the test."""
        spec = function_spec(code)
        return Tool(replace(self.record, name=spec.name, spec=spec, code=code), current_settings(), self.sandbox)

    def natively(self, code, *calls):
        variables = {"TZ": os.environ["TZ"], "LANG": "C.UTF-8", "NATIVE": "1", "TOOLMAKER_REPO": str(SUBJECT)}
        variables |= {name: value for name, value in os.environ.items() if name.endswith("_NUM_THREADS")}
        asked = json.dumps({"code": code, "calls": calls})
        done = subprocess.run(
            [self.python, "-B", SUBJECT / "native.py"], input=asked, env=variables, capture_output=True, text=True
        )
        assert not done.returncode, done.stderr
        return json.loads(done.stdout)


@pytest.fixture(scope="package")
def subject(request, cache, tmp_path_factory):
    sandbox, age = request.param.split("-")
    python = Path(cache, "environments/none/keys", _made("none", age).lock.key, "env/bin/python").resolve()
    with module_loaded(sandbox, tmp_path_factory.mktemp("site")):
        yield Subject(sandbox, age, _made(sandbox, age), python)


@pytest.fixture(autouse=True)
def away_from_greenwich():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "America/New_York")
        time.tzset()
        yield
    time.tzset()
