"""A stranger's repository, with its own .git folder, runs nothing on the host and brings none of the host's files."""

import os
import shutil
import subprocess

import pytest
from support.repositories import commit, git, write

from jupyter_toolmaker.errors import SourceError
from jupyter_toolmaker.sources import trees
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.fetch import Sources

HOOKS = ("post-checkout", "post-index-change", "reference-transaction", "pre-auto-gc", "fsmonitor-watchman")
COMMANDS = ("core.fsmonitor", "core.pager", "core.sshCommand", "core.alternateRefsCommand", "pager.log", "gpg.program",
            "uploadpack.packObjectsHook", "filter.trap.clean", "filter.trap.smudge", "diff.trap.textconv")  # fmt: skip


@pytest.fixture
def files_of(tmp_path):
    def files_of(text):
        sources = Sources(tmp_path / "cache", tmp_path / "toolbox", lambda _: None)
        tree = sources.tree(sources.resolve(parse_address(str(text))))
        return {str(path.relative_to(tree)): path.read_text() for path in tree.rglob("*") if path.is_file()}

    return files_of


@pytest.fixture
def trap(tmp_path):
    """A program that leaves a mark, which no test may end with."""
    program = write(tmp_path, {"trap": f"#!/bin/sh\ntouch {tmp_path}/sprung\n"}) / "trap"
    program.chmod(0o755)
    yield program
    assert not (tmp_path / "sprung").exists()


def rig(repository, trap):
    for name in HOOKS:
        (repository / ".git/hooks").mkdir(exist_ok=True)
        shutil.copy(trap, repository / ".git/hooks" / name)
    for name in COMMANDS:
        git(repository, "config", name, trap)
    git(repository, "config", "log.showSignature", "true")


@pytest.mark.parametrize("ref", ["", "@main"])
def test_settings_hooks_and_submodules_run_nothing(files_of, trap, tmp_path, ref):
    repository = commit(tmp_path / "repo", {"f.py": "f", ".gitattributes": "* filter=trap diff=trap"})
    git(repository, "submodule", "add", inner := commit(tmp_path / "inner", {"g.py": "g"}), "vendor")
    git(repository, "submodule", "add", "--name", "ext", inner, "ext")
    git(repository, "config", "-f", ".gitmodules", "submodule.ext.url", f"ext::{trap}")
    commit(repository, {})
    git(repository / "vendor", "config", "core.fsmonitor", trap)
    rig(inner, trap), rig(repository, trap)
    assert files_of(f"{repository}{ref}")["f.py"] == "f"
    git(repository, "status")
    (tmp_path / "sprung").unlink()  # an unguarded git does spring it


def test_a_missing_object_is_not_fetched_with_the_repositorys_command(files_of, trap, tmp_path):
    repository = commit(tmp_path / "repo", {"f.py": "f"})
    head = git(repository, "rev-parse", "HEAD")
    (repository / ".git/objects" / head[:2] / head[2:]).unlink()
    settings = {"core.repositoryformatversion": 1, "extensions.partialClone": "origin", "remote.origin.url": repository}
    for name, value in (settings | {"remote.origin.uploadpack": trap}).items():
        git(repository, "config", name, value)
    assert files_of(repository) == {"f.py": "f"}


def test_links_and_the_index_bring_in_none_of_the_users_files(files_of, tmp_path):
    keys = write(tmp_path / "home", {"id_made_up": "a made-up key"})
    repository = commit(tmp_path / "repo", {"f.py": "f", "keys/id_made_up": "", ".gitignore": "/ignored"})
    shutil.rmtree(repository / "keys")
    os.symlink(keys, repository / "keys")
    os.symlink(keys / "id_made_up", repository / "README.md")
    git(repository, "config", "core.worktree", keys)
    assert files_of(repository) == {"f.py": "f", ".gitignore": "/ignored"}
    assert os.listdir(keys) == ["id_made_up"]


def test_trees_that_repeat_each_other_are_refused_before_they_are_written(files_of, tmp_path, monkeypatch):
    monkeypatch.setattr(trees, "MAX_FILES", 1000)
    repository = commit(tmp_path / "repo", {"f.py": "f"})
    tree = git(repository, "rev-parse", "HEAD^{tree}")
    for _ in range(4):
        listing = "".join(f"040000 tree {tree}\t{number}\n" for number in range(10))
        tree = subprocess.check_output(["git", "-C", repository, "mktree"], input=listing, text=True).strip()
    git(repository, "update-ref", "refs/heads/main", git(repository, "commit-tree", "-m", "many", tree))
    with pytest.raises(SourceError, match="more than 1,000 files"):
        files_of(f"{repository}@main")


def test_a_make_from_inside_a_git_hook_leaves_the_users_repository_alone(files_of, tmp_path, monkeypatch):
    own, theirs = commit(tmp_path / "own", {"mine.py": ""}), commit(tmp_path / "theirs", {"f.py": "f"})
    monkeypatch.setenv("GIT_DIR", str(own / ".git"))
    assert files_of(f"{theirs}@main") == {"f.py": "f"}
    assert (git(own, "ls-files"), git(own, "remote")) == ("mine.py", "")
