"""Which file of the repository a path of the authors' machine stands for. The host plans with the same code."""

import re
from typing import Dict, Iterable, List, Set, Tuple


def parts_of(path: str) -> List[str]:
    """The names in a POSIX or Windows path, without `.` and with `..` applied."""
    found: List[str] = []
    for part in re.split(r"[\\/]+", path):
        if part == ".." and found and found[-1] != "..":
            found.pop()
        elif part not in ("", "."):
            found.append(part)
    return found


def folded(parts: Iterable[str]) -> Tuple[str, ...]:
    return tuple(part.lower() for part in parts)


def is_absolute(path: str) -> bool:
    return bool(re.match(r"/|~[\w.-]*([\\/]|$)|[A-Za-z]:[\\/]|\\\\", path))


def shared_end(first: List[str], second: List[str]) -> int:
    """How many names two paths have in common at their ends."""
    count = 0
    while count < min(len(first), len(second)) and first[-1 - count].lower() == second[-1 - count].lower():
        count += 1
    return count


class Names:
    """The files and folders of a repository."""

    def __init__(self, files: Iterable[str]) -> None:
        self.files = set(files)
        self.folders = {name[: slash.start()] for name in self.files for slash in re.finditer("/", name)}
        self._by_end: Dict[str, Set[str]] = {}
        for name in self.files | self.folders:
            self._by_end.setdefault(name.rpartition("/")[2].lower(), set()).add(name)

    def with_end(self, parts: List[str]) -> List[str]:
        """Those that end in all of `parts`, in any letter case."""
        same = self._by_end.get(parts[-1].lower(), ()) if parts else ()
        return sorted(name for name in same if shared_end(parts, name.split("/")) == len(parts))

    def at(self, parts: List[str]) -> List[str]:
        """The one of this very name, or else those that differ only in letter case."""
        found = [name for name in self.with_end(parts) if name.count("/") + 1 == len(parts)]
        return ["/".join(parts)] if "/".join(parts) in found else found

    def meant_by(self, parts: List[str], computed: int = 0) -> List[str]:
        """The best matches for an absolute path, whose last `computed` names are not written in the code.

        Authors move files when they publish, so a match may lie in another folder. But it must have the computed names,
        and `data/train/x` is never taken for `data/test/x`.
        """
        ranks = {}
        for name in self.with_end(parts[-1:]):
            own = name.split("/")
            count = shared_end(parts, own)
            whole = count == len(own)
            siblings = set(folded(own[: -count - 1])) & set(folded(parts[1 : -count - 1]))
            if whole or (count >= computed and not siblings):
                ranks[name] = (count, whole, parts[-count:] == own[-count:])
        return sorted(name for name in ranks if ranks[name] == max(ranks.values()))
