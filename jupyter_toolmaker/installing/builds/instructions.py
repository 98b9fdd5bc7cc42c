"""Following the build instructions of a README, an INSTALL file or a comment."""

import fnmatch
import posixpath
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from shlex import join

from ..repository import SIDELINE, Repository
from .build import Build, inside, plain_name, plain_names, relative
from .shell_lines import SOURCE, Command
from .tools import configure_build, make_build, makefile_in, outputs_of, script_build, setup_build

# Placeholders, pipes, and what only Windows, macOS or a GPU can build.
_UNUSABLE = (
    r"[<|\[\\]|\.\.\.|\.(dll|dylib|pyd|cu)\b|-dynamiclib|-framework|dynamic_lookup|-bundle|mingw|msvc|Visual"
    r"|(?i:(gpu|cuda)\w*=(1|on|yes|true))"
)
_SETTINGS_FILE = r"(?i)(makefile[\w.]*|\.(inc|mk|h))$"
_OTHER_SYSTEMS = r"(?i)mac|osx|darwin|win"


@lru_cache(4)
def folders_of(repository: Repository) -> set[str]:
    holding = {posixpath.dirname(name) for name in repository.files}
    return {""} | {"/".join(parts[: n + 1]) for parts in (f.split("/") for f in holding) for n in range(len(parts))}


class Reader:
    """Follows a document's commands as its reader would, and keeps those that build files which are really there."""

    def __init__(self, repository: Repository, document: str) -> None:
        self._repository, self._document = repository, document
        self._home = "" if SIDELINE.search(document) else posixpath.dirname(document)
        self._folders = folders_of(repository)
        self._here = self._home
        self._made: list[str] = []  # folders that `mkdir` has made
        self._exports: list[str] = []
        self._copies: dict[str, str] = {}  # a file of build settings, and the template that it is to be copied from
        self._open = False  # the latest command that did anything was a build
        self._seen: set[tuple[str, str]] = set()
        self._last = ""  # the folder that the latest build ends in
        self.builds: list[Build] = []

    def read(self, commands: Iterable[Command]) -> list[Build]:
        for command in commands:
            kind, words = command.kind, command.words
            if kind == "files":
                self._move_about(command)
            elif not kind or not words[0] or re.search(_UNUSABLE, re.sub(r"\$\([^()]*\)|`[^`]*`", "", command.text)):
                self._open = self._open and kind == "chores"
            elif not self._continue(command):
                build = next(filter(None, (self._build(command, folder) for folder in self._places(command))), None)
                self._open = bool(build and self._start(command, build))
        return self.builds

    def _move_about(self, command: Command) -> None:
        program, *rest = command.words
        paths = [word for word in rest if not word.startswith("-")]
        if program in ("cd", "pushd", "popd"):
            # The path often starts with the clone's folder, or a placeholder for it.
            parts = paths[0].split("/") if paths else []
            tails = (inside(self._home, "/".join(parts[n:])) for n in range(len(parts)))
            places = [inside(self._here, "/".join(parts) or self._home or "/"), *tails]
            self._here = next((place for place in places if place in (*self._folders, *self._made)), self._home)
        elif program == "export":
            if re.match(r"export (\w*FLAGS|CC|CXX|FC|F77|F90)=[^<]*$", command.text):
                self._exports.append(command.text)
        elif any(re.match(r"[/~$<]", path) or inside(self._here, path).startswith("..") for path in paths):
            return
        elif program == "mkdir":
            self._made += [inside(self._here, path) for path in paths]
        elif program in ("cp", "mv", "ln") and len(paths) > 1:
            source, target = (inside(self._here, path) for path in (paths[0], paths[-1]))
            if self._open and (re.search(r"\.(so|a)\b", source) or plain_name(source) in self.builds[-1].gives):
                self._append(Build(self._here, command.text, "files", self._document))
            elif (
                source in self._repository
                and re.search(_SETTINGS_FILE, target)
                and not re.search(_OTHER_SYSTEMS, source)
            ):
                self._copies.setdefault(target, source)

    def _places(self, command: Command) -> list[str]:
        """Where a command may be meant to run: where `cd` led, a folder that its sentence names, or where its files are."""
        named = [path.strip("./") for path in re.findall(r"[\w./-]+", command.context)]
        mentioned = [folder for path in named if path and (folder := inside(self._home, path)) in self._folders]
        files = [word for word in command.words if re.fullmatch(r"[\w/+-]+\.\w+", word)]
        files = files or (["Makefile"] if command.kind == "make" else [])
        copies = {file: self._repository.matching(re.escape(file)) for file in files}
        only = [
            found[0].removesuffix(file).rstrip("/")
            for file, found in copies.items()
            if len(found) == 1 and not SIDELINE.search(found[0])
        ]
        points_there = re.search(r"(?i)\b(in|into|inside|under|to|from|within)\b.*(folder|director|/)", command.context)
        first = mentioned if points_there else []
        near = [*first, self._here] if self._here == self._home else [self._here, *first]
        return list(dict.fromkeys([*near, self._home, *mentioned, *only]))

    def _exists(self, folder: str, pattern: str) -> bool:
        return bool(fnmatch.filter(self._repository.files, inside(folder, pattern)))

    def _inputs(self, command: Command) -> list[str] | None:
        """The files that a compiler reads, or None if the line is a sentence."""
        words = re.sub(r"^(python\S* -m|R CMD) ", "", " ".join(w.replace(" ", "") for w in command.words)).split()
        rest = [
            w
            for before, w in pairwise(words)
            if not re.fullmatch(r"--?\w[\w-]*", before)
            or ("." in w and before not in ("-o", "-h", "-cp", "-classpath", "-d"))
        ]
        rest = [word for word in rest if not word.startswith(("-", "$"))]
        if "only:" not in words and sum(word.isalpha() for word in rest) > (command.kind == "archive"):
            return None
        return [word for word in rest if re.search(rf"\.(?i:{SOURCE}|o|class)$", word)]

    def _build(self, command: Command, folder: str) -> Build | None:
        repository, origin, words = self._repository, self._document, command.words
        match command.kind:
            case "make":
                template = self._copies.get(inside(folder, "Makefile"))
                chosen = ["-f", relative(template, folder)] if template else []
                return make_build(repository, folder, origin, [*words[1:], *chosen])
            case "script":
                return script_build(repository, folder, origin, words)
            case "configure":
                return configure_build(repository, folder, origin, command)
            case "setup":
                return setup_build(repository, folder, origin, words)
            case "project":
                file = inside(folder, {"cargo": "Cargo.toml", "go": "go.mod", "ant": "build.xml"}[words[0]])
                usable = file in repository and len(words) < 6 and not re.search(r"test|run|clean|doc", command.text)
                return Build(folder, command.text, "project", origin, text=repository.text(file)) if usable else None
            case "compiler" if (inputs := self._inputs(command)) and all(self._exists(folder, f) for f in inputs):
                return self._compile(command, folder)
        return None

    def _compile(self, command: Command, folder: str) -> Build:
        text = re.sub(r"\bpython[\d.]+(?= )", "python", re.sub(r"^f2py[\d.-]+", "f2py", command.text))
        text = re.sub(r" --(f?compiler=(?!gnu95|unix)|f(77|90)exec=)\S*", "", text)
        # The authors put it among their own programs. Here it stays in its folder, which goes on the PATH.
        text = re.sub(r"(?<=\s)-o\s*(?:~|\$\{?HOME\}?|(?=/))\S*/", "-o ", text)
        outputs = outputs_of(replace(command, text=text))
        # git keeps no empty folder, so the one for the output is often gone.
        wanted = [*map(posixpath.dirname, outputs), *re.findall(r"^javac.* -d (\S+)", text)]
        absent = [
            path for path in dict.fromkeys(wanted) if inside(folder, path) not in self._folders and "*" not in path
        ]
        text = f"mkdir -p {join(absent)} && {command.settings}{text}" if absent else command.settings + text
        return Build(folder, text, "compiler", self._document, plain_names(outputs))

    def _start(self, command: Command, build: Build) -> bool:
        # A second way to build the same thing is an alternative, and would overwrite the first.
        if build.kind == "compiler":
            what = " ".join(outputs_of(command)) if " -h " not in command.text else ""  # f2py -h writes only signatures
        else:
            what = "cmake" if command.words[0] == "cmake" else re.sub(r" '?\w+=\S*", "", build.command)
        key = build.folder, what or build.command
        if key in self._seen:
            return False
        self._seen.add(key)
        settings = [f"export {command.settings.strip()}"] if command.settings and build.kind != "compiler" else []
        build = replace(build, command=" && ".join([*self._exports, *settings, build.command]))
        needs_the_last = self._open and build.kind in ("compiler", "configure") and not self.builds[-1].gives
        if needs_the_last:
            self._append(build)
            return True
        self._last = build.folder
        made = [relative(path, self._home) for path in self._made if path not in self._folders]
        first = [f"mkdir -p {join(made)}"] if made else []
        first += [
            join(["cp", relative(old, self._home), relative(new, self._home)]) for new, old in self._copies.items()
        ]
        if first:
            build = replace(build, folder=self._home, command=" && ".join([*first, build.command_from(self._home)]))
        self.builds.append(build)
        return True

    def _append(self, build: Build) -> None:
        self.builds[-1] = self.builds[-1].then(replace(build, command=build.command_from(self._last)))
        self._last = build.folder

    def _continue(self, command: Command) -> bool:
        """Add a command that works on what the latest build generates, if this is one."""
        if not self.builds:
            return False
        last, words = self.builds[-1], command.words
        folder = self._here if self._here != self._home else self._last
        configured = last.kind == "configure" or re.search(r"autogen|bootstrap", last.command)
        generated_makefile = command.kind == "make" and configured and not makefile_in(self._repository, folder)
        if generated_makefile or command.text.startswith("cmake --build"):
            targets = [word for word in words[1:] if word.isalpha() and command.kind == "make"]
            if len(targets) > 2 or not set(targets) <= {"all", "install", "build", *last.gives}:
                return True
            folder = self._here if "-C" in words or "--build" in words else folder
            text = re.sub(r" -j ?(\d+|\$\(.*\)|`.*`)?(?!\S)", " -j2", command.text)
            self._append(Build(folder, text, "make", self._document))
            return True
        inputs = self._inputs(command) if command.kind in ("compiler", "archive") else None
        absent = [file for file in inputs or () if not self._exists(folder, file)]
        generated = r"\.(o|class)$" if not re.search(r"cython|swig|f2py.* -h ", last.command) else rf"\.({SOURCE}|o)$"
        if absent and last.kind == "compiler" and all(re.search(generated, file) for file in absent):
            self._append(self._compile(command, folder))
            return True
        return False
