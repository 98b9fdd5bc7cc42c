"""Checking out one commit with the host's own git."""

import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from subprocess import CompletedProcess

from ..core.events import Emit, Note
from ..core.network import without_credentials
from ..errors import SourceError
from .address import Address
from .dating import date_of_checkout
from .git_command import SUBMODULE, run_git, running
from .lfs import pointers_in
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


def _refs(folder: Path, url: str) -> dict[str, str]:
    listed = run_git(folder, "ls-remote", "--heads", "--tags", "--", url)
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
    raise SourceError(f"{without_credentials(url)} has no branch, tag or commit `{ref or 'HEAD'}`. {known}")


def check_out(address: Address, folder: Path, emit: Emit) -> Checkout:
    """Fill `folder` with the files of the commit and of its submodules, and none of git's own."""
    folder.mkdir()
    url, refs = address.location, _refs(folder, address.location)
    names = {name.split("/", 2)[2] for name in refs}
    ref, subdir = _split(address, names)
    run_git(folder, "init", "--template=")
    run_git(folder, "remote", "add", "origin", url)
    fetched = _fetch(folder, url, ref, names)
    _check_size(folder, url, fetched)
    done = run_git(folder, "checkout", "--detach", fetched)
    if done.returncode:
        raise SourceError(f"Cannot check out {without_credentials(url)} ({_reason(done)}). Try another commit.")
    if ".." in subdir.split("/") or not (folder / subdir).is_dir():
        raise SourceError(f"`{ref}` of {without_credentials(url)} has no folder `{subdir}`. Check the link.")
    commit = run_git(folder, "rev-parse", "HEAD").stdout.strip()
    _add_submodules(folder, url, emit)
    large_files, records = frozenset(pointers_in(folder)), sorted(folder.rglob(".git"), reverse=True)
    if large_files:
        _pull_large_files([record.parent for record in records])
    date = date_of_checkout(folder, ref or "HEAD", subdir, emit)
    _remove(records)
    tags = [name.split("/", 2)[2] for name, at in refs.items() if at == commit and name.startswith("refs/tags/")]
    return Checkout(commit, date, ref, subdir, max(tags, default=""), large_files)


def check_out_submodules(modules: Path, commits: dict[str, str], origin: str, folder: Path, emit: Emit) -> None:
    """Fill `folder` with these submodules of a clone of `origin`. The clone's own config is not trusted, nor changed."""
    folder.mkdir()
    run_git(folder, "init", "--template=")
    run_git(folder, "remote", "add", "--", "origin", origin)
    if modules.is_file() and not modules.is_symlink():
        shutil.copyfile(modules, folder / ".gitmodules")
    for path, commit in commits.items():
        run_git(folder, "update-index", "--add", "--cacheinfo", f"{SUBMODULE.strip()},{commit},{path}")
    _add_submodules(folder, origin, emit)
    _remove([*sorted(folder.rglob(".git"), reverse=True), *folder.glob(".gitmodules")])


def _remove(records: list[Path]) -> None:
    for record in records:
        shutil.rmtree(record) if record.is_dir() and not record.is_symlink() else record.unlink()


def _submodules(folder: Path) -> list[str]:
    entries = run_git(folder, "ls-files", "--stage", "-z").stdout.split("\0")
    return [entry.partition("\t")[2] for entry in entries if entry.startswith(SUBMODULE)]


def _add_submodules(folder: Path, url: str, emit: Emit) -> None:
    if not _submodules(folder):
        return
    if missing := _fetch_submodules(folder, url):
        emit(Note("Some submodules could not be fetched", "\n".join(missing)))
        emit(Note("If the tool needs one, put its files in that folder of a clone, and give the clone"))
    else:
        emit(Note("Fetched submodules"))


def _pull_large_files(repositories: list[Path]) -> None:
    """Let git-lfs try first if the user has it, since it can log in. It would obey any `.lfsconfig`, unguarded."""
    for repository in repositories if shutil.which("git-lfs") else ():
        if not run_git(repository, "ls-files", "--", ".lfsconfig").stdout:
            run_git(repository, "lfs", "pull")


def _fetch_submodules(folder: Path, url: str) -> list[str]:
    """Fetch submodules one by one, since git stops at the first failure. Returns failures as `path: reason`."""
    # Only a repository on this machine may name others on it. GitHub no longer speaks git://.
    local = ["-c", "protocol.file.allow=always"] if url.startswith(("/", "file:")) else []
    update = [*local, "-c", "url.https://github.com/.insteadOf=git://github.com/", "submodule", "update", "--init"]
    git, failures = partial(run_git, folder, GIT_LITERAL_PATHSPECS="1"), []
    for path in _submodules(folder):
        done = git(*update, "--", path)
        if done.returncode:
            done = git("-c", "url.https://github.com/.insteadOf=git@github.com:", *update, "--", path)
        if done.returncode:
            failures.append(f"{path}: {_reason(done)}")
        elif (folder / path / ".gitmodules").is_file():
            failures += [f"{path}/{failure}" for failure in _fetch_submodules(folder / path, url)]
    return failures
