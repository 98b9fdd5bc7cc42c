"""Running the host's own git, so that no repository can make it run anything else."""

import os
import shutil
import signal
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import SourceError

SUBMODULE = "160000 "  # its mode in the index and in a tree
# A repository's own config and hooks must not run anything on the host.
_SAFE = ("core.fsmonitor=false", "core.hooksPath=/dev/null", "log.showSignature=false", "protocol.ext.allow=never",
         "core.autocrlf=false", "advice.detachedHead=false", "core.quotePath=false", "gc.auto=0",
         "maintenance.auto=false")  # fmt: skip
# git-lfs would go wherever a repository's `.lfsconfig` sends it, and a replaced object is not what its commit names.
_VARIABLES = {"GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C", "GIT_NO_LAZY_FETCH": "1", "GIT_LFS_SKIP_SMUDGE": "1",
              "GIT_NO_REPLACE_OBJECTS": "1"}  # fmt: skip
# Set when we are run from a git hook. They would point our commands at the user's own repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")


@contextmanager
def running(
    folder: Path, *arguments: str, seconds: float | None = None, offline: bool = False, **variables: str
) -> Iterator[subprocess.Popen[str]]:
    """Start git, and kill it after `seconds`. Set `offline` in a repository that we did not create."""
    if not shutil.which("git"):
        raise SourceError("git is not installed. Install it, or give the repository as an archive or a folder.")
    command = ["git", "-C", str(folder), *(part for setting in _SAFE for part in ("-c", setting)), *arguments]
    inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    if offline:  # Its config is untrusted: an older git would fetch a missing object with whatever command that names.
        variables |= {"GIT_ALLOW_PROTOCOL": "", "GIT_WORK_TREE": str(folder)}
    # With no terminal of its own, git fails where it would wait for a password that nobody can type.
    with subprocess.Popen(
        command, env=inherited | _VARIABLES | variables,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True,
        text=True, errors="surrogateescape",
    ) as process:  # fmt: skip

        def kill() -> None:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(seconds or 0, kill)
        if seconds is not None:
            timer.start()
        try:
            yield process
        except BaseException:
            kill()
            raise
        finally:
            timer.cancel()


def run_git(
    folder: Path, *arguments: str, seconds: float | None = None, offline: bool = False, **variables: str
) -> subprocess.CompletedProcess[str]:
    with running(folder, *arguments, seconds=seconds, offline=offline, **variables) as process:
        output, errors = process.communicate()
    return subprocess.CompletedProcess(arguments, process.returncode, output, errors)


def settings_in(file: Path) -> dict[str, str]:
    """What a file in git's config format says, without the files that it includes."""
    if file.is_symlink() or not file.is_file() or not shutil.which("git"):
        return {}
    listed = run_git(Path("/"), "config", "--file", str(file.absolute()), "--no-includes", "--list", "-z")
    return {name: value for name, _, value in (entry.partition("\n") for entry in listed.stdout.split("\0"))}
