import hashlib
import json
import os

import pytest
from msgspec.structs import replace
from support.repositories import commit, git, served, write

from jupyter_toolmaker.core.lock import Lock
from jupyter_toolmaker.errors import DownloadError
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.fetch import Sources

BATCH = "/repo.git/info/lfs/objects/batch"


def oid(content):
    return hashlib.sha256(content).hexdigest()


def pointer(content):
    return f"version https://git-lfs.github.com/spec/v1\noid sha256:{oid(content)}\nsize {len(content)}\n"


def serve(site, repository):
    site.pages |= {f"/{repository.name}/{path}": content for path, content in served(repository).items()}
    return f"{site.url}/{repository.name}"


def keep(site, batch, *contents, at=None):
    """An LFS server that has these files, and answers in another order than it is asked."""

    def answer(asked):
        if f"/{asked}" not in pages:
            return {"oid": asked, "error": {"code": 404, "message": "Object does not exist"}}
        return {"oid": asked, "actions": {"download": {"href": f"{at or site.url}/{asked}?signed=s3cret"}}}

    pages = {f"/{oid(content)}": content for content in contents}
    site.pages |= pages
    site.pages[batch] = lambda r: {"objects": [answer(o["oid"]) for o in reversed(json.loads(r.body)["objects"])]}


@pytest.fixture
def notes():
    return []


@pytest.fixture
def sources(tmp_path, notes):
    return Sources(tmp_path / "cache", tmp_path / "toolbox", notes.append)


@pytest.fixture
def fetch(tmp_path, notes):
    def fetch(text, allowed=()):
        notes.clear()
        sources = Sources(tmp_path / "cache", tmp_path / "toolbox", notes.append, allowed)
        source = sources.resolve(parse_address(str(text)))
        return source, sources.tree(source)

    return fetch


@pytest.fixture
def url(site, tmp_path):
    return serve(site, commit(tmp_path / "repo", {"w.bin": pointer(b"weights")}))


def test_large_files_take_the_place_of_their_pointers_once(fetch, notes, site, tmp_path):
    files = {"a": b"weights", "same": b"weights", "run": b"program"}
    (write(tmp_path / "repo", {name: pointer(content) for name, content in files.items()}) / "run").chmod(0o755)
    url = serve(site, commit(tmp_path / "repo", {}))
    keep(site, BATCH, b"weights", b"program")
    source, tree = fetch(url)
    assert {path.name: path.read_bytes() for path in tree.iterdir()} == files
    assert os.access(tree / "run", os.X_OK)
    assert [note.title for note in notes] == ["Fetched 3 Git LFS file(s)"]
    assert (fetch(url)[0], notes, site.visits.count(BATCH)) == (source, [], 1)


@pytest.mark.parametrize(
    ("page", "answer"),
    [
        (BATCH, (503, {}, b"")),
        (BATCH, (429, {}, b"")),
        (BATCH, {"objects": [{"oid": oid(b"weights"), "error": {"code": 500}}]}),
        (f"/{oid(b'weights')}", (408, {}, b"")),
    ],
)
def test_a_passing_failure_stops_the_make_and_the_next_has_the_file(fetch, site, url, page, answer):
    keep(site, BATCH, b"weights")
    site.pages[page] = answer
    with pytest.raises(DownloadError, match=r"just now.*Run again later") as raised:
        fetch(url)
    assert "s3cret" not in str(raised.value)
    keep(site, BATCH, b"weights")
    assert (fetch(url)[1] / "w.bin").read_bytes() == b"weights"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((401, {}, b""), "install git-lfs"),
        ((509, {}, b""), "509"),
        (b"<html>", "does not answer as a Git LFS server"),
        ({"objects": [{"error": {"code": 410, "message": "Removed"}}]}, "410 Removed"),
    ],
)
def test_a_file_that_is_refused_is_named_and_gets_a_new_environment_when_it_comes(
    fetch, notes, site, url, answer, cause
):
    site.pages[BATCH] = answer
    lacking, _ = fetch(url)
    [note] = notes
    assert note.text.startswith("w.bin: ") and cause in note.text
    keep(site, BATCH, b"weights")
    whole, tree = fetch(url)
    assert (tree / "w.bin").read_bytes() == b"weights"
    lock = Lock("linux-64", "3.11", lacking, ())
    assert lock.key != replace(lock, source=whole).key


def test_the_tree_of_a_stored_tool_is_healed_too(fetch, sources, site, url):
    source, tree = fetch(url)
    site.pages[BATCH] = 503, {}, b""
    assert sources.tree(source) == tree
    keep(site, BATCH, b"weights")
    assert (sources.tree(source) / "w.bin").read_bytes() == b"weights"


def test_other_content_is_not_taken(fetch, notes, site, url):
    keep(site, BATCH, b"weights")
    site.pages[f"/{oid(b'weights')}"] = b"changed"
    assert (fetch(url)[1] / "w.bin").read_text() == pointer(b"weights")
    assert "another file" in notes[0].text


def test_a_folder_is_healed_from_its_own_store_and_from_its_origin(fetch, notes, site, tmp_path):
    folder = commit(tmp_path / "clone", {"a": pointer(b"here"), "b": pointer(b"there")})
    assert fetch(folder)[0].large_files == 0
    name = oid(b"here")
    write(folder, {f".git/lfs/objects/{name[:2]}/{name[2:4]}/{name}": b"here"})
    git(folder, "remote", "add", "origin", f"{site.url}/repo")
    keep(site, BATCH, b"there")
    assert (fetch(folder)[1] / "a").read_bytes() == b"here"
    assert "private address" in notes[0].text and not site.visits
    source, tree = fetch(folder, ["127.0.0.1"])
    assert ((tree / "b").read_bytes(), source.large_files, source.uncommitted) == (b"there", 2, False)


@pytest.mark.parametrize("address", ["../inner", "{site}/inner"])
def test_a_submodules_files_are_asked_of_its_own_server(fetch, site, tmp_path, address):
    outer, inner = (
        commit(tmp_path / "repo", {"a": pointer(b"outer")}),
        commit(tmp_path / "inner", {"b": pointer(b"in")}),
    )
    git(outer, "submodule", "add", inner, "lib/vendor")
    git(outer, "config", "-f", ".gitmodules", "submodule.lib/vendor.url", address.format(site=site.url))
    serve(site, inner)
    keep(site, BATCH, b"outer")
    keep(site, "/inner.git/info/lfs/objects/batch", b"in")
    _, tree = fetch(serve(site, commit(outer, {})))
    assert ((tree / "a").read_bytes(), (tree / "lib/vendor/b").read_bytes()) == (b"outer", b"in")


@pytest.mark.parametrize("setting", ["[lfs]\nurl", '[remote "origin"]\nlfsurl'])
def test_lfsconfig_names_the_server_and_is_not_trusted(fetch, notes, site, tmp_path, setting):
    files = {"w.bin": pointer(b"weights"), ".lfsconfig": f"{setting} = {site.url}/store/"}
    url = serve(site, commit(tmp_path / "repo", files))
    keep(site, "/store/objects/batch", b"weights", at=f"http://localhost:{site.port}")
    fetch(url)
    assert "127.0.0.1 is a private address" in notes[0].text and "/store/objects/batch" not in site.visits
    fetch(url, ["127.0.0.1"])
    assert "localhost is a private address" in notes[0].text and not any("signed" in path for path in site.visits)
    assert (fetch(url, ["127.0.0.1", "localhost"])[1] / "w.bin").read_bytes() == b"weights"


def test_git_lfs_may_help_but_never_where_lfsconfig_would_send_it(fetch, site, url, tmp_path, monkeypatch):
    fetch(url)
    program = write(tmp_path / "bin", {"git-lfs": "#!/bin/sh\nprintf weights > w.bin\n"}) / "git-lfs"
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=os.pathsep)
    source, tree = fetch(url)
    assert ((tree / "w.bin").read_bytes(), source.large_files) == (b"weights", 1)
    serve(site, commit(tmp_path / "repo", {".lfsconfig": f"[lfs]\nurl = {site.url}/store"}))
    assert (fetch(url)[1] / "w.bin").read_text() == pointer(b"weights")
