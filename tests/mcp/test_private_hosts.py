"""A client's source never leads to the user's own network. Here 127.0.0.1 plays the public one, and 127.0.0.2 that."""

import os
import socket

import pytest
from support.forge import Forge
from support.repositories import RIGHT, SPREAD, commit, git, tarred

from jupyter_toolmaker.core import private_hosts
from jupyter_toolmaker.errors import DownloadError
from jupyter_toolmaker.mcp.make_process import MakeArguments, _make_here
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.fetch import Sources

OUTSIDE, INSIDE = "127.0.0.1", "127.0.0.2"


@pytest.fixture
def names(monkeypatch):
    """The only names that resolve, each with its addresses. They end in .localhost, which curl looks up nowhere."""
    names, resolve = {OUTSIDE: [OUTSIDE], INSIDE: [INSIDE]}, socket.getaddrinfo

    def from_the_table(host, *rest, **named):
        if host not in names:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [found for address in names[host] for found in resolve(address, *rest, **named)]

    monkeypatch.setattr(socket, "getaddrinfo", from_the_table)
    monkeypatch.setattr(private_hosts, "is_public", lambda address: address in (OUTSIDE, "127.0.0.3"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    return names


@pytest.fixture
def outside(names):
    with Forge(OUTSIDE) as forge:
        yield forge


@pytest.fixture
def inside(names, repository):
    with Forge(INSIDE) as forge:
        forge.repositories["/lab/secret"] = repository
        forge.pages["/secret.tar.gz"] = tarred({"secret.py": ""}, "gz")
        yield forge
        assert not forge.visits


def ask_for(source):
    _make_here(MakeArguments(source, RIGHT), lambda _: None)


def fetch(tmp_path, source):
    notes = []
    sources = Sources(tmp_path / "cache", tmp_path / "toolbox", notes.append, trusted=False)
    return sources.tree(sources.resolve(parse_address(source))), str(notes)


@pytest.mark.parametrize("path", ["lab/secret", "secret.tar.gz"])
def test_every_address_of_a_host_counts(names, inside, path):
    names["both.localhost"] = [OUTSIDE, INSIDE]
    with pytest.raises(DownloadError, match=r"both\.localhost is a private address"):
        ask_for(f"http://both.localhost:{inside.port}/{path}")


@pytest.mark.parametrize("path", ["lab/code", "code.tar.gz"])
def test_so_does_where_it_redirects_to(outside, inside, path):
    outside.moved["/lab/code"] = f"{inside.url}/lab/secret"
    outside.pages["/code.tar.gz"] = 302, {"Location": f"{inside.url}/secret.tar.gz"}, b""
    with pytest.raises(DownloadError, match=f"{INSIDE} is a private address"):
        ask_for(f"{outside.url}/{path}")


def test_a_redirect_that_only_git_is_sent_is_not_followed(outside, inside, tmp_path):
    onward = 302, {"Location": f"{inside.url}/lab/secret/info/refs?service=git-upload-pack"}, b""
    outside.pages["/lab/code/info/refs"] = lambda request: onward if "git/" in request.headers["User-Agent"] else b""
    with pytest.raises(Exception, match=r"Cannot reach the repository.*302"):
        fetch(tmp_path, f"{outside.url}/lab/code")


def test_git_goes_to_the_address_that_was_checked_and_not_where_it_would_find_the_name(names, repository, tmp_path):
    with Forge("127.0.0.3") as checked:
        checked.repositories["/lab/code"], names["code.localhost"] = repository, ["127.0.0.3"]
        checked.moved["/lab/former-name"] = "/lab/code"
        tree, _ = fetch(tmp_path, f"http://code.localhost:{checked.port}/lab/former-name")
        assert (tree / "spread.py").is_file()
        with pytest.raises(DownloadError, match="is not found"):
            fetch(tmp_path, f"http://unchecked.localhost:{checked.port}/lab/code")


def test_a_public_submodule_is_fetched_and_a_private_one_is_named(outside, inside, repository, tmp_path):
    urls = {"near": "../part", "inner": f"{inside.url}/lab/secret", "sent": "../moved", "file": str(repository)}
    modules = "".join(f'[submodule "{name}"]\npath = {name}\nurl = {url}\n' for name, url in urls.items())
    parent = commit(tmp_path / "parent", {**SPREAD, ".gitmodules": modules})
    for name in urls:
        git(parent, "update-index", "--add", "--cacheinfo", f"160000,{git(repository, 'rev-parse', 'HEAD')},{name}")
    git(parent, "commit", "-m", "submodules")
    outside.repositories |= {"/lab/code": parent, "/lab/part": repository}
    outside.moved["/lab/moved"] = f"{inside.url}/lab/secret"
    tree, notes = fetch(tmp_path, f"{outside.url}/lab/code")
    assert [path.parent.name for path in tree.glob("*/spread.py")] == ["near"]
    assert notes.count("is a private address") == 2 and "no plain http(s) address" in notes
