import base64
import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from support.repositories import commit, git, served, write

from jupyter_toolmaker.errors import SourceError
from jupyter_toolmaker.sources.address import Address, parse_address
from jupyter_toolmaker.sources.archives import unpack
from jupyter_toolmaker.sources.fetch import Sources


@pytest.fixture
def sources(tmp_path):
    return Sources(tmp_path / "cache", tmp_path / "toolbox", lambda _: None)


@pytest.fixture
def fetch(sources):
    def fetch(text):
        source = sources.resolve(parse_address(str(text)))
        return source, sources.tree(source)

    return fetch


def serve(site, repository, login=None):
    """The repository over git's plain HTTP protocol, at /lab/repo."""

    def guarded(content):
        wanted = login and f"Basic {base64.b64encode(login.encode()).decode()}"
        return lambda request: (
            content if request.headers.get("Authorization") == wanted else (401, {"WWW-Authenticate": "Basic"}, b"")
        )

    site.pages |= {f"/lab/repo/{path}": guarded(content) for path, content in served(repository).items()}
    return f"{site.url}/lab/repo"


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("https://github.com/a/b/", Address("git", "https://github.com/a/b")),
        ("github.com/a/b?tab=readme#top", Address("git", "https://github.com/a/b")),
        ("git+https://u:p@host/a/b.git@feature/x", Address("git", "https://u:p@host/a/b.git", "feature/x")),
        ("git@github.com:a/b.git@v1", Address("git", "git@github.com:a/b.git", "v1")),
        ("https://gitlab.com/a/g/b/-/tree/dev/src", Address("git", "https://gitlab.com/a/g/b", "dev/src", True)),
        ("https://github.com/a/b/blob/main/x/y.py", Address("git", "https://github.com/a/b", "main/x", True)),
        (
            "https://zenodo.org/records/1/files/c.ZIP?download=1",
            Address("archive", "https://zenodo.org/records/1/files/c.ZIP?download=1"),
        ),
        ("PyPI:Some_Name == 1.0", Address("pypi", "Some_Name", "1.0")),
    ],
)
def test_addresses_as_they_are_pasted(text, address):
    assert parse_address(text) == address


def test_a_ref_may_be_a_branch_a_tag_or_a_short_commit(fetch, tmp_path):
    repository = commit(tmp_path / "repo", {"v": "old"}, "2019-05-01")
    old = git(repository, "rev-parse", "HEAD")
    git(repository, "tag", "-a", "v1.2", "-m", "release")
    git(repository, "branch", "legacy")
    commit(repository, {"v": "new"})
    for ref in ("legacy", "v1.2", old[:7], old):
        source, tree = fetch(f"file://{repository}@{ref}")
        assert (source.revision, source.date, source.version, (tree / "v").read_text()) == (
            old,
            "2019-05-01",
            "1.2",
            "old",
        )
        assert not (tree / ".git").exists()


def test_a_pasted_link_gives_the_ref_and_the_folder(fetch, tmp_path, site):
    repository = commit(tmp_path / "repo", {"a/b/f.py": ""})
    git(repository, "branch", "fix/a")
    source, _ = fetch(f"{serve(site, repository)}/tree/fix/a/a/b")
    assert (source.ref, source.subdir) == ("fix/a", "a/b")


def test_a_private_repository_uses_the_hosts_credentials_and_stores_none(fetch, tmp_path, site, monkeypatch):
    url = serve(site, commit(tmp_path / "repo", {"f.py": ""}), "me:s3cret")
    with pytest.raises(SourceError, match="if it is private"):
        fetch(url)
    assert fetch(url.replace("//", "//me:s3cret@"))[0].location == url
    write(tmp_path, {"gitconfig": '[credential]\nhelper = "!f() { echo username=me; echo password=s3cret; }; f"\n'})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    assert (fetch(url)[1] / "f.py").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{repo}@nope", "no branch, tag or commit `nope`.*main"),
        ("{repo}@--upload-pack=x", "not a branch"),
        ("{site}/a/b", "Cannot reach the repository"),
        ("{repo}/gone", "no folder or archive"),
        ("{repo}/f.py", "no archive"),
        ("{repo}/cut.zip", "Cannot unpack"),
        ("pypi:six>=1", "NAME==VERSION"),
        ("pypi:six==0.0.77", "no release 0.0.77. Its latest"),
    ],
)
def test_a_source_that_is_not_there_says_so(fetch, tmp_path, site, text, message):
    repository = commit(tmp_path / "repo", {"f.py": "", "cut.zip": "PK"})
    with pytest.raises(SourceError, match=message):
        fetch(text.format(repo=repository, site=site.url))


def test_a_folder_is_its_content_without_secrets_links_out_or_the_notebook(fetch, tmp_path):
    folder = write(tmp_path / "code", {"f.py": "1", ".env": "KEY=1", "mine.ipynb": "%%maketool ."})
    (folder / "README.md").symlink_to("/etc/passwd")
    first, tree = fetch(folder)
    assert [path.name for path in tree.iterdir()] == ["f.py"]
    assert (
        fetch(write(folder, {"mine.ipynb": "%%maketool . --rebuild", "toolmaker.lock": ""}))[0].revision
        == first.revision
    )
    assert fetch(write(folder, {"f.py": "2"}))[0].revision != first.revision


def test_a_local_repository_gives_its_date_and_all_that_it_does_not_ignore(fetch, tmp_path):
    repository = commit(tmp_path / "repo", {"f.py": "", ".gitignore": "big"}, "2018-02-03")
    source, tree = fetch(write(repository, {"big": "", "new.py": ""}))
    assert source.date == "2018-02-03"
    assert sorted(path.name for path in tree.iterdir()) == [".gitignore", "f.py", "new.py"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_by_file_or_url(fetch, tmp_path, site, kind):
    archive = Path(shutil.make_archive(tmp_path / "code-1", kind, write(tmp_path / "in", {"code-1/f.py": "1"})))
    site.pages[f"/{archive.name}"] = archive.read_bytes()
    (local, tree), (remote, _) = fetch(archive), fetch(f"{site.url}/{archive.name}")
    assert local.revision == remote.revision
    assert (local.name, (tree / "f.py").read_text()) == ("code-1", "1")


def test_an_archive_cannot_write_outside_its_folder(fetch, tmp_path):
    with tarfile.open(tmp_path / "bad.tar", "w") as tar:
        tar.addfile(tarfile.TarInfo("../../../../escaped"), io.BytesIO())
    with pytest.raises(SourceError, match="outside"):
        fetch(tmp_path / "bad.tar")
    assert not list(tmp_path.rglob("escaped"))


def test_submodules_come_along(fetch, tmp_path):
    outer = commit(tmp_path / "outer", {"f.py": ""})
    git(outer, "submodule", "add", commit(tmp_path / "inner", {"g.py": "inner"}), "vendor")
    assert (fetch(f"{commit(outer, {})}@main")[1] / "vendor/g.py").read_text() == "inner"


def test_a_submodule_that_is_gone_spares_the_others_and_comes_when_it_is_back(tmp_path):
    outer, notes = commit(tmp_path / "outer", {"f.py": ""}), []
    middle = commit(tmp_path / "middle", {"m.py": ""})
    for holder in (middle, outer):
        for name in ("docs", "vendor"):
            inner = middle if (holder, name) == (outer, "vendor") else commit(tmp_path / name, {"g.py": name})
            git(holder, "submodule", "add", inner, name)
        commit(holder, {})

    def files():
        sources = Sources(tmp_path / "cache", tmp_path / "toolbox", notes.append)
        tree = sources.tree(sources.resolve(parse_address(f"{outer}@main")))
        return {str(path.relative_to(tree)) for path in tree.rglob("*.py")}

    (tmp_path / "docs").rename(tmp_path / "away")
    assert files() == {"f.py", "vendor/m.py", "vendor/vendor/g.py"}
    assert [line.partition(":")[0] for line in notes[0].text.splitlines()] == ["docs", "vendor/docs"]
    (tmp_path / "away").rename(tmp_path / "docs")
    assert files() == {"f.py", "docs/g.py", "vendor/m.py", "vendor/docs/g.py", "vendor/vendor/g.py"}


def test_a_lost_tree_is_fetched_again_only_if_it_is_the_same(fetch, sources, tmp_path):
    source, tree = fetch(write(tmp_path / "code", {"f.py": "1"}))
    shutil.rmtree(tree)
    assert (sources.tree(source) / "f.py").read_text() == "1"
    shutil.rmtree(tree)
    write(tmp_path / "code", {"f.py": "2"})
    with pytest.raises(SourceError, match="has changed"):
        sources.tree(source)


def test_a_zip_from_powershell_has_its_folders(tmp_path):
    with zipfile.ZipFile(tmp_path / "lab.zip", "w") as zipped:
        zipped.writestr("lab-1\\lab\\fit.py", "")
    assert (unpack(tmp_path / "lab.zip", tmp_path / "tree") / "lab/fit.py").is_file()
