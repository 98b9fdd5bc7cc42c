"""Reading the dependencies that a repository declares: requirements files, environments, locks, READMEs and CI."""

import json
import posixpath
import re
import shlex
import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import yaml

from ..core.spec.documents import load_yaml
from .prose import versions_in
from .repository import SIDELINE, Repository

_NOT_FOR_RUNNING = re.compile(r"dev|test|doc|lint|(?<![a-z])ci(?![a-z])|rtd|build|optional|extra|bench", re.IGNORECASE)
_TAKES_A_VALUE = {"-r", "-c", "-e", "-f", "-i", "-n", "-p", "--index-url", "--extra-index-url", "--find-links",
                  "--channel", "--name", "--file", "--requirement", "--editable", "--target", "--no-binary"}  # fmt: skip


@dataclass
class Declared:
    file: str
    requirements: list[str] = field(default_factory=list)
    conda: list[str] = field(default_factory=list)
    python: str = ""  # the version that it is known to run on
    seen_on: list[str] = field(default_factory=list)  # versions that it was tested or last run on
    # "file" lists what to install, "lock" only says which versions, and "mention" is a line in prose or a script.
    kind: str = "file"
    pip_installs: list[str] = field(default_factory=list)  # those of a mention's requirements that follow `pip install`

    @property
    def installs(self) -> list[str]:
        return self.requirements if self.kind == "file" else self.pip_installs


def _requirement_lines(repository: Repository, name: str, seen: set[str]) -> Iterator[str]:
    seen.add(name)
    for raw in repository.text(name).replace("\\\n", " ").splitlines():
        line = re.sub(r"(^|\s)#.*|\s--hash[= ]\S+|^\s*(-e|--editable)\s+", "", raw).strip()
        if included := re.fullmatch(r"(?:-r|--requirement)[\s=]*(\S+)", line):
            path = posixpath.normpath(posixpath.join(posixpath.dirname(name), included[1]))
            if path in repository and path not in seen:
                yield from _requirement_lines(repository, path, seen)
        elif line.startswith(("git+", "http")):
            url = line.partition("#egg")[0].replace("git+git://", "git+https://")
            if egg := re.search(r"egg=([\w.-]+)|/([\w.-]+?)(\.git)?(@[^/]*)?$", line):
                yield f"{egg[1] or egg[2]} @ {url}"
        elif line and not line.startswith(("-", ".", "/")):
            yield line


def _requirements(repository: Repository, name: str) -> Declared:
    return Declared(name, list(_requirement_lines(repository, name, set())))


def _conda_entries(name: str, entries: Sequence[object]) -> Declared:
    declared = Declared(name)
    for entry in entries:
        if isinstance(entry, dict):
            declared.requirements += [str(line) for line in entry.get("pip") or () if str(line)[:1].isalnum()]
        elif python := re.fullmatch(r"python\s*(?:==?\s*(\d\.\d+).*|[<>].*)?", str(entry)):
            declared.python = python[1] or ""
        elif str(entry).endswith("=pypi_0"):
            declared.requirements.append("==".join(str(entry).split("=")[:2]))
        else:
            declared.conda.append(str(entry).rpartition("::")[2])
    return declared


def _environment(repository: Repository, name: str) -> Declared:
    return _conda_entries(name, load_yaml(repository.text(name))["dependencies"])


def _conda_list(repository: Repository, name: str) -> Declared:
    """What `conda list` prints: as a table, with --export or with --explicit."""
    text = re.sub(
        r"(?m)^\S+://\S+/([\w.-]+)-([^-\s]+)-([^-\s]+)\.(?:conda|tar\.bz2)\S*", r"\1=\2=\3", repository.text(name)
    )
    text = re.sub(r"(?m)^([\w.-]+) +(\d\S*) +(\S+).*", r"\1=\2=\3", text).replace("=<pip>", "=pypi_0")
    lines = (line.partition("#")[0].strip() for line in text.splitlines())
    return _conda_entries(name, [line for line in lines if line[:1].isalnum()])


def _conda_reader(text: str) -> Callable[[Repository, str], Declared] | None:
    """The reader for a text that is one of conda's files, whatever its name."""
    # Helm charts, Ansible roles and others have `dependencies` too, but neither channels nor a Python.
    if re.search(r"(?m)^dependencies:", text):
        return (
            _environment
            if re.search(r"(?m)^(channels|prefix):|[-\[,] *(\S+::)?(python|pip|numpy|r-base) *([=<>,:\]#\d]|$)", text)
            else None
        )
    signs = r"(?m)^#.*conda create --name|^@EXPLICIT|^# packages in environment at|^python=\d|^[\w.-]+=\d[\w.]*=\w+$"
    return _conda_list if re.search(signs, text) else None


def _pipfile(repository: Repository, name: str) -> Declared:
    document = tomllib.loads(repository.text(name))
    versions = {key: v if isinstance(v, str) else v.get("version", "*") for key, v in document["packages"].items()}
    lines = [package + version.removeprefix("*") for package, version in versions.items()]
    return Declared(name, lines, python=str(document.get("requires", {}).get("python_version", "")))


def _pipfile_lock(repository: Repository, name: str) -> Declared:
    packages = json.loads(repository.text(name))["default"]
    lines = [key + entry["version"] for key, entry in packages.items() if "version" in entry]
    return Declared(name, lines, kind="lock")


def _toml_lock(repository: Repository, name: str) -> Declared:
    document = tomllib.loads(repository.text(name, 2**24))
    versions: dict[str, set[str]] = {}
    for package in document.get("package") or document["packages"]:
        versions.setdefault(package["name"], set()).add(package.get("version", ""))
    # A universal lock has several versions of one package, for different Pythons.
    return Declared(name, [f"{key}=={v.pop()}" for key, v in versions.items() if len(v) == 1 and all(v)], kind="lock")


def _install_lines(name: str, text: str) -> Declared:
    declared = Declared(name, kind="mention")
    for tool, rest in re.findall(r"\b(pip3?|conda|mamba) (?:install|create) ([^\n`;&|#]+)", text.replace("\\\n", " ")):
        with suppress(ValueError):
            words = shlex.split(rest)
            named = [w for before, w in zip(["", *words], words, strict=False) if before not in _TAKES_A_VALUE]
            packages = [word for word in named if re.fullmatch(r"[A-Za-z][\w.\[\],-]*([<>=!~]+[\w.*,<>=]+)?", word)]
            (declared.requirements if tool.startswith("pip") else declared.conda).extend(packages)
    declared.pip_installs = list(declared.requirements)
    named_python = re.search(r"(?i)(?:FROM\s+\S*python:|conda create .*python=)(\d\.\d+)", text)
    declared.python = named_python[1] if named_python else ""
    return declared


def _with_prose(declared: Declared, text: str) -> Declared:
    stated = versions_in(text)
    declared.requirements += stated.requirements
    declared.conda += stated.conda
    declared.seen_on += stated.seen_on
    declared.python = declared.python or stated.python
    return declared


def in_prose(name: str, text: str) -> Declared:
    return _with_prose(Declared(name, kind="mention"), text)


def _prose_or_script(repository: Repository, name: str) -> Declared:
    text = repository.text(name)
    return _with_prose(_install_lines(name, text), text)


def _session_info(repository: Repository, name: str) -> Declared:
    return in_prose(name, repository.text(name))


def _notebook(repository: Repository, name: str) -> Declared:
    cells, python = repository.notebook(name)
    declared = _install_lines(name, "\n".join(text for _, text in cells))
    declared.seen_on = re.findall(r"^\d\.\d+", python)
    asking = re.compile(r"(?i)freeze|(pip|conda) (list|install)|watermark|session_?info|versions?(?![a-z])")
    outputs = (cell.printed for cell in repository.stored_cells(name) if asking.search(cell.code))
    return _with_prose(declared, "\n".join([*(text for kind, text in cells if kind == "markdown"), *outputs]))


def _python_version(repository: Repository, name: str) -> Declared:
    return Declared(name, python=re.findall(r"\d\.\d+", repository.text(name))[0], kind="mention")


def _continuous_integration(repository: Repository, name: str) -> Declared:
    lists = re.findall(
        r"(?i)(?:python(?:[-_]versions?)?\s*[:=]|envlist\s*=)((?:\s*-.*|.*)(?:\n\s*-.*)*)", repository.text(name)
    )
    versions = re.findall(r"(?<![\d.])(?:py)?([23])\.?(\d\d?)(?!\d)", " ".join(lists))
    declared = Declared(name, seen_on=[f"{major}.{minor}" for major, minor in versions], kind="mention")
    if len(set(versions)) < 2:  # a matrix also tries versions that the authors did not work with
        text = re.sub(r"(?i)\b([a-z]+)_VERSION=[\"']?", r"\1 ", repository.text(name))
        declared.requirements = [line for line in versions_in(text).requirements if "==" in line]
    return declared


_READERS: dict[str, Callable[[Repository, str], Declared]] = {
    r"[\w.-]*requirements?[\w.-]*\.(txt|in)|requirements/[\w.-]+\.txt": _requirements,
    r"[\w.-]*(environment|conda|env)[\w.-]*\.ya?ml": _environment,
    r"Pipfile": _pipfile,
    r"Pipfile\.lock": _pipfile_lock,
    r"(poetry|uv|pdm)\.lock|pylock\.toml": _toml_lock,
    r"Dockerfile[\w.-]*|postBuild|README[\w.]*|INSTALL[\w.]*|(setup|build|compile)\.sh": _prose_or_script,
    r"[\w.-]*(session[_-]?info|freeze|versions|dependencies)\.(txt|md|log)": _session_info,
    r"runtime\.txt|\.python-version": _python_version,
    r"\.travis\.yml|\.gitlab-ci\.yml|tox\.ini|\.?appveyor\.yml|workflows/[\w.-]+\.ya?ml": _continuous_integration,
    r"[^/]+\.ipynb": _notebook,
}
_MAY_BE_CONDAS = r"[^/]+\.(ya?ml|txt|lock|env|conda|spec|list)|[^/.]*(env|conda|requirement|dependenc)[^/.]*"
_MOST_OF_A_KIND = 20


def find_declarations(repository: Repository) -> list[Declared]:
    found = []
    candidates = [name for name in repository.matching(_MAY_BE_CONDAS) if name.count("/") <= 3][:500]
    by_content = {name: reader for name in candidates if (reader := _conda_reader(repository.text(name, 2**14)))}
    for pattern, read in _READERS.items():
        names = [name for name in repository.matching(pattern) if name.count("/") <= 3]
        if read is _requirements:
            names = [name for name in names if name not in by_content]
        elif read is _environment:
            # A workflow has a folder of environments, one for each of its steps, and none is the source's own.
            folders = [posixpath.dirname(name) for name in by_content]
            few = [n for n, folder in zip(by_content, folders, strict=True) if not folder or folders.count(folder) < 3]
            names = list(dict.fromkeys([*names, *few]))
        if read not in (_notebook, _continuous_integration):
            names = [n for n in names if not SIDELINE.search(n.replace(".binder/", ""))]
        if read in (_requirements, _environment):
            names = [name for name in names if not _NOT_FOR_RUNNING.search(posixpath.basename(name))]
        for name in names[:_MOST_OF_A_KIND]:
            # A file that does not parse, or only shares a name with a known kind, says nothing.
            with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError, yaml.YAMLError):
                found.append((by_content.get(name, read) if read is _environment else read)(repository, name))
    return [d for d in found if d.requirements or d.conda or d.python or d.seen_on]
