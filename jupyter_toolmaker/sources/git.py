"""Checking out one commit with the host's own git."""

import re
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

from ..core.events import Emit, Note
from ..core.letter_case import require_distinct
from ..core.network import without_credentials
from ..core.spelling import did_you_mean
from ..errors import DownloadError, SourceError
from .address import Address
from .dating import date_of_checkout
from .git_command import SUBMODULE, run_git, running
from .lfs import pointers_in
from .public_remotes import public_remote
from .trees import check_size


@dataclass(frozen=True)
class Checkout:
    commit: str
    date: str
    ref: str
    subdir: str
    tag: str
    large_files: frozenset[str]


def _check_size(folder: Path, url: str, commit: str) -> None:
    """Check the size before checking out, since a few kilobytes of nested trees can expand to a billion files."""
    with running(folder, "ls-tree", "-r", "-t", "-l", commit) as process:
        size = 0
        for count, line in enumerate(process.stdout or (), 1):
            length = line.split(maxsplit=4)[3]
            size += int(length) if length.isdigit() else 0
            check_size(without_credentials(url), count, size)


def _reason(result: CompletedProcess[str]) -> str:
    lines = result.stderr.strip().splitlines() or ["no reason given"]
    return without_credentials(next((line for line in lines if line.startswith("fatal:")), lines[-1]))


def _why_unreached(reason: str) -> str:
    check = "Check the address; if it is private, check that `git clone` works for it in a terminal."
    if re.search(r"returned error: (429|5\d\d)", reason):
        return f"({reason}). The server is busy, or limits how often it is asked. Run again in a few minutes."
    if re.search(r"Could not resolve|Failed to connect|SSL|certificate", reason):
        return f"({reason}). Check the address, your network and your proxy."
    # GitHub asks for a password where there is no repository, so as not to tell which private ones there are.
    return (
        f"(it does not exist, or is private). {check}"
        if "could not read Username" in reason
        else f"({reason}). {check}"
    )


def _refs(folder: Path, url: str) -> dict[str, str]:
    listed = run_git(folder, "ls-remote", "--heads", "--tags", "origin")
    if listed.returncode:
        raise SourceError(f"Cannot reach the repository {without_credentials(url)} {_why_unreached(_reason(listed))}")
    rows = (line.split("\t") for line in listed.stdout.splitlines())
    return {name.removesuffix("^{}"): commit for commit, name in rows}


def _split(address: Address, names: set[str]) -> tuple[str, str]:
    if not address.ref_has_path:
        return address.ref, ""
    parts = address.ref.split("/")
    cut = next((n for n in range(len(parts), 1, -1) if "/".join(parts[:n]) in names), 1)
    return "/".join(parts[:cut]), "/".join(parts[cut:])


def _fetch(folder: Path, url: str, ref: str, names: set[str]) -> str:
    if not run_git(folder, "fetch", "--depth=1", "--no-tags", "origin", ref or "HEAD").returncode:
        return "FETCH_HEAD"
    # An abbreviated commit, or a server that cannot do shallow fetches, needs the whole history.
    whole = run_git(folder, "fetch", "--tags", "origin")
    if whole.returncode:
        raise SourceError(f"Cannot fetch {without_credentials(url)} ({_reason(whole)}). Try again.")
    if not ref and not run_git(folder, "fetch", "origin", "HEAD").returncode:
        return "FETCH_HEAD"
    for candidate in (f"origin/{ref}", ref):
        if ref and not run_git(folder, "rev-parse", "--verify", f"{candidate}^{{commit}}").returncode:
            return candidate
    known = f"Its branches and tags include: {', '.join(sorted(names)[:8])}." if names else "It is empty."
    raise SourceError(
        f"{without_credentials(url)} has no branch, tag or commit `{ref or 'HEAD'}`.{did_you_mean(ref, names)} {known}"
    )


def check_out(address: Address, folder: Path, emit: Emit, allowed: Collection[str] | None = None) -> Checkout:
    """Fill `folder` with the files of the commit and of its submodules, and none of git's own.

    Give `allowed` for a repository that the user did not choose: other private hosts are then refused.
    """
    folder.mkdir()
    url = address.location
    remote, settings = (url, []) if allowed is None or url.startswith("/") else public_remote(url, allowed)
    run_git(folder, "init", "--template=")
    run_git(folder, "remote", "add", "--", "origin", remote)
    for name, value in settings:
        run_git(folder, "config", name, value)
    refs = _refs(folder, url)
    names = {name.split("/", 2)[2] for name in refs}
    ref, subdir = _split(address, names)
    fetched = _fetch(folder, url, ref, names)
    _check_size(folder, url, fetched)
    done = run_git(folder, "checkout", "--detach", fetched)
    if done.returncode:
        raise SourceError(f"Cannot check out {without_credentials(url)} ({_reason(done)}). Try another commit.")
    if subdir and (folder / subdir).is_file():  # GitHub shows a file under /tree/ too
        subdir = subdir.rpartition("/")[0]
    if ".." in subdir.split("/") or not (folder / subdir).is_dir():
        raise SourceError(f"`{ref}` of {without_credentials(url)} has no folder `{subdir}`. Check the link.")
    commit = run_git(folder, "rev-parse", "HEAD").stdout.strip()
    _add_submodules(folder, url, emit, allowed)
    require_distinct(run_git(folder, "ls-files", "-z", "--recurse-submodules").stdout.split("\0"), folder)
    large_files, records = frozenset(pointers_in(folder)), sorted(folder.rglob(".git"), reverse=True)
    if large_files and allowed is None:
        _pull_large_files([record.parent for record in records])
    date = date_of_checkout(folder, ref or "HEAD", subdir, emit)
    _remove(records)
    tags = [name.split("/", 2)[2] for name, at in refs.items() if at == commit and name.startswith("refs/tags/")]
    return Checkout(commit, date, ref, subdir, max(tags, default=""), large_files)


def check_out_submodules(
    modules: Path,
    commits: dict[str, str],
    origin: str,
    folder: Path,
    emit: Emit,
    allowed: Collection[str] | None = None,
) -> None:
    """Fill `folder` with these submodules of a clone of `origin`. The clone's own config is not trusted, nor changed."""
    folder.mkdir()
    run_git(folder, "init", "--template=")
    run_git(folder, "remote", "add", "--", "origin", origin)
    if modules.is_file() and not modules.is_symlink():
        shutil.copyfile(modules, folder / ".gitmodules")
    for path, commit in commits.items():
        run_git(folder, "update-index", "--add", "--cacheinfo", f"{SUBMODULE.strip()},{commit},{path}")
    _add_submodules(folder, origin, emit, allowed)
    _remove([*sorted(folder.rglob(".git"), reverse=True), *folder.glob(".gitmodules")])


def _remove(records: list[Path]) -> None:
    for record in records:
        shutil.rmtree(record) if record.is_dir() and not record.is_symlink() else record.unlink()


def _submodules(folder: Path) -> list[str]:
    entries = run_git(folder, "ls-files", "--stage", "-z").stdout.split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE)]


def _add_submodules(folder: Path, url: str, emit: Emit, allowed: Collection[str] | None) -> None:
    if not _submodules(folder):
        return
    if missing := _fetch_submodules(folder, url, allowed):
        emit(Note("Some submodules could not be fetched", "\n".join(missing)))
        emit(Note("If the tool needs one, put its files in that folder of a clone, and give the clone"))
    else:
        emit(Note("Fetched submodules"))


def _pull_large_files(repositories: list[Path]) -> None:
    """Let git-lfs try first if the user has it, since it can log in. It would obey any `.lfsconfig`, unguarded."""
    for repository in repositories if shutil.which("git-lfs") else ():
        if not run_git(repository, "ls-files", "--", ".lfsconfig").stdout:
            run_git(repository, "lfs", "pull")


def _keep_submodules_public(folder: Path, allowed: Collection[str]) -> tuple[list[str], list[str]]:
    """Register each submodule at its checked address, or as not to be fetched. Returns git's flags, and the refusals."""
    flags, refusals = ["-c", "http.followRedirects=false"], []
    for path in _submodules(folder):
        run_git(folder, "submodule", "init", "--", path, GIT_LITERAL_PATHSPECS="1")
    for entry in run_git(folder, "config", "--local", "--list", "-z").stdout.split("\0"):
        if found := re.fullmatch(r"(?s)submodule\.([^\n]+)\.url\n(.*)", entry):
            try:
                remote, settings = public_remote(found[2], allowed)
            except DownloadError as error:
                refusals.append(f"{found[1]}: {error}")
                run_git(folder, "config", f"submodule.{found[1]}.update", "none")
            else:
                flags += [part for name, value in settings for part in ("-c", f"{name}={value}")]
                run_git(folder, "config", f"submodule.{found[1]}.url", remote)
    return flags, refusals


def _fetch_submodules(folder: Path, url: str, allowed: Collection[str] | None) -> list[str]:
    """Fetch submodules one by one, since git stops at the first failure. Returns failures as `path: reason`."""
    # Only a repository on this machine may name others on it. GitHub no longer speaks git://.
    local = ["-c", "protocol.file.allow=always"] if url.startswith(("/", "file:")) else []
    update = [*local, "-c", "url.https://github.com/.insteadOf=git://github.com/", "submodule", "update", "--init"]
    git, failures = partial(run_git, folder, GIT_LITERAL_PATHSPECS="1"), list[str]()
    if allowed is not None:
        flags, failures = _keep_submodules_public(folder, allowed)
        update = [*flags, "submodule", "update"]
    for path in _submodules(folder):
        done = git(*update, "--", path)
        if done.returncode:
            done = git("-c", "url.https://github.com/.insteadOf=git@github.com:", *update, "--", path)
        if done.returncode:
            failures.append(f"{path}: {_reason(done)}")
        elif (folder / path / ".gitmodules").is_file():
            failures += [f"{path}/{failure}" for failure in _fetch_submodules(folder / path, url, allowed)]
    return failures
