"""Runs a program in the call's working folder, where it also finds those of the repository's files that it names."""

import contextlib
import os
import re
import shutil
import subprocess
import tempfile
from typing import Any, Dict, List

Fields = Dict[str, Any]


class CalledProcessError(subprocess.CalledProcessError):
    __module__, __qualname__ = "subprocess", "CalledProcessError"

    def __str__(self) -> str:
        lines = [line.strip() for line in (self.stderr.strip() or self.stdout).splitlines() if line.strip()]
        errors = [line for line in lines[-30:] if re.search(r"(?i)error\b|exception\b|fatal\b", line)]
        causes = [line for line in lines[-30:] if re.search(r"received signal|runtime error:", line)]
        last = "".join((causes or errors or lines)[-1:])[:500]
        return "{} (exit status {} of {})".format(last, self.returncode, " ".join(self.cmd)[:1000]).strip()


def files_under(top: str) -> List[str]:
    found = []
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name not in (".git", "__pycache__")]
        found += [os.path.join(folder, name) for name in names]
    return sorted(found)


def stamp(path: str) -> Any:
    status = os.lstat(path)
    return status.st_ino, status.st_mtime, status.st_size


def make_folder(path: str, placed: List[Any]) -> None:
    if not os.path.lexists(path):
        make_folder(os.path.dirname(path), placed)
        os.mkdir(path)
        placed.append((path, None))


def show(source: str, path: str, placed: List[Any]) -> None:
    """Put the repository's file or folder at `path`, where the user has none. With no source it is an empty folder."""
    with contextlib.suppress(OSError):  # it lies in an input, which stays as the user has it
        make_folder(os.path.dirname(path), placed)
        if not source or (os.path.isdir(source) and not os.path.islink(source) and len(placed) < 2000):
            make_folder(path, placed)
            for name in sorted(os.listdir(source)) if source and not os.path.islink(path) else ():
                show(os.path.join(source, name), os.path.join(path, name), placed)
        elif not os.path.lexists(path):
            # Data is copied, so that what one call writes over does not reach the next. Code needs its neighbours.
            code = os.access(source, os.X_OK) or source.endswith(".py")
            small = len(placed) < 200 and os.path.getsize(source) < 2**18
            (shutil.copy2 if small and not code else os.symlink)(source, path)
            placed.append((path, stamp(path)))


def hide(placed: List[Any]) -> None:
    for path, before in reversed(placed):
        with contextlib.suppress(OSError):  # the program has removed it, or written into it
            if before is None:
                os.rmdir(path)
            elif stamp(path) == before:
                os.unlink(path)


def named_in_repository(words: List[str], outputs: List[str], folders: List[str], root: str) -> Dict[str, str]:
    """The inputs that the user does not have and the repository does, as a README's example names them."""
    found = {}
    for before, word in zip(["", *words], words):
        written = word in outputs or re.match(r"--?(o$|out|save|dest)", before)
        if re.search(r"\w/|/\w|\w\.[A-Za-z]", word) and not (written or "\0" in word or os.path.lexists(word)):
            paths = [os.path.normpath(os.path.join(folder, word)) for folder in folders if not os.path.isabs(word)]
            for path in [path for path in paths if path.startswith(root + "/") and os.path.exists(path)][:1]:
                print("{} is not in your folder, so the repository's is used.".format(word))
                found[os.path.normpath(word)] = path
    return found


def bring_back(top: str, folder: str, since: float, until: float) -> None:
    """Copy what the program wrote under `top` to the output, named as it is from the program's `folder`."""
    for path in files_under(top):
        if not (os.path.islink(path) or path.endswith(".pyc")) and since <= os.path.getmtime(path) <= until:
            name = os.path.relpath(path, folder if path.startswith(folder + "/") else top)
            place = os.path.join(os.environ["TOOLMAKER_OUTPUT"], name)
            near = place
            while not os.path.lexists(near):
                near = os.path.dirname(near)
            if os.path.islink(near) or not os.access(near, os.W_OK):  # an input has that name
                place = os.path.join(os.environ["TOOLMAKER_OUTPUT"], "written", name)
            os.makedirs(os.path.dirname(place), exist_ok=True)
            shutil.copy(path, place)


def now(scratch: str) -> float:
    """The time by the file system's clock, which is coarser than Python's."""
    with open(os.path.join(scratch, "clock"), "w") as file:
        file.write("now")
    return os.path.getmtime(file.name)


def watching_figures(code: str, scratch: str) -> Dict[str, str]:
    for name in ("figures", "site"):
        os.mkdir(os.path.join(scratch, name))
    with open(os.path.join(scratch, "site", "sitecustomize.py"), "w") as file:
        file.write(code)
    paths = [os.path.join(scratch, "site"), os.environ.get("PYTHONPATH", "")]
    return {"TOOLMAKER_FIGURES": os.path.join(scratch, "figures"), "PYTHONPATH": ":".join(paths).rstrip(":")}


def run(program: Fields, start: List[str], words: List[str], outputs: List[str], stdin: Any) -> Fields:
    root, output, here = os.environ["TOOLMAKER_REPO"], os.environ["TOOLMAKER_OUTPUT"], os.getcwd()
    folder = os.path.normpath(os.path.join(root, program.get("folder", "")))
    taken = [os.path.normpath(word) + "/" for word in words if word in outputs or os.path.exists(word)]
    own = {
        name: path and os.path.join(root, path)
        for name, path in program.get("own", {}).items()
        if not any((name + "/").startswith(word) for word in taken)
    }
    own.update(named_in_repository(words, outputs, [root, folder], root))
    if program.get("moves"):  # it changes its folder, where a name may mean another file
        words = [os.path.abspath(w) if re.search("[./]", w) and os.path.exists(w) else w for w in words]
    placed: List[Any] = []
    before = {path: stamp(path) for path in files_under(output)}
    with tempfile.TemporaryDirectory() as scratch:
        variables, stage = dict(os.environ), os.path.join(scratch, "stage")
        variables.update(watching_figures(program["figures"], scratch) if "figures" in program else {})
        if any(name.startswith("../") for name in own):  # it needs folders above its own, which the user's lacks
            mine, here = here, os.path.normpath(os.path.join(stage, program.get("folder", "")))
            os.makedirs(here)
            for name in os.listdir(mine):
                os.symlink(os.path.join(mine, name), os.path.join(here, name))
            words = [os.path.abspath(w) if w[:3] == "../" and os.path.normpath(w) not in own else w for w in words]
        try:
            for name in sorted(own):
                show(own[name], os.path.normpath(os.path.join(here, name)), placed)
            pipe, since = subprocess.PIPE, now(scratch)
            settings: Fields = {"cwd": here, "env": variables, "stdout": pipe, "stderr": pipe, "errors": "replace"}
            done = subprocess.run(start + words, input=stdin or "", encoding="utf-8", **settings)
        finally:
            hide(placed)
        if done.returncode:
            error = CalledProcessError(done.returncode, [os.path.basename(word) for word in start] + words)
            error.stdout, error.stderr = done.stdout, done.stderr
            raise error
        bring_back(root, folder, since, now(scratch))
        bring_back(stage, here, 0, float("inf"))
        for number, path in enumerate(files_under(os.path.join(scratch, "figures")), 1):
            shutil.copy(path, os.path.join(output, "shown-figure-{}.png".format(number)))
    written = [path for path in files_under(output) if before.get(path) != stamp(path)]
    return {"stdout": done.stdout, "stderr": done.stderr, "files": written}
