"""Checking out one commit with the host's own git."""

import os
import re
import shutil
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from ..core.events import Emit, Note
from ..core.network import without_credentials
from ..errors import SourceError
from .address import Address
from .lfs import fetch_large_files
from .trees import check_size

# A repository's own config and hooks must not run anything on the host.
_SAFE = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false", "protocol.ext.allow=never",
         "core.autocrlf=false", "advice.detachedHead=false")  # fmt: skip
# Set when we are run from a git hook. They would point our commands at the user's own repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
_SUBMODULE = "160000 "  # its mode in the index


@dataclass(frozen=True)
class Checkout:
    commit: str
    date: str
    ref: str
    subdir: str
    tag: str


@contextmanager
def _running(folder: Path, *arguments: str, **variables: str) -> Iterator[subprocess.Popen[str]]:
    if not shutil.which("git"):
        raise SourceError("git is not installed. Install it, or give the repository as an archive or a folder.")
    command = ["git", "-C", str(folder), *(part for setting in _SAFE for part in ("-c", setting)), *arguments]
    inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    # With no terminal of its own, git fails where it would wait for a password that nobody can type.
    with subprocess.Popen(
        command, env={**inherited, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1", **variables},
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
        text=True, errors="surrogateescape",
    ) as process:  # fmt: skip
        try:
            yield process
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise


def _git(folder: Path, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
    with _running(folder, *arguments, **variables) as process:
        output, errors = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def _check_size(folder: Path, url: str, commit: str) -> None:
    """Check the size before checking out, since a few kilobytes of nested trees can expand to a billion files."""
    with _running(folder, "ls-tree", "-r", "-t", "-l", commit) as process:
        size = 0
        for count, line in enumerate(process.stdout or (), 1):
            length = line.split(maxsplit=4)[3]
            size += int(length) if length.isdigit() else 0
            check_size(without_credentials(url), count, size)


def _reason(result: subprocess.CompletedProcess[str]) -> str:
    lines = result.stderr.strip().splitlines() or ["no reason given"]
    return without_credentials(next((line for line in lines if line.startswith("fatal:")), lines[-1]))


def _refs(folder: Path, url: str) -> dict[str, str]:
    listed = _git(folder, "ls-remote", "--heads", "--tags", "--", url)
    if listed.returncode:
        raise SourceError(
            f"Cannot reach the repository {without_credentials(url)} ({_reason(listed)}). "
            "Check the address; if it is private, check that `git clone` works for it in a terminal."
        )
    rows = (line.split("\t") for line in listed.stdout.splitlines())
    return {name.removesuffix("^{}"): commit for commit, name in rows}


def _split(address: Address, names: set[str]) -> tuple[str, str]:
    if not address.ref_has_path:
        return address.ref, ""
    parts = address.ref.split("/")
    cut = next((n for n in range(len(parts), 1, -1) if "/".join(parts[:n]) in names), 1)
    return "/".join(parts[:cut]), "/".join(parts[cut:])


def _fetch(folder: Path, url: str, ref: str, names: set[str]) -> str:
    if not _git(folder, "fetch", "--depth=1", "--no-tags", "origin", ref or "HEAD").returncode:
        return "FETCH_HEAD"
    # An abbreviated commit, or a server that cannot do shallow fetches, needs the whole history.
    whole = _git(folder, "fetch", "--tags", "origin")
    if whole.returncode:
        raise SourceError(f"Cannot fetch {without_credentials(url)} ({_reason(whole)}). Try again.")
    if not ref and not _git(folder, "fetch", "origin", "HEAD").returncode:
        return "FETCH_HEAD"
    for candidate in (f"origin/{ref}", ref):
        if ref and not _git(folder, "rev-parse", "--verify", f"{candidate}^{{commit}}").returncode:
            return candidate
    known = f"Its branches and tags include: {', '.join(sorted(names)[:8])}." if names else "It is empty."
    raise SourceError(f"{without_credentials(url)} has no branch, tag or commit `{ref or 'HEAD'}`. {known}")


def check_out(address: Address, folder: Path, emit: Emit) -> Checkout:
    """Fill `folder` with the files of the commit, its submodules and its large files, and none of git's own."""
    folder.mkdir()
    url, refs = address.location, _refs(folder, address.location)
    names = {name.split("/", 2)[2] for name in refs}
    ref, subdir = _split(address, names)
    _git(folder, "init", "--template=")
    _git(folder, "remote", "add", "origin", url)
    fetched = _fetch(folder, url, ref, names)
    _check_size(folder, url, fetched)
    done = _git(folder, "checkout", "--detach", fetched)
    if done.returncode:
        raise SourceError(f"Cannot check out {without_credentials(url)} ({_reason(done)}). Try another commit.")
    if ".." in subdir.split("/") or not (folder / subdir).is_dir():
        raise SourceError(f"`{ref}` of {without_credentials(url)} has no folder `{subdir}`. Check the link.")
    commit, date = _git(folder, "log", "-1", "--format=%H %cs").stdout.split()
    if (folder / ".gitmodules").is_file():
        missing = "\n".join(_fetch_submodules(folder, url))
        emit(Note("Some submodules could not be fetched", missing) if missing else Note("Fetched submodules"))
    fetch_large_files(folder, url, emit)
    for record in sorted(folder.rglob(".git"), reverse=True):
        shutil.rmtree(record) if record.is_dir() and not record.is_symlink() else record.unlink()
    tags = [name.split("/", 2)[2] for name, at in refs.items() if at == commit and name.startswith("refs/tags/")]
    return Checkout(commit, date, ref, subdir, max(tags, default=""))


def _fetch_submodules(folder: Path, url: str) -> list[str]:
    """Fetch submodules one by one, since git stops at the first failure. Returns failures as `path: reason`."""
    # Only a repository on this machine may name others on it. GitHub no longer speaks git://.
    local = ["-c", "protocol.file.allow=always"] if url.startswith(("/", "file:")) else []
    update = [*local, "-c", "url.https://github.com/.insteadOf=git://github.com/", "submodule", "update", "--init"]
    git, failures = partial(_git, folder, GIT_LITERAL_PATHSPECS="1"), []
    entries = git("ls-files", "--stage", "-z").stdout.split("\0")
    for path in (entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE)):
        done = git(*update, "--", path)
        if done.returncode:
            done = git("-c", "url.https://github.com/.insteadOf=git@github.com:", *update, "--", path)
        if done.returncode:
            failures.append(f"{path}: {_reason(done)}")
        elif (folder / path / ".gitmodules").is_file():
            failures += [f"{path}/{failure}" for failure in _fetch_submodules(folder / path, url)]
    return failures


def working_tree(folder: Path) -> tuple[list[str], str, str] | None:
    """For the top of a local repository: the files that git does not ignore, its last commit's date and its tag."""
    if not (folder / ".git").exists() or not shutil.which("git"):
        return None
    # Its config is untrusted: an older git would fetch a missing object with whatever command that names.
    git = partial(_git, folder, GIT_ALLOW_PROTOCOL="", GIT_WORK_TREE=str(folder))
    last = git("log", "-1", "--format=%cs %D")
    if last.returncode:
        return None
    tracked = git("ls-files", "-z", "--recurse-submodules").stdout
    new = git("ls-files", "-z", "--others", "--exclude-standard").stdout
    tag = re.search(r"tag: ([^,\s]+)", last.stdout)
    # Its index is untrusted too, and can name a file behind a link or outside the folder.
    root = os.path.realpath(folder)
    direct = cache(lambda inner: os.path.realpath(f"{root}/{inner}") == f"{root}/{inner}".rstrip("/"))
    names = [name for name in (tracked + new).split("\0") if name and direct(os.path.dirname(name))]
    return names, last.stdout[:10], tag[1] if tag else ""
