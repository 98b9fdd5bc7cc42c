"""A package is taken for the name of a missing module or program only if it cannot be a stranger's."""

import hashlib
import io
import json
import zipfile

import pytest
from support.repositories import commit, tarred, write

from jupyter_toolmaker import make
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import MakeError
from jupyter_toolmaker.installing import package_files
from jupyter_toolmaker.installing.plan import plan
from jupyter_toolmaker.installing.repairs import Repairs, cause_of
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.environments.builder import Failed
from jupyter_toolmaker.sandbox.environments.failure import Failure
from jupyter_toolmaker.sandbox.selection import choose_backend

NO_PAIRS = "ModuleNotFoundError: No module named 'pairs'"
NO_HELPER = "/bin/sh: 1: helper: not found"
ANSWER = 'def answer():\n    """\n    >>> answer()\n    42\n    """\n    import lab\n    return lab.answer()'


def wheel(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, "")
    return content.getvalue()


class Registries:
    """A package index and a conda channel on loopback."""

    def __init__(self, site):
        self.site, self.builds = site, {}
        site.pages["/channel/noarch/repodata.json"] = {"packages": self.builds}

    def release(self, name, content, date="2018-01-01", ending="-py3-none-any.whl"):
        file = {"filename": f"{name}-1{ending}", "url": f"{self.site.url}/{name}-1{ending}", "hashes": {}}
        file |= {"upload-time": f"{date}T00:00:00Z"} if date else {}
        page = {"meta": {"api-version": "1.0"}, "name": name, "files": [file]}
        self.site.pages[f"/simple/{name}/"] = 200, {"Content-Type": "application/vnd.pypi.simple.v1+json"}, page
        self.site.pages[f"/{name}-1{ending}"] = content

    def build(self, name, files, year=2018):
        fields = {"name": name, "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}
        content = tarred({"info/index.json": json.dumps(fields), **files}, "bz2")
        stamp = {"timestamp": (year - 1970) * 31_557_600_000} if year else {}
        self.builds[f"{name}-1-0.tar.bz2"] = fields | stamp | {"sha256": hashlib.sha256(content).hexdigest()}
        self.site.pages[f"/channel/noarch/{name}-1-0.tar.bz2"] = content


@pytest.fixture(scope="module")
def sandbox(cache):
    return choose_backend(current_settings(), None)


@pytest.fixture
def registries(sandbox, site, monkeypatch, tmp_path):
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{site.url}/simple")
    monkeypatch.setenv("TOOLMAKER_CONDA_CHANNELS", f"{site.url}/channel")
    monkeypatch.setenv("TOOLMAKER_CACHE", str(tmp_path / "cache"))
    (tmp_path / "cache").mkdir()
    return Registries(site)


@pytest.fixture
def repair(sandbox, registries, tmp_path):
    """Gives the rules a failure in a repository of 2019. Returns the next recipe or None, and what the user is told."""

    def repair(log, files=(), stage="import"):
        events, source = [], Source("folder", "lab", "lab", "0", "2019-02-11")
        found = survey(source, write(tmp_path / "lab", {"lab.py": "", **dict(files)}))
        context = RunContext(current_settings(), *sandbox, events.append)
        first = plan(found, None, Options(), context.target.platform)
        repairs = Repairs(context, found, first, lambda *_: True)
        repairs.begin(None, guess=False)
        recipe = repairs.repair(Failed(first.recipe, None, Failure(stage, log)))
        return recipe, events[-1].sentence if recipe else cause_of(repairs.unrepaired())

    return repair


def test_the_repositorys_unbuilt_module_is_named_with_the_next_step(tmp_path):
    files = {"pairs.cpp": "PYBIND11_MODULE(pairs, m) {}\n", "lab.py": "import pairs"}
    with pytest.raises(MakeError, match=r"`pairs` is the repository's own .*pairs\.cpp.* not yet built\. Add --run"):
        make(commit(tmp_path / "lab", files), ANSWER)


@pytest.mark.full
def test_a_guess_is_stored_with_the_tool(tmp_path):
    repository = commit(tmp_path / "lab", {"lab.py": "import inflection\ndef answer(): return 42"})
    assert make(repository, ANSWER).record.recipe.guessed == ("inflection",)


@pytest.mark.parametrize("stage", ["import", "metadata"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("src/pairs.f", ""),
        ("pairsmodule.c", ""),
        ("swig/pairs.i", ""),
        ("README.md", "    f2py -c \\\n  -m pairs kernel.f90"),
        ("ext/make.py", "Extension('pairs', ['kernel.c'])"),
        ("bind.cpp", "PYBIND11_MODULE(pairs, m) {}"),
        ("kernel.c", "PyMODINIT_FUNC PyInit_pairs(void) {}"),
        ("kernel.c", 'Py_InitModule("pairs", methods);'),
        ("Makefile", "pairs.so: kernel.o"),
        ("pairs.cpython-36m-darwin.so", ""),
        ("pairs.pyd", ""),
        ("notes/pairs.ipynb", "{}"),
        ("Pairs.py", ""),
        ("PAIRS/__init__.py", ""),
        ("pairs-0.1.tar.gz", ""),
        (".gitignore", "/pairs.py\n"),
        (".gitmodules", '[submodule "x"]\n\tpath = external/kernels\n'),
    ],
)
def test_a_module_that_the_repository_could_provide_is_not_looked_up(repair, registries, site, name, text, stage):
    registries.release("pairs", wheel("pairs.py"))
    recipe, said = repair(NO_PAIRS, {name: text}, stage)
    assert recipe is None and "the repository's" in said and "Add --" in said
    assert not site.visits


def test_nor_is_an_empty_folder_or_generated_code(repair, site, tmp_path):
    (tmp_path / "lab/pairs").mkdir(parents=True)
    assert "holds no such module" in repair(NO_PAIRS)[1]
    assert "pairs.proto" in repair("No module named 'pairs_pb2'", {"pairs.proto": ""})[1]
    assert "_fast.pyx" in repair("No module named 'kit._fast'", {"kit/__init__.py": "", "kit/_fast.pyx": ""})[1]
    assert not site.visits


@pytest.mark.parametrize(
    "log", ["No module named cookielib", "No module named 'utils'", "  import kit.pairs\nNo module named pairs"]
)
def test_names_that_mean_no_package_are_not_looked_up(repair, site, log):
    assert repair(log)[0] is None and not site.visits


@pytest.mark.parametrize("stage", ["import", "metadata"])
@pytest.mark.parametrize(
    ("release", "cause"),
    [
        ((wheel("pairs.py"), "2019-02-12"), "first appeared on 2019-02-12, after the repository's date"),
        ((wheel("pairs.py"), ""), "does not say whether"),
        ((wheel("trading/pairs.py", "pairs/data.txt"),), "pairs 1 does not hold it"),
        (
            (tarred({"p-1/pairs.py": "", "p-1/p.egg-info/top_level.txt": "p"}, "gz"), "2018-01-01", ".tar.gz"),
            "not hold",
        ),
        ((b"no archive",), "cannot be unpacked"),
        ((wheel(*(f"pairs/m{n}.py" for n in range(50))),), "is larger than"),
        (None, "the index has no pairs"),
    ],
    ids=["later", "undated", "wheel", "sdist", "broken", "large", "absent"],
)
def test_a_strangers_package_is_refused(repair, registries, monkeypatch, release, cause, stage):
    monkeypatch.setattr(package_files, "LARGEST_RELEASE", 2000)
    if release:
        registries.release("pairs", *release)
    recipe, said = repair(NO_PAIRS, stage=stage)
    assert recipe is None and cause in said and "--with" in said


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        (wheel("pairs/__init__.py"), "-py3-none-any.whl"),
        (wheel("pairs.cpython-37m-x86_64-linux-gnu.so"), "-cp37-cp37m-manylinux1_x86_64.whl"),
        (tarred({"pairs-1/src/pairs.py": "", "pairs-1/setup.py": ""}, "gz"), ".tar.gz"),
        (tarred({"pairs-1/kernel.c": "", "pairs-1/pairs.egg-info/top_level.txt": "pairs\n"}, "gz"), ".tar.gz"),
    ],
    ids=["wheel", "compiled wheel", "sdist", "compiled sdist"],
)
def test_a_package_of_that_time_that_holds_the_module_is_taken_as_a_guess(repair, registries, content, ending):
    registries.release("pairs", content, ending=ending)
    recipe, said = repair(NO_PAIRS, {"results/pairs/table.csv": "", "README.md": "It compares pairs."})
    assert recipe.requirements == recipe.guessed == ("pairs",) and "As a guess" in said


def test_a_known_package_is_no_guess(repair, site):
    recipe, said = repair("No module named 'yaml'")
    assert recipe.requirements == ("pyyaml",) and not recipe.guessed and "guess" not in said and not site.visits


def test_a_module_that_only_conda_has_is_vetted_there(repair, registries):
    registries.build("pairs", {"site-packages/pairs/__init__.py": ""})
    recipe, _ = repair(NO_PAIRS)
    assert recipe.conda == recipe.guessed == ("pairs",)


@pytest.mark.parametrize(
    ("log", "name", "text"),
    [
        ("run.sh: 2: ./helper: not found", "run.sh", "./helper"),
        ("run.sh: 2: bin/helper: not found", "run.sh", "bin/helper"),
        (NO_HELPER, "scripts/helper", ""),
        (NO_HELPER, "tools/helper.rs", ""),
        (NO_HELPER, "native/Makefile", "helper: main.o\n"),
        (NO_HELPER, "README.md", "    gcc -O2 -o helper main.c\n"),
        (NO_HELPER, "native/CMakeLists.txt", "add_executable(helper main.c)"),
        ("there is no package called 'helper'", "r/DESCRIPTION", "Package: helper\n"),
    ],
)
def test_a_program_that_the_repository_could_provide_is_not_looked_up(repair, site, log, name, text):
    recipe, said = repair(log, {name: text})
    assert recipe is None and "the repository's own" in said and "--run" in said
    assert not site.visits


@pytest.mark.parametrize(
    ("files", "year", "cause"),
    [
        ({"bin/helper": ""}, 2018, ""),
        ({"bin/helper": ""}, None, ""),
        ({"info/link.json": '{"noarch": {"entry_points": ["helper = a:b"]}}', "site-packages/a.py": ""}, 2018, ""),
        ({"bin/helper": ""}, 2021, "had no helper at the repository's date"),
        ({"bin/other": ""}, 2018, "does not hold it"),
    ],
)
def test_a_program_is_guessed_only_from_a_package_of_that_time_that_holds_it(repair, registries, files, year, cause):
    registries.build("helper", files, year)
    recipe, said = repair(NO_HELPER)
    if cause:
        assert recipe is None and cause in said and "--conda" in said
    else:
        assert recipe.conda == recipe.guessed == ("helper",) and "As a guess" in said
