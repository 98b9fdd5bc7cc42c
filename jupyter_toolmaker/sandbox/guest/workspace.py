"""The files of one call: laid out as the user has them, and compared afterwards to see what the call changed.

All of it lies in the output area, where the user's `/home/a/x.csv` is `.host/home/a/x.csv`. An input is a read-only
mount there, and an existing output is a copy. Where a call can mount, `.host/home` is also shown as `/home`, so that every
path is the user's own. Elsewhere an input is a link, and an absolute path is translated on its way in and out.
"""

import contextlib
import os
import stat
import time
from typing import Any, Dict, List, Optional

from . import folders, mounts, os_hooks

HOST = ".host"
PLACEHOLDER = b"\0toolmaker: this file was too large to copy\0"
_LARGEST_TEXT = 2**24
_AREAS: Dict[str, str] = {}
_LAST: List["Workspace"] = []
_LAYOUT = ("view", "folders", "keep_state", "in_repository")  # the fields that decide where a request's files lie
_FILES = ("inputs", "links", "kept", "pieces", "spelled")


def begin() -> None:
    """Set up mounts and the hooks in `os`, once per worker."""
    _AREAS.update(output=os.environ["TOOLMAKER_OUTPUT"], scratch=os.environ["TMPDIR"])
    if os.environ.pop("TOOLMAKER_MOUNTS", ""):
        mounts.begin()
    if mounts.possible:  # The user's own folders may lie in /tmp too.
        os.environ["TMPDIR"] += "/scratch"
    else:
        os_hooks.hide_links(os.environ["TOOLMAKER_INPUT"] + "/")
    os_hooks.note_listings()


def starting_folder(in_repository: bool) -> str:
    return os.environ["TOOLMAKER_REPO"] if in_repository else _AREAS["output"]


def _root_for(folder: str) -> Optional[str]:
    """The outermost part of the user's folder that would hide nothing of the sandbox's own."""
    place = ""
    for part in folder.split("/")[1:]:
        place += "/" + part
        try:
            os.mkdir(place)
            return place
        except FileExistsError:
            if os.path.islink(place) or not os.path.isdir(place):
                break
            if not os.path.ismount(place) and os.access(place, os.W_OK) and not os.listdir(place):
                return place
        except OSError:
            break
    return None


def for_request(request: Dict[str, Any]) -> "Workspace":
    """Lay out the request's files. If its view is None, they stay as the last request left them."""
    if request.get("view", {}) is not None and not (_LAST and _LAST[0].reuse_for(request)):
        _LAST[:] = [Workspace(request)]
    return _LAST[0]


def lay_out_ahead(layout: Dict[str, Any]) -> None:
    """Lay out the folders of a call that names no file, for the forks of this process to find ready."""
    here, output = os.open(".", os.O_RDONLY), os.environ["TOOLMAKER_OUTPUT"]
    with contextlib.suppress(OSError):  # a call then tries for itself, and reports the error
        for_request(layout).watch()
    os.environ["TOOLMAKER_OUTPUT"] = output  # what is imported here later must not take a call's folder for its own
    os.fchdir(here)
    os.close(here)


class Workspace:
    def __init__(self, request: Dict[str, Any]) -> None:
        """Lay out `request["view"]`, which `calling/copies.py` describes."""
        self._view = view = request.get("view") or {}
        self._output = _AREAS["output"]
        self._settled: folders.Times = []
        self._beside: folders.Times = []  # the same for scratch and for the working folder's mount
        is_bare = view.get("cwd") and not any(map(view.get, _FILES))
        self._layout = {name: request.get(name) for name in _LAYOUT} if is_bare else {}
        self._reused = False  # an earlier request has laid it out
        self._mirror = self._output + "/" + HOST
        self._inputs: Dict[str, Any] = view.get("inputs", {})
        self._mounted = self._inputs if mounts.possible else {}
        if _LAST:  # the last call's working folder is about to go, and code that asks for it would fail
            os.chdir(self._output)
            _LAST[0]._layout = {}
        mounts.undo()
        if not request.get("keep_state"):
            self._clear_scratch()
        if not os.path.isdir(os.environ["TMPDIR"]):
            os.mkdir(os.environ["TMPDIR"])
        roots = self._roots() if mounts.possible and view.get("cwd") else []
        self._prefix = "" if roots else self._mirror
        self._lay_out([*request.get("folders", ()), *view.get("folders", ())])
        for root in roots:
            mounts.bind(self._mirror + root, root)
        for name, (source, _) in self._mounted.items():
            mounts.bind(source, self._prefix + name[len(HOST) :] if view.get("cwd") else self._output + "/" + name)
        self._working = self._prefix + view["cwd"] if view.get("cwd") else self._output
        self._enter(request)
        self.moved = self._moved(request.get("absolute", ""))
        # Text that only looks like a path is not translated, so code that runs in the repository would write it there.
        self._strays = {
            os.path.abspath(text): self._prefix + path
            for text, (path, _, _) in view.get("spelled", {}).items()
            if request["in_repository"] and text not in self.moved and not os.path.lexists(text)
        }
        self._spellings = {place: text for text, place in self.moved.items()}
        moved_folders = [pair for pair in self._spellings.items() if os.path.isdir(pair[0])]
        pairs = [*sorted(moved_folders, reverse=True), *((prefix, "") for prefix in self._prefixes())]
        self._translations = [(place.rstrip("/") + "/", text.rstrip("/") + "/") for place, text in pairs]

    def _clear_scratch(self) -> None:
        """Empty it, but for the empty folders that would only be made again: our own, and those to mount on."""
        scratch = _AREAS["scratch"] + "/"
        places = [place[len(scratch) :] for place in self._view.get("places", ()) if place.startswith(scratch)]
        inner = {"scratch", *(place.partition("/")[0] for place in places)} if mounts.possible else set()
        folders.clear(
            _AREAS["scratch"],
            lambda name, status: name == ".toolmaker" or (name in inner and stat.S_ISDIR(status.st_mode)),
            inner,
        )

    def _enter(self, request: Dict[str, Any]) -> None:
        os.environ["TOOLMAKER_OUTPUT"] = self._working
        os.chdir(starting_folder(True) if request["in_repository"] else self._working)

    def _is_as_laid_out(self) -> bool:
        return folders.are_unchanged(self._beside) and self.is_untouched()

    def reuse_for(self, request: Dict[str, Any]) -> bool:
        """Serve a request that names no file, if it wants these very folders and nothing was written in them."""
        self._reused = self._layout == {name: request.get(name) for name in _LAYOUT} and self._is_as_laid_out()
        if self._reused:
            self._enter(request)
        return self._reused

    def worth_keeping(self) -> Dict[str, Any]:
        """The argument for `lay_out_ahead`, if this request had to lay out its folders and then left them alone."""
        return self._layout if not self._reused and self._is_as_laid_out() else {}

    def _roots(self) -> List[str]:
        """The folders to show at their own paths: enough for all of the view, or none."""
        roots: List[str] = []
        for path in self._view["places"]:
            if not any((path + "/").startswith(root + "/") for root in roots):
                root = _root_for(path)
                if not root:
                    return []
                roots.append(root)
        return roots

    def _lay_out(self, wanted_folders: List[str]) -> None:
        view, output = self._view, self._output
        links = {name: self._prefix + to if to.startswith("/") else to for name, to in view.get("links", {}).items()}
        if not mounts.possible:
            links.update({name: source for name, (source, _) in self._inputs.items()})
        points = {name: is_folder for name, (_, is_folder) in self._mounted.items()}
        wanted, copies, present = set(wanted_folders), set(view.get("kept", ())), set()

        def stays(name: str, status: os.stat_result) -> bool:
            if stat.S_ISLNK(status.st_mode):
                fits = links.get(name) == os.readlink(output + "/" + name)
            elif stat.S_ISDIR(status.st_mode):
                fits = name in wanted
            else:
                fits = name in copies or (points.get(name) is False and not status.st_size)
            if fits:
                present.add(name)
            return fits

        folders.clear(output, stays, wanted)
        if copies - present:
            raise OSError("The copy of {} has gone from the sandbox. Call again.".format(min(copies - present)))
        for name in sorted(wanted.union(name for name in points if points[name]) - present):
            os.makedirs(output + "/" + name, exist_ok=True)
        for name in links.keys() - present:
            os.symlink(links[name], output + "/" + name)
        for name in (name for name in points.keys() - present if not points[name]):
            os.close(os.open(output + "/" + name, os.O_CREAT | os.O_WRONLY))
        for name, content, size, mode, modified in view.get("pieces", ()):
            with open(output + "/" + name, "ab") as file:
                file.write(content)
                if mode is not None:  # it is the last piece
                    file.truncate(size)
                    os.chmod(file.fileno(), mode)
                    os.utime(file.fileno(), ns=(modified, modified))

    def _moved(self, absolute: str) -> Dict[str, str]:
        """Map each path that must be rewritten to its new form. `absolute` is as in `messages.CallTool`."""
        moved = {}
        for text, (path, real, is_input) in self._view.get("spelled", {}).items():
            source, is_folder = self._inputs.get(HOST + real, ("", False))
            slash = "/" if text.endswith("/") else ""
            if is_folder and not mounts.possible:  # `find` and `tar` do not enter a link
                moved[text] = os.path.realpath(source) + slash
            elif text.startswith("/"):
                moved[text] = self._prefix + text
            elif (absolute and real) or (absolute == "all" and is_input) or text.startswith("~"):
                moved[text] = self._prefix + path + slash
        return {text: place for text, place in moved.items() if place != text}

    @property
    def translates(self) -> bool:
        return bool(self._view.get("cwd") and (self._prefix or self.moved))

    def in_users_terms(self, value: Any, _: bool = False) -> Any:
        """Rewrite the sandbox's paths in a string or a path as the user's own."""
        text = original = os.fspath(value)
        if not isinstance(text, str) or "/" not in text:
            return value
        if text in self._spellings:
            text = self._spellings[text]
        else:
            for place, spelled in self._translations:
                text = text.replace(place, spelled)
        return value if text == original else text if isinstance(value, str) else type(value)(text)

    def _prefixes(self) -> List[str]:
        """The prefixes that the user's paths may have in the sandbox, the longest first."""
        inputs = os.environ["TOOLMAKER_INPUT"]
        areas = [self._mirror, inputs + "/" + HOST, inputs + ".linked/" + HOST]
        return sorted({*areas, *map(os.path.realpath, areas)}, key=len, reverse=True) if self.translates else []

    def watch(self) -> None:
        """Record the state of the files, just before the tool's code runs."""
        os_hooks.listed.clear()
        if self._reused:
            return
        self._before = self.entries()
        if self._layout:
            self.settle(self._before)
            scratch = [] if self._layout["keep_state"] else [_AREAS["scratch"]]
            self._beside = folders.times(
                {path: os.stat(path) for path in (*scratch, os.environ["TMPDIR"], self._working)}
            )
        files = [status for status in self._before.values() if stat.S_ISREG(status.st_mode)]
        # A write within one tick of the disk's clock would leave no trace, and Lustre counts in seconds.
        tick, now = 0.01 if any(status.st_ctime % 1 for status in files) else 1.02, time.time()
        waits = [status.st_mtime + tick - now for status in files if -tick < now - status.st_mtime < tick]
        if waits:
            time.sleep(max(waits))

    def listed(self) -> List[str]:
        """The folders that the call has listed although it sees only a part of their content."""
        found = []
        for name in self._view.get("partial", ()) if os_hooks.listed else ():
            with contextlib.suppress(OSError):
                status = os.stat(self._output + "/" + name)
                if (status.st_dev, status.st_ino) in os_hooks.listed:
                    found.append(name)
        return found

    def entries(self) -> folders.Entries:
        if self._layout and self.is_untouched():
            return self._before
        for stray in filter(os.path.isfile, self._strays):
            import shutil

            os.makedirs(os.path.dirname(self._strays[stray]), exist_ok=True)
            shutil.move(stray, self._strays[stray])
        return folders.entries(self._output, self._mounted)

    def is_untouched(self) -> bool:
        """Tell, without listing any folder, that nothing was written since `settle`. False may only mean that it cannot."""
        return folders.are_unchanged(self._settled)

    def settle(self, entries: folders.Entries) -> None:
        """Note that these entries are unchanged."""
        found = {self._output + "/" + name: status for name, status in entries.items()}
        found[self._output] = os.stat(self._output)
        self._settled = [] if self._strays else folders.times(found)

    def fingerprint(self) -> Any:
        """A value that changes when anything is written to the outputs or to scratch, or a folder is listed."""
        listed, scratch = self.listed(), [os.listdir(folder) for folder in (_AREAS["scratch"], os.environ["TMPDIR"])]
        stamps = {name: folders.stamp(status) for name, status in self.entries().items()}
        return listed, scratch, stamps

    def changes(self, now: folders.Entries) -> Dict[str, Any]:
        """What the call changed in the output area: files with their mode and time, folders, links and removals."""
        before = self._before
        if now is before:
            return {}
        found: Dict[str, Any] = {"files": {}, "folders": [], "links": {}, "special": []}
        kinds = {name: stat.S_IFMT(status.st_mode) for name, status in now.items()}
        found["removed"] = [name for name, status in before.items() if kinds.get(name) != stat.S_IFMT(status.st_mode)]
        for name, status in now.items():
            path = self._output + "/" + name
            if name in before and folders.stamp(status) == folders.stamp(before[name]):
                continue
            if kinds[name] == stat.S_IFDIR:
                found["folders"].append(name)
            elif kinds[name] == stat.S_IFLNK:
                found["links"][name] = self.in_users_terms(os.readlink(path))
            elif kinds[name] == stat.S_IFREG:
                same = name in before and before[name].st_ino == status.st_ino
                found["files"][name] = [stat.S_IMODE(status.st_mode), status.st_mtime_ns, same]
                if status.st_mode & 0o600 != 0o600:
                    os.chmod(path, status.st_mode | 0o600)
                if self.translates and status.st_size <= _LARGEST_TEXT:
                    self._translate_file(path)
            else:
                found["special"].append(name)
        return {kind: names for kind, names in found.items() if names}

    def _translate_file(self, path: str) -> None:
        """Rewrite the sandbox's paths in a text file that the tool wrote, so that they lead to the user's files."""
        with open(path, "r+b") as file:
            content = old = file.read()
            for place, spelled in self._translations if b"\0" not in content else ():
                content = content.replace(os.fsencode(place), os.fsencode(spelled))
            if content != old:
                file.seek(0)
                file.write(content)
                file.truncate()
