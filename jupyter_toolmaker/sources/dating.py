"""Dating a source by the last change to its code and dependency files. A README is often edited years later."""

import datetime
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath

from ..core.events import Emit, Note
from .git_command import run_git, running
from .trees import walk

_DEEPENING = (8, 128, 4096)  # commits at a time; the first step settles most repositories
_SECONDS = 20  # for each step, since a server that cannot leave out the files' contents sends them all
_CODE = re.compile(
    r"\.(py[xiw]?|px[di]|ipynb|r|rmd|qmd|jl|m|mlx|[ch](pp|xx|\+\+)?|cc|hh|cuh?|cl|f(or|77|90|95|03|08)?|pyf|i|rs|go"
    r"|java|scala|kt|groovy|clj|cs|[jt]sx?|mjs|lua|p[lm]|rb|php|tcl|(ba|z|c|k)?sh|awk|sql|stan|bugs?|jags|hs|ml|nim"
    r"|swift|sas|a?do|mod|hoc|pro|smk|nf|wdl|cwl|proto|prototxt|cmake|mk|ac|am)(\.in)?\Z"
)
_DEPENDENCIES = re.compile(
    r"(.*/)?(requirements/.*\.(txt|in)|(envs?|conda[^/]*)/.*\.ya?ml"
    r"|[^/]*(requirements?|constraints|reqs)[^/]*\.(txt|in|pip|ya?ml)|[^/]*(env|conda)[^/]*\.ya?ml|[^/]*dockerfile[^/]*"
    r"|setup\.(py|cfg)|(pyproject|pixi|project|manifest|cargo)\.toml|pipfile|[^/]*\.lock|meta\.yaml|description"
    r"|(runtime|apt|cmakelists)\.txt|\.python-version|package(-lock)?\.json|pom\.xml|build\.(gradle|sbt))"
)
_BESIDE_THE_CODE = re.compile(r"(.*/)?(docs?|documentation|man|vignettes|website|licen[cs]es|ci|\.[^/]+)/")
_PROSE = re.compile(
    r"read_?me|(un)?licen[cs]e|copy(ing|right)|citation|authors|contribut|change(s|log)|news|history|notice|todo"
    r"|thanks|credits|acknowledg|code_?o|maintainers|patents|install\Z|cname|jenkinsfile|\."
)


def is_code(name: str, subdir: str = "") -> bool:
    """Whether a file says when the code was written. A sub-folder also has the dependency files above it."""
    path = PurePosixPath(name)
    if not path.is_relative_to(subdir):
        return PurePosixPath(subdir).is_relative_to(path.parent) and bool(_DEPENDENCIES.fullmatch(path.name.lower()))
    inner = str(path.relative_to(subdir)).lower()
    if _BESIDE_THE_CODE.match(inner):
        return False
    if _DEPENDENCIES.fullmatch(inner):
        return True
    if path.stem.lower() == "readme" or path.name.startswith("."):
        return False
    # Scripts, Makefiles and submodules have no suffix.
    return bool(_CODE.search(inner)) if path.suffix else not _PROSE.match(path.name.lower())


def date_of_files(folder: Path, names: list[str]) -> str:
    """When the code was last written, for a source with no history."""
    newest = max(((folder / name).lstat().st_mtime for name in list(filter(is_code, names)) or names), default=0)
    now = datetime.datetime.now(datetime.UTC)
    written = datetime.datetime.fromtimestamp(min(max(newest, 0), now.timestamp()), datetime.UTC)
    # Reproducible builds stamp their files with 1970 or 1980, which says nothing about the code's age.
    return (written if written.year > 1990 else now).date().isoformat()


def _changes(lines: Iterable[str]) -> Iterator[tuple[str, bool, str]]:
    """For each file that a commit changed: the commit's date, whether it has parents, and the file."""
    date, parents = "", list[str]()
    for line in lines:
        if line.startswith("\0"):
            date, *parents = line[1:].split() or [""]
        elif name := line.rstrip("\n").strip('"'):
            yield date, bool(parents), name


def _search_history(folder: Path, subdir: str) -> tuple[str, bool]:
    """The date of the last change to the code, and True; or the oldest date at hand, and False."""
    # These options need no file's content, which a partial clone lacks, and run no program that a config names.
    log = ("log", "--format=%x00%cs %P", "--name-only", "-c", "--root", "--no-renames", "--no-ext-diff", "--no-textconv",
           "--no-color", "HEAD", "--")  # fmt: skip
    shallow = run_git(folder, "rev-parse", "--is-shallow-repository", offline=True).stdout.strip() == "true"
    date = ""
    with running(folder, *log, seconds=_SECONDS, offline=True) as process:
        for date, has_parents, name in _changes(process.stdout or ()):
            if shallow and not has_parents:  # where a shallow history ends, every file looks new
                break
            if is_code(name, subdir):
                return date, True
    return date, False


def _last_commit(folder: Path) -> str:
    return run_git(folder, "log", "-1", "--format=%cs", offline=True).stdout.strip()


def date_of_clone(folder: Path, names: list[str]) -> str:
    """From the history that the user's own clone has. Nothing is fetched into it."""
    date, _ = _search_history(folder, "") if any(map(is_code, names)) else ("", False)
    return date or _last_commit(folder)


def date_of_checkout(folder: Path, ref: str, subdir: str, emit: Emit) -> str:
    """From our own fetch of `ref`, whose history is deepened only as far as the answer needs."""
    if not any(is_code(name, subdir) for name in walk(folder)):
        return _last_commit(folder)
    date, certain = _search_history(folder, subdir)
    for commits in _DEEPENING:
        deepen = ("fetch", f"--deepen={commits}", "--no-tags", "--no-recurse-submodules")
        if certain:
            break
        done = run_git(folder, *deepen, "--filter=blob:none", "origin", ref, seconds=_SECONDS)
        if done.returncode > 0:  # a server may ban this filter; one that knows none ignores it
            done = run_git(folder, *deepen, "--no-filter", "origin", ref, seconds=_SECONDS)
        if done.returncode:
            break
        date, certain = _search_history(folder, subdir)
    date = date or _last_commit(folder)
    if not certain:
        emit(
            Note(f"The code may be older than {date}", "Its history before then was not fetched. --date sets the date.")
        )
    return date
