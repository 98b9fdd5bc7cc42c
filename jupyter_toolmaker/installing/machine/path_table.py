"""Deciding what each path that the code is written with stands for in the repository."""

import posixpath
import re
from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from ...core.authors_machine import AuthorsPaths
from ...core.files import file_hash
from ...sandbox.environments.guest.path_matching import Names, folded, is_absolute, parts_of, shared_end
from ..repository import Repository
from .reach import PYTHON, SETTINGS
from .written_paths import Written, written_paths

# What any machine has, and the hidden files in a home folder, which are settings that a user may or may not have.
_ANY_MACHINE = re.compile(
    r"/(dev|proc|sys|etc|bin|sbin|lib|lib64|usr/(local/)?(s?bin|lib\w*|include))(/.*)?|/(var/)?tmp(/[^/]*)?|~/\..*|~|/"
)
_ENTERS = re.compile(r"\b(chdir|setwd|cd|cwd)\b")
_OF_A_FOLDER = re.compile(r"(?i)dir|path|folder|root|join|glob|walk|cwd|^default ")
_OPENS = re.compile(
    r"\S+ | (open|read_\w+|load|loadtxt|loadmat|genfromtxt|File|imread|join|listdir|glob|walk|chdir|Path) "
)
_ABSOLUTE = r"""["'\s=](?:/\w|~[/\\"']|[A-Za-z]:[\\/]|\\\\\w)|home\(\)|HOME|USERPROFILE"""
_OF_THE_SYSTEM = ("tmp", "usr", "opt", "var", "run", "mount", "Applications", "Library", "System")
_LISTED_FILE = re.compile(r"""(?<![^\s,;"'])((?:/\w|[A-Za-z]:[\\/])[^\s,;"']*)[\\/]([^\s,;"'\\/]+)""")
_MOST = 150  # the table is an environment variable


def paths_in(files: Mapping[str, str], names: Names | None) -> list[Written]:
    """The paths in these files. Without `names`, files that have no absolute one are passed over."""
    folders = {name.rpartition("/")[2] for name in names.folders} if names else ()
    words = "".join(rf"""|["']{re.escape(folder)}["']""" for folder in sorted(folders)[:200])
    relative = r"""|["'][\w.-]*[\\/][\w.]|\w\.[A-Za-z]\w{0,11}["']""" + words if names else ""
    return written_paths(files, re.compile(_ABSOLUTE + relative))


def _parts(path: Written) -> list[str]:
    """The path's names, without one that is only begun."""
    parts = parts_of(path.text)
    return parts if path.whole or path.text.endswith(("/", "\\")) else parts[:-1]


def _spelt(path: Written, parts: list[str]) -> str:
    windows = "\\" in path.text
    return ("" if re.match(r"~|\w:", path.text) else "\\\\" if windows else "/") + "\\/"[not windows].join(parts)


def _distinct(repository: Repository, found: list[str]) -> list[str]:
    """Copies of one file are no cause for doubt."""
    paths = [repository.root / name for name in found]
    return found[:1] if found[1:] and all(p.is_file() for p in paths) and len({*map(file_hash, paths)}) == 1 else found


class _Absolute:
    def __init__(self, repository: Repository, names: Names, written: list[Written], own_name: str) -> None:
        self.repository, self.names, self.own_name = repository, names, own_name.lower()
        self.written = [path for path in written if path.leading and is_absolute(path.text)]
        # A path that ends in the whole name of a file tells where the authors kept the repository.
        self.roots, self.folders = set[tuple[str, ...]](), dict[tuple[str, ...], str]()
        for path in self.written:
            parts = _parts(path)
            found = self.matches(parts)
            if len(found) == 1 and not path.writes:
                own = found[0].split("/")
                count = shared_end(parts, own)
                if count == len(own) and len(parts) > count and not self.is_the_package(found[0]):
                    self.roots.add(folded(parts[:-count]))
                elif found[0] in names.files and parts[1:]:
                    self.folders[folded(parts[:-1])] = posixpath.dirname(found[0])
        self.roots -= {
            inner
            for inner in self.roots
            for outer in self.roots
            if inner[: len(outer)] == outer and names.at(list(inner[len(outer) :]))
        }

    def is_the_package(self, name: str) -> bool:
        """A clone often has the name of the package in it."""
        return "/" not in name and (f"{name}/__init__.py" in self.names.files or name.lower() == self.own_name)

    def matches(self, parts: list[str]) -> list[str]:
        found = self.names.meant_by(parts) if parts and not _ANY_MACHINE.fullmatch(self.posix(parts)) else []
        found = [name for name in found if name in self.names.files or len(parts) > 1]
        # Of `run1/p.txt` and `run2/p.txt`, the one `p.txt` cannot be both.
        rivals = [
            other
            for other in map(_parts, (path for path in self.written if not path.writes))
            if other and len(other) == len(parts) and 0 < shared_end(other, parts) < len(parts) - 1
            and folded(other[:2]) == folded(parts[:2])
        ]  # fmt: skip
        return _distinct(self.repository, [
            name for name in found
            if all(shared_end(parts, name.split("/")) > shared_end(other, name.split("/")) for other in rivals)
        ])  # fmt: skip

    @staticmethod
    def posix(parts: list[str]) -> str:
        return ("" if parts[0] == "~" else "/") + "/".join(parts)

    def targets(self, path: Written, parts: list[str]) -> list[str]:
        key, found = folded(parts), [] if path.writes else self.matches(parts)
        if root := max((root for root in self.roots if key[: len(root)] == root), key=len, default=None):
            rest = parts[len(root) :]
            whole = [name for name in found if rest and shared_end(parts, name.split("/")) > name.count("/")]
            whole = [] if self.names.at(rest[:-1]) else whole  # that folder is there, and lacks the file
            return _distinct(self.repository, self.names.at(rest)) or whole or ["/".join(rest)]
        if any(root[: len(key)] == key for root in self.roots):
            return []
        if key in self.folders or key[:-1] in self.folders:
            inside = [self.folders[key]] if key in self.folders else [posixpath.join(self.folders[key[:-1]], parts[-1])]
            return found if found and found[0] in self.names.files else inside
        if (found and self.is_the_package(found[0]) and found[0] not in self.names.files) or key[-1] == self.own_name:
            return [""]
        return found or ([""] if _ENTERS.search(path.context) and "." not in parts[-1] else [])

    def table(self) -> Iterator[tuple[Written, str, list[str]]]:
        for path in self.written:
            parts = _parts(path)
            if parts and not _ANY_MACHINE.fullmatch(self.posix(parts)):
                yield path, _spelt(path, parts), self.targets(path, parts)


def _beside(names: Names, path: Written, folders: list[str]) -> tuple[str, str] | None:
    """The longest start of a relative path that the repository has, and what it is there."""
    parts = _parts(path)
    if not re.search(r"[./\\]", path.text) and not _OF_A_FOLDER.search(path.context):
        return None
    # A package's own loader takes bare names too, and knows where they are.
    in_a_package = posixpath.join(posixpath.dirname(path.file), "__init__.py") in names.files
    if in_a_package and len(parts_of(path.text)) == 1 and path.whole and not _OPENS.match(path.context):
        return None
    for count in range(len(parts), parts.count(".."), -1):
        for folder in folders:
            found = names.at(parts_of(posixpath.join(folder, *parts[:count])))
            if len(found) == 1 and not (found[0] in names.files and (path.writes or count < len(parts))):
                return "/".join(parts[:count]), found[0]
    return None


def _relative(names: Names, written: list[Written], files: Mapping[str, str]) -> dict[str, dict[str, str]]:
    table = dict[str, dict[str, str]]()
    scripts = [posixpath.dirname(name) for name, code in files.items() if "__main__" in code]
    for path in written:
        if path.leading and not is_absolute(path.text) and path.file.endswith((*PYTHON, *SETTINGS)):
            own = posixpath.dirname(path.file)
            found = _beside(names, path, list(dict.fromkeys([own, "", *scripts, posixpath.dirname(own)])))
            # A script's name is more often a label, as in a usage line, than a file to open.
            if found and found[1] != path.file and not found[1].endswith("__init__.py"):
                table.setdefault(found[0], {})[own] = found[1]
    return dict(list(table.items())[:_MOST])


def _respelt(names: Names, written: list[Written]) -> list[str]:
    found = []
    for path in (path for path in written if not path.leading and re.search(r"[./\\]", path.text)):
        parts = [part for part in _parts(path) if part != ".."]
        same = names.with_end(parts)
        if same and ("\\" in path.text or not any(f"/{name}".endswith("/" + "/".join(parts)) for name in same)):
            found.append(re.sub(r"\\+", r"\\", path.text))
    return sorted(set(found))[:10]


def _in_lists(repository: Repository, names: Names, files: Mapping[str, str]) -> dict[str, list[str]]:
    """The folders of the files that a sample sheet names, where the code names that sheet."""
    named = {
        name for code in files.values() for name in re.findall(r"(?<![\w.-])[\w.-]+\.(?:txt|csv|tsv|li?st)\b", code)
    }
    found = dict[str, dict[str, None]]()
    for sheet in [sheet for name in sorted(named) for sheet in names.with_end([name])][:50]:
        for folder, name in _LISTED_FILE.findall(repository.text(sheet, 2**16)):
            parts = [*parts_of(folder), name]
            if len(meant := names.meant_by(parts, computed=2)) == 1 and meant[0] in names.files:
                found.setdefault(folder, {})[posixpath.dirname(meant[0])] = None
    return {folder: list(targets) for folder, targets in list(found.items())[:_MOST]}


def _may_count(path: Written, completed: bool) -> bool:
    """Whether to keep a path that has no target: it is written to, or a longer one may lead to a file."""
    parts = _parts(path)
    # Not every text that begins with a slash or a letter and a colon is a path: "\\hline", "A:\n", "/usr/bin:/bin".
    if not re.fullmatch(r"(/|~/|[A-Za-z]:[\\/]+)[\w.-]{2}[\w./\\ -]*", path.text) or parts[0] in _OF_THE_SYSTEM:
        return False
    if path.writes:
        return len(parts) > 1 and parts[0] != "~"
    folder = not path.whole or ("." not in parts[-1] and bool(parts[1:] or path.context.split(" ")[0]))
    personal = len(parts) > 2 and re.fullmatch(r"(?i)home|users|\w:", parts[0])
    return folder and bool(completed or personal or (len(parts) > 1 and not path.whole))


def path_table(
    repository: Repository, files: Mapping[str, str], known: AuthorsPaths, own_name: str, published: bool
) -> AuthorsPaths:
    """`known`, with the paths of these `files`. A published release runs in any folder, so its relative ones are left."""
    names = Names([*repository.files, *known.downloaded])
    written = paths_in(files, None if published else names)
    rows = list(_Absolute(repository, names, written, own_name).table())
    # A folder that tells nothing by itself counts if the code adds the name of one of the repository's files to something.
    completed = any(not path.leading and names.with_end(_parts(path)) for path in written)
    absolute = {
        spelt: targets
        for path, spelt, targets in sorted(rows, key=lambda row: not row[2])[:_MOST]
        if targets or _may_count(path, completed)
    }
    relative = {} if published else _relative(names, written, files)
    entered = [path for path, _, targets in rows if targets] + [p for p in written if "/".join(_parts(p)) in relative]
    return replace(
        known,
        absolute=known.absolute | _in_lists(repository, names, files) | absolute,
        relative=known.relative | {lead: known.relative.get(lead, {}) | ends for lead, ends in relative.items()},
        respelt=sorted({*known.respelt, *([] if published else _respelt(names, written))}),
        entered=known.entered or any(_ENTERS.search(path.context) for path in entered),
    )
