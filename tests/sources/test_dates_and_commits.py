import datetime
import hashlib
import os
import shutil

import msgspec
import pytest
from msgspec.structs import replace
from support.repositories import commit, git, write

from jupyter_toolmaker.core.lock import Lock, Source
from jupyter_toolmaker.sources import dating
from jupyter_toolmaker.sources.address import Address, parse_address
from jupyter_toolmaker.sources.fetch import Sources
from jupyter_toolmaker.sources.lfs import pointer_to


@pytest.fixture
def notes():
    return []


@pytest.fixture
def resolve(tmp_path, notes):
    sources = Sources(tmp_path / "cache", tmp_path / "toolbox", notes.append)
    return lambda given: sources.resolve(given if isinstance(given, Address) else parse_address(str(given)))


@pytest.fixture
def aged(tmp_path):
    """Code from 2018, under three later commits that leave it alone."""
    repository = commit(tmp_path / "repo", {"fit.py": "1"}, "2017-01-01")
    commit(repository, {"fit.py": "2"}, "2018-02-03")
    for year, name in enumerate(["README.md", ".github/workflows/ci.yml", "docs/conf.py"], 2022):
        commit(repository, {name: "new"}, f"{year}-01-01")
    return repository


def test_what_counts_as_code():
    code = """a.py src/a.F90 a.ipynb R/a.R bin/align Makefile requirements-dev.txt requirements/base.txt setup.cfg
              environment.yml envs/a.yaml poetry.lock docker/Dockerfile.gpu DESCRIPTION .python-version history.py"""
    rest = """README README.md README.Rmd LICENSE COPYING LICENSE-MIT CITATION CITATION.cff paper.bib logo.png badge.svg
              .travis.yml .gitignore .github/check.py ci/run.sh docs/conf.py docs/requirements.txt mkdocs.yml data.csv"""
    assert [name for name in (code + " " + rest).split() if dating.is_code(name)] == code.split()


@pytest.mark.parametrize("form", ["{}", "{}@main", "file://{}", "{}@{short}"])
def test_a_repository_is_as_old_as_its_code(resolve, notes, aged, form):
    source = resolve(form.format(aged, short=git(aged, "rev-parse", "--short", "HEAD")))
    assert (source.date, source.dated, source.commit, notes) == ("2018-02-03", True, git(aged, "rev-parse", "HEAD"), [])


@pytest.mark.parametrize("banned", [False, True])
def test_history_comes_in_steps_whether_or_not_the_server_leaves_out_contents(resolve, aged, monkeypatch, banned):
    monkeypatch.setattr(dating, "_DEEPENING", (1, 1, 2))
    git(aged, "config", "uploadpack.allowFilter", "true")
    git(aged, "config", "uploadpackfilter.allow", str(not banned))
    assert resolve(f"file://{aged}").date == "2018-02-03"


def test_where_the_history_gives_out_the_date_is_a_bound_and_says_so(resolve, notes, aged, monkeypatch, tmp_path):
    monkeypatch.setattr(dating, "_DEEPENING", (2,))
    assert resolve(f"file://{aged}").date == "2022-01-01"
    monkeypatch.setattr(dating, "_DEEPENING", (-1,))  # which git refuses
    assert resolve(f"file://{aged}").date == "2024-01-01"
    assert [note.title for note in notes] == [f"The code may be older than {year}-01-01" for year in (2022, 2024)]
    git(tmp_path, "clone", "--depth=2", f"file://{aged}", "shallow")
    assert resolve(tmp_path / "shallow").date == "2023-01-01"


def test_a_late_merge_does_not_make_old_code_new(resolve, aged):
    git(aged, "checkout", "-b", "fix", "HEAD~3")
    commit(aged, {"requirements.txt": "numpy"}, "2019-06-01")
    git(aged, "checkout", "main")
    git(aged, "merge", "fix", date="2025-01-01")
    assert resolve(aged).date == resolve(f"file://{aged}").date == "2019-06-01"


def test_a_sub_folder_has_its_own_date_and_the_dependencies_above_it(resolve, tmp_path):
    repository = commit(tmp_path / "repo", {"docs/a/f.py": ""}, "2016-01-01")
    commit(repository, {"b/f.py": "", "b/requirements.txt": "", "docs/a/README.md": ""}, "2020-01-01")
    address = Address("git", f"file://{repository}", "main/docs/a", ref_has_path=True)
    assert resolve(address).date == "2016-01-01"
    commit(repository, {"requirements.txt": ""}, "2021-01-01")
    assert resolve(address).date == "2021-01-01"


def test_a_folder_and_an_archive_are_as_old_as_their_code(resolve, tmp_path):
    folder = write(tmp_path / "code", {"f.py": "", "README.md": ""})
    os.utime(folder / "f.py", (then := datetime.datetime(2015, 6, 7, 12, tzinfo=datetime.UTC).timestamp(), then))
    for source in map(resolve, (folder, shutil.make_archive(tmp_path / "code", "gztar", folder))):
        assert (source.date, source.dated, source.commit) == ("2015-06-07", False, "")
        assert str(source) == f"{source.location} (SHA-256 {source.revision[:10]})"


def test_a_clean_clone_is_shown_as_its_commit(resolve, tmp_path):
    (write(tmp_path / "repo", {"f.py": "1\n2\n"}) / "link").symlink_to("f.py")
    large = pointer_to(hashlib.sha256(b"weights").hexdigest(), 7)
    repository = commit(tmp_path / "repo", {".gitignore": "out", ".env": "", "w.bin": large})
    write(repository, {"out": "", "mine.ipynb": "%%maketool .", "f.py": b"1\r\n2\r\n", "w.bin": b"weights"})
    source, head = resolve(repository), git(repository, "rev-parse", "HEAD")
    assert (source.commit, str(source)) == (head, f"{repository}@{head[:10]}")
    assert source.in_words == f"commit {head[:10]} of repo"


@pytest.mark.parametrize("change", ["edit", "add", "delete", "edit a submodule", "move a submodule"])
def test_uncommitted_changes_are_said(resolve, tmp_path, change):
    repository = commit(tmp_path / "repo", {"f.py": "1", "g.py": ""})
    git(repository, "submodule", "add", commit(tmp_path / "inner", {"v.py": "1"}), "vendor")
    assert not resolve(commit(repository, {})).uncommitted
    {
        "edit": lambda: write(repository, {"f.py": "2"}),
        "add": lambda: write(repository, {"new.py": ""}),
        "delete": (repository / "f.py").unlink,
        "edit a submodule": lambda: write(repository, {"vendor/v.py": "2"}),
        "move a submodule": lambda: commit(repository / "vendor", {"v.py": "2"}),
    }[change]()
    source = resolve(repository)
    assert str(source).endswith(" with uncommitted changes") and source.in_words.endswith(" with uncommitted changes")


@pytest.mark.parametrize(
    ("kind", "location", "more", "words"),
    [
        ("git", "https://h/lab", {"subdir": "a"}, "the folder a in commit ababababab of https://h/lab"),
        ("pypi", "https://h/lab.tar.gz", {"version": "1.2"}, "release 1.2 of lab on PyPI"),
        ("archive", "https://h/lab.zip", {}, f"the archive https://h/lab.zip with SHA-256 {'ab' * 32}"),
        ("folder", "/home/me/lab", {}, f"the files of lab with SHA-256 {'ab' * 32}"),
    ],
)
def test_a_source_in_words_for_a_paper(kind, location, more, words):
    assert Source(kind, location, "lab", "ab" * 32, "2020-01-01", **more).in_words == words


def test_the_commit_changes_neither_a_stored_source_nor_its_environment():
    stored = b'{"kind":"folder","location":"/lab","name":"lab","revision":"ab","date":"2020-01-01"}'
    source = msgspec.json.decode(stored, type=Source)
    assert msgspec.json.encode(source) == stored
    lock = Lock("linux-64", "3.11", source, ())
    assert lock.key == replace(lock, source=replace(source, head="cd", uncommitted=True, date="2018-01-01")).key
