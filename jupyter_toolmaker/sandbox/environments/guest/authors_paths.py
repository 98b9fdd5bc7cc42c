"""Leading a path that was written for the authors' machine to the repository. `core/authors_machine.py` has the table."""

import filecmp
import importlib
import json
import os
import re
import sys
import threading
from typing import Any, Dict, List

matching: Any = importlib.import_module("_toolmaker_path_matching")
users: Any = importlib.import_module("_toolmaker_users_paths")
_STANDARD = os.path.dirname(os.__file__) + "/"
# Taken before they are replaced.
_listdir, _lstat = os.listdir, os.lstat


class AuthorsPathError(RuntimeError):
    """Not an OSError, which `os.path.exists` and many an `except` would swallow."""


def _exists(path: str) -> bool:
    try:
        return bool(_lstat(path))
    except (EnvironmentError, ValueError, TypeError):
        return False


def _in_any_case(folder: str, parts: List[str]) -> List[str]:
    """The paths that `parts` can mean under `folder`. What does not exist is kept as it is spelt."""
    found = [folder]
    for part in parts:
        exact = [os.path.join(one, part) for one in found]
        others = [
            os.path.join(one, name)
            for one in found
            if os.path.isdir(one) and not _exists(os.path.join(one, part))
            for name in _listdir(one)
            if name.lower() == part.lower()
        ]
        found = list(filter(_exists, exact)) or others or exact
    return found


def _asked_by_the_worker() -> bool:
    """True if the call comes from the process's own machinery, and not from the tool or the repository."""
    for frame in users.frames(sys._getframe()):
        name, module = frame.f_code.co_filename, str(frame.f_globals.get("__name__"))
        standard = name.startswith((_STANDARD, "<frozen")) and "site-packages" not in name
        if not (standard or module.startswith(("_toolmaker_", "_toolmaker.os_hooks"))):
            return module.startswith("_toolmaker.")
    return False


class AuthorsPaths:
    def __init__(self, table: Dict[str, Any], built_in: str) -> None:
        self.root, self._built_in = os.environ.get("TOOLMAKER_REPO", built_in), built_in
        self._absolute = {matching.folded(matching.parts_of(k)): v for k, v in table.get("absolute", {}).items()}
        self._relative = {matching.folded(matching.parts_of(k)): v for k, v in table.get("relative", {}).items()}
        self._entered, self._pointers = table.get("entered"), table.get("pointers", ())
        self._words = {word for key in list(self._absolute) + list(self._relative) for word in key}
        self._names: Any = None
        self._busy = threading.local()

    def namesake(self, path: Any) -> Any:
        """The folder in the working folder that goes by the same name as one of the repository, if there is one."""
        text = users.text_of(path)
        found = text if _exists(text) else self._written_in_place_of(matching.parts_of(text))
        return found if _exists(found) else None

    def mend(self, path: Any, use: str = "look") -> Any:
        """The path to use for `path`, which the code means to "look" at, "read", "write", "append" to or "list"."""
        text = users.text_of(path)
        if not text or getattr(self._busy, "now", False):
            return path
        self._busy.now = True
        try:
            found = self._mended(path, text, use)
            if use == "read" and self._pointers:
                self._refuse_a_pointer(found or text)
        except UnicodeError:  # Python 2 cannot compare such a name with the table's
            return path
        finally:
            self._busy.now = False
        if not found:
            return path
        if not isinstance(found, str):
            return found.encode("utf-8")
        return os.fsencode(found) if isinstance(path, bytes) and not isinstance(path, str) else found

    def _mended(self, path: Any, text: str, use: str) -> Any:
        here = os.getcwd() if _exists(".") and os.stat(".").st_nlink else "/"
        moved = self._entered and (here + "/").startswith(self.root + "/") and not matching.is_absolute(text)
        if moved and users.is_users(path, text) and not _asked_by_the_worker():
            return os.path.join(os.environ.get("TOOLMAKER_OUTPUT", here), text)
        if (use != "list" and _exists(text)) or "\n" in text:
            return None
        # `abspath` takes a Windows path for a relative one.
        spelt = re.sub(r"^/.*/(?=[A-Za-z]:[\\/]|~/)", "", text)
        home = os.environ.get("HOME", "").rstrip("/")
        homely = "~" + spelt[len(home) :] if home and spelt.startswith(home + "/") else spelt
        for one in (spelt, homely) if matching.is_absolute(spelt) and not _exists(text) else ():
            parts = matching.parts_of(one)
            key = self._longest(self._absolute, parts)
            if key:
                theirs = _asked_by_the_worker() or users.is_users(path, text, len(key))
                return None if theirs else self._on_their_machine(text, parts, key, use)
        parts = matching.parts_of(os.path.relpath(spelt, here) if spelt.startswith("/") else spelt)
        key = self._longest(self._relative, parts)
        if key and not (_asked_by_the_worker() or users.is_users(path, text)):
            return self._beside_the_script(text, parts, key, use)
        return None if _exists(text) else self._respelt(path, text, os.path.join(here, text))

    def _longest(self, table: Dict[Any, Any], parts: List[str]) -> Any:
        folded = matching.folded(parts)
        return next((folded[:count] for count in range(len(parts), 0, -1) if folded[:count] in table), None)

    def _under(self, targets: List[str], rest: List[str]) -> List[str]:
        return [one for target in targets for one in _in_any_case(os.path.join(self.root, target).rstrip("/"), rest)]

    def _only(self, text: str, places: List[str]) -> Any:
        found = sorted(set(filter(_exists, places)))
        if any(not (os.path.isfile(one) and filecmp.cmp(found[0], one, False)) for one in found[1:]):
            names = " or ".join(os.path.relpath(one, self.root) for one in found[:6])
            raise AuthorsPathError(
                "The code asks for {}, which could be the repository's {}. "
                "Make the tool with --prepare and a command that removes the wrong one.".format(text, names)
            )
        return found[0] if found else None

    def _on_their_machine(self, text: str, parts: List[str], key: Any, use: str) -> Any:
        written = self._written_in_place_of(parts)
        found = None if use == "write" or os.path.isfile(written) else self._in_the_repository(text, parts, key)
        if not found and use in ("write", "append") and not _exists(os.path.dirname(written)):
            os.makedirs(os.path.dirname(written))
        return found or (written if use in ("write", "append") or _exists(written) else None)

    def _written_in_place_of(self, parts: List[str]) -> str:
        """What the code writes on the authors' machine goes to the working folder, from where it reaches the user."""
        names = [part.rstrip(":") for part in parts if part not in ("~", "..")]
        return _in_any_case(os.environ.get("TOOLMAKER_OUTPUT", ".") + "/authors-machine", names)[0]

    def _in_the_repository(self, text: str, parts: List[str], key: Any) -> Any:
        targets, rest = self._absolute[key], parts[len(key) :]
        if targets or not rest:
            return self._only(text, self._under(targets, rest))
        if not self._names:
            walked = ((os.path.relpath(folder, self.root), names) for folder, _, names in os.walk(self.root))
            self._names = matching.Names(os.path.normpath(top + "/" + n) for top, names in walked for n in names)
        return self._only(text, self._under(self._names.meant_by(parts, len(rest)), []))

    def _beside_the_script(self, text: str, parts: List[str], key: Any, use: str) -> Any:
        targets = self._relative[key]
        files = (os.path.abspath(frame.f_code.co_filename) for frame in users.frames(sys._getframe()))
        folders = (
            os.path.dirname(name[len(root) + 1 :])
            for name in files
            for root in (self.root, self._built_in)
            if name.startswith(root + "/")
        )
        running = [targets[folder] for folder in folders if folder in targets][:1]
        places = self._under(running or list(targets.values()), parts[len(key) :])
        found = None if use == "write" else self._only(text, places)
        if found or use not in ("write", "append"):
            return found
        # What it writes belongs in the working folder, from where it reaches the user.
        folder = os.path.dirname(text)
        if folder and not _exists(folder) and any(os.path.isdir(os.path.dirname(one)) for one in places):
            os.makedirs(folder)
        return None

    def _respelt(self, path: Any, text: str, whole: str) -> Any:
        """A path that the code made from its own location, with a Windows spelling."""
        for root in (self.root, self._built_in, os.path.dirname(os.path.abspath(__file__))):
            if whole.startswith((root + "/", root + "\\")) and not users.is_users(path, text):
                return self._only(text, _in_any_case(root, matching.parts_of(whole[len(root) :])))
        return None

    def _refuse_a_pointer(self, path: str) -> None:
        name = next((name for name in self._pointers if os.path.basename(name) == os.path.basename(path)), "")
        if name and os.path.isfile(path) and os.path.getsize(path) < 200 and not _asked_by_the_worker():
            with open(path, "rb") as file:
                if file.read().startswith(b"version https://git-lfs"):
                    raise AuthorsPathError(
                        "{} is only a Git LFS pointer, since its file could not be fetched. Run `git lfs pull` in a "
                        "clone and give that folder, or give the file with --asset.".format(name)
                    )

    def for_children(self) -> str:
        """The user's texts that a child process could take for the authors' paths."""
        texts = sorted(set(users.given()), key=len)
        near = [
            t for t in texts if self._entered or any(word in t.lower() for word in self._words) or not t.strip("./")
        ]
        return json.dumps(near[:60])
