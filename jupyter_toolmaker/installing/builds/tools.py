"""The build that a call of make, CMake, configure, a setup.py or a script amounts to, if it builds anything."""

import posixpath
import re
from dataclasses import replace
from shlex import join, quote

from ..repository import Repository
from .build import Build, inside, plain_names, relative
from .makefiles import Makefile, read_makefile
from .shell_lines import BUILDING, SOURCE, Command, commands_in, script_commands, stem_of

MOST_FILES = 40
_INSTALLERS = r"sudo|apt|apt-get|yum|dnf|brew|conda|mamba|pip[\d.]*|module"
_DOWNLOADS = r"wget|curl|gdown|git"
_GOES_ON = r"(wget|curl|gdown) |(python[\d.]* |Rscript |(ba)?sh |\./)\S*(train|run|main|experiment|download|test|demo)"
PREFIX = '"$CONDA_PREFIX"'


def outputs_of(command: Command) -> list[str]:
    named: list[str] = re.findall(r"\s-o(?!penmp)\s*([\w./+-]+)|(?:f2py.*\s-m|^ar \S+)\s+([\w./+-]+)", command.text)
    sources = [word for word in command.words if re.search(rf"\.(?i:{SOURCE})$", word)]
    return ["".join(pair) for pair in named] or (
        [] if "-c" in command.words and "f2py" not in command.text else sources
    )


def _extensions(repository: Repository, folder: str, text: str) -> frozenset[str]:
    """The modules that a setup.py or the like compiles."""
    named = re.findall(r"""(?:Extension|add_extension|set_source)\(\s*(?:name\s*=\s*)?["'](?:[\w.]+\.)?(\w+)""", text)
    cython = [name for name in repository.matching(r"[^/]+\.pyx") if name.startswith(folder)]
    return plain_names([*named, *(name for name in cython if "*.pyx" in text or posixpath.basename(name) in text)])


def has_sources(repository: Repository, folder: str = "") -> bool:
    return any(name.startswith(folder) for name in repository.matching(rf"[^/]+\.({SOURCE}|rs|go)"))


def makefile_in(repository: Repository, folder: str) -> str:
    names = (inside(folder, name) for name in ("GNUmakefile", "makefile", "Makefile"))
    return next((name for name in names if name in repository), "")


def _stale_binaries(repository: Repository, folder: str, products: list[str]) -> list[str]:
    """make would take these for up to date, though they may be another system's or older than their source."""
    stems = {stem_of(source) for source in repository.matching(rf"[^/]+\.({SOURCE})")}
    objects = [name for name in repository.matching(r"[^/]+\.o") if name.startswith(folder) and stem_of(name) in stems]
    paths = (inside(folder, product) for product in products if not product.endswith(".o"))
    binaries = [path for path in paths if path in repository and "\0" in repository.text(path, 2000)]
    return [relative(path, folder) for path in dict.fromkeys(objects + binaries)]


def _installing(makefile: Makefile) -> str:
    """The words for `make install`, if it only copies, and to the environment or within the source. Otherwise ""."""
    commands = makefile.commands("install")
    if not commands or not all(command.kind for command in commands):
        return ""
    if prefix := next((name for name in ("PREFIX", "prefix") if name in makefile.variables), ""):
        return f" install {prefix}={PREFIX}"
    return "" if any(re.search(r"\s[/~]|HOME", command.text) for command in commands) else " install"


def make_build(repository: Repository, folder: str, origin: str, arguments: list[str]) -> Build | None:
    """`make` with these arguments, less the targets that are no build."""
    settings = [word for word in arguments if re.match(r"(?!(?i:prefix)=)\w+=", word)]
    line = re.sub(r"(?<!\S)-j ?(\d+|\$\S*)?(?!\S)", "", " ".join(word for word in arguments if "=" not in word))
    inner, file = (re.search(rf"(?<!\S)-{flag} ?(\S+)", line) for flag in "Cf")
    folder = inside(folder, inner[1]) if inner else folder
    name = inside(folder, file[1]) if file else makefile_in(repository, folder)
    if name not in repository or not has_sources(repository):
        return None
    makefile = read_makefile(text := repository.text(name))
    asked = re.sub(r"(?<!\S)-[Cf] ?\S+|(?<!\S)-\S+", "", line).split()
    if not all(target in makefile or (makefile.includes and len(asked) == 1) for target in asked):
        return None  # "make sure that"
    wanted = [makefile.default if target == "install" else target for target in asked] or [makefile.default]
    targets = list(dict.fromkeys(part for target in wanted for part in makefile.building(target)))
    if not targets:
        return None
    products = [product for target in targets for product in makefile.products(target)]
    install = _installing(makefile) if "install" in asked else ""
    named = [] if targets == [makefile.default] and not install else list(filter(None, targets))
    command = join(["make", *(["-f", file[1]] if file else []), *settings, *named]) + install
    if stale := _stale_binaries(repository, folder, products):
        command = f"rm -f -- {join(stale)} && {command}"
    if "MAKE" in text or makefile.includes:
        others = repository.matching(r"(gnu)?makefile[^/]*|make\.\w+|[^/]+\.mk")[:MOST_FILES]
        text = "\n".join([text, *map(repository.text, others)])
    return Build(folder, command, "make", origin, plain_names(products), text)


def _without_installers(text: str, programs: list[str]) -> dict[str, str]:
    """Shell functions that turn off what installs packages in this script: the lock alone says which there are."""
    found = dict.fromkeys((p for p in (*programs, *re.findall(r"\bsudo\b", text)) if re.fullmatch(_INSTALLERS, p)), ":")
    for python in re.findall(r"\b(python[\d.]*) -m pip\b", text):
        found[python] = f'[ "$2" = pip ] || command {python} "$@"'
    if re.search(r"source .*(activate|conda\.sh)", text):
        found["source"] = '[[ $1 = *activate || $1 = *conda.sh ]] || builtin source "$@"'
    return found


def _after_the_build(text: str) -> int:
    """The number of the line at which a script, having built everything, goes on to download or train. Otherwise 0."""
    lines = text.splitlines()
    building = [
        n for n, line in enumerate(lines, 1) if any(c.kind in (*BUILDING, "script") for c in commands_in(line[:2000]))
    ]
    unread = [n for n, line in enumerate(lines, 1) if re.match(r'\s*"?\$', line)]  # $CC
    start = max(building + unread, default=len(lines))
    return next((n for n, line in enumerate(lines[start:], start + 1) if re.match(_GOES_ON, line)), 0)


def script_build(repository: Repository, folder: str, origin: str, words: list[str]) -> Build | None:
    path, *arguments = words[1:] if words[0] in ("sh", "bash", "zsh", "source", ".") else words
    if (name := inside(folder, path)) not in repository or not (text := repository.text(name)):
        return None
    if re.match(r"#!.*(python|perl|csh)", text):
        return None
    commands = script_commands(text)
    programs = [command.words[0] for command in commands]
    functions = _without_installers(text, programs)
    fetches = functions or any(re.fullmatch(_DOWNLOADS, program) for program in programs)
    builds = any(command.kind in (*BUILDING, "script") for command in commands)
    if not builds and (fetches or re.search(r"(?i)data|env|fig|plot|result", stem_of(name)) or "setup.py" in text):
        return None
    edits = [f"{line},$d"] if (line := _after_the_build(text)) else []
    with (repository.root / name).open("rb") as file:
        if b"\r\n" in file.read(2000):
            edits.append(r"s/\r$//")
    run = f'bash -c "$(sed {quote(";".join(edits))} {quote(path)})" {quote(path)}' if edits else f"bash {quote(path)}"
    run = f"{run} {join(arguments)}".strip()
    if functions:
        defined = "".join(f"{program}() {{ {body}; }}; " for program, body in functions.items())
        run = f"({defined}export -f {' '.join(functions)}; {run})"
    gives = plain_names(output for command in commands if command.kind in BUILDING for output in outputs_of(command))
    return Build(folder, run, "script", origin, gives, text)


def configure_build(repository: Repository, folder: str, origin: str, command: Command) -> Build | None:
    words = command.words
    if "--build" in words or "--install" in words:
        return None
    if words[0] != "cmake":
        script = next((word for word in words if word.endswith("configure")), "configure")
        if not any(inside(folder, script + ending) in repository for ending in ("", ".ac", ".in")):
            return None
        rest = (
            join(word for word in words[words.index(script) + 1 :] if not word.startswith("--prefix"))
            if script in words
            else ""
        )
        text = f"bash {quote(script)} --prefix={PREFIX} {rest}".strip() if script in words else command.text
        return Build(folder, text, "configure", origin, text=repository.text(inside(folder, "Makefile.am")))
    paths = [word.removeprefix("-S") for word in words[1:]] + (["."] if any(w.startswith("-B") for w in words) else [])
    if not (file := next((f for path in paths if (f := inside(folder, f"{path}/CMakeLists.txt")) in repository), "")):
        return None
    text = re.sub(r" -DCMAKE_INSTALL_PREFIX\S*", "", command.text) + f" -DCMAKE_INSTALL_PREFIX={PREFIX}"
    return replace(cmake_build(repository, file), folder=folder, command=text, origin=origin)


def cmake_build(repository: Repository, file: str) -> Build:
    folder = posixpath.dirname(file)
    text = "\n".join(
        repository.text(name)
        for name in repository.matching(r"CMakeLists\.txt")[:MOST_FILES]
        if name.startswith(folder)
    )
    gives = re.findall(r"(?i)add_(?:executable|library|module)\s*\(\s*([\w+-]+)", text)
    gives += re.findall(r"(?i)\bproject\s*\(\s*([\w+-]+)", text) if "PROJECT_NAME" in text else []
    command = "cmake -B build -DCMAKE_BUILD_TYPE=Release && make -C build -j2"
    return Build(folder, command, "configure", file, plain_names(gives), text)


def setup_build(repository: Repository, folder: str, origin: str, words: list[str]) -> Build | None:
    text = repository.text(name := inside(folder, words[1]))
    if not re.search(r"Extension|ext_modules|cythonize|add_extension|\bcffi\b|f2py|\b(gcc|gfortran)\b", text):
        return None
    in_place = [] if len(words) == 2 or "build" not in words[2] else ["build_ext", "--inplace"]
    rest = [word for word in words[2:] if word not in ("build", "build_ext", "--inplace", "-i", "install", "--user")]
    gives = _extensions(repository, posixpath.dirname(name), text)
    return Build(folder, join(["python", words[1], *in_place, *rest]), "setup", origin, gives, text)
