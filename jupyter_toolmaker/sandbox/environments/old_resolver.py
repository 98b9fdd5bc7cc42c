"""Resolving Python packages on the host, for the Pythons that uv does not serve. No package's code is run.

A version is as old as its first file, since the early releases of numpy and its like got their wheels years later.
"""

import re
import tarfile
import zipfile
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from email import message_from_string
from functools import cached_property
from pathlib import Path
from typing import Any

import resolvelib
from packaging import tags
from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from ...core.downloads import download
from ...core.lock import Package
from ...core.python_versions import series
from ...sources.index import Release, releases
from .failure import Failure
from .requirements import name_of, parse_requirement

_MAX_ROUNDS = 300
_LONGEST_METADATA = 2**22


@dataclass(frozen=True)
class Candidate:
    name: str
    file: Release
    extras: frozenset[str]


def egg_requirements(text: str) -> list[str]:
    """The lines of a `requires.txt`, whose sections are `[EXTRA:MARKER]`, as requirements with markers."""
    found, markers = [], list[str]()
    for line in filter(None, map(str.strip, text.splitlines())):
        if line.startswith("["):
            extra, _, marker = line.strip("[]").partition(":")
            markers = [*([f"({marker})"] if marker else []), *([f"extra == '{extra}'"] if extra else [])]
        else:
            found.append(f"{line}; {' and '.join(markers)}" if markers else line)
    return found


def _member(path: Path, pattern: str) -> str:
    """The text of the shallowest file in an archive whose name matches."""

    def shallowest(names: Iterable[str]) -> str:
        return min(filter(re.compile(pattern).search, names), key=lambda name: name.count("/"), default="")

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as zipped:
            name = shallowest(zipped.namelist())
            return zipped.open(name).read(_LONGEST_METADATA).decode(errors="replace") if name else ""
    with tarfile.open(path) as tar:
        name = shallowest(member.name for member in tar if member.isfile())
        file = tar.extractfile(name) if name else None
        return file.read(_LONGEST_METADATA).decode(errors="replace") if file else ""


def _declared(path: Path) -> list[str]:
    if path.suffix == ".whl":
        return message_from_string(_member(path, r"^[^/]+\.dist-info/METADATA$")).get_all("Requires-Dist", [])
    # A source that lacks this file was made by distutils, which has no requirements.
    return egg_requirements(_member(path, r"\.egg-info/requires\.txt$"))


@dataclass
class Resolver(resolvelib.AbstractProvider[Requirement, Candidate, str]):
    """Takes the newest version of each package on `date`, or else the first one after it."""

    cache: Path
    python: str
    platform: str
    date: str | None
    present: Mapping[str, str] = field(default_factory=dict)  # what is installed already, and stays if it suits
    limits: Sequence[Requirement] = ()  # they hold for a package, if it is needed
    overrides: Mapping[str, SpecifierSet] = field(default_factory=dict)  # they replace what is asked of a package
    dropped: Collection[str] = ()
    undated: Collection[str] = ()
    wheels_only: Collection[str] = ()
    only_wheels: bool = False  # for every package

    @cached_property
    def _ranks(self) -> dict[tags.Tag, int]:
        version = tuple(map(int, series(self.python).split(".")))
        machine = {"linux-64": "x86_64", "linux-aarch64": "aarch64"}.get(self.platform)
        years = (1,) if version == (3, 4) else (1, 2010, 2014)  # as far as its pip knows them
        systems = [f"manylinux{year}_{machine}" for year in years] if machine else ["any"]
        name = "cp{}{}".format(*version)
        abi = name + ("mu" if version < (3,) else "m" if version < (3, 8) else "")
        fitting = [*tags.cpython_tags(version, [abi], systems), *tags.compatible_tags(version, name, systems)]
        return {tag: rank for rank, tag in enumerate(fitting)}

    def _rank(self, name: str, file: Release) -> int | None:
        """How well a file fits, the best lowest. None if it does not."""
        with suppress(InvalidSpecifier):
            if self.python not in SpecifierSet(file.requires_python):
                return None
        if not file.wheel:
            return (
                None
                if self.only_wheels or name in self.wheels_only
                else len(self._ranks) + (not file.filename.endswith(".tar.gz"))
            )
        try:
            offered = parse_wheel_filename(file.filename)[3]
        except InvalidWheelFilename:
            return None
        return min((self._ranks[tag] for tag in offered if tag in self._ranks), default=None)

    def needed(self, texts: Iterable[object], extras: Collection[str] = ()) -> list[Requirement]:
        """Those requirements that apply to this Python, and that nothing installed meets."""
        # Whatever is not given here would be the host's, which may be a Mac with a Linux container.
        mac, machine = self.platform.startswith("osx"), self.platform.partition("-")[2]
        markers = {
            "python_version": series(self.python), "python_full_version": self.python,
            "implementation_version": self.python, "platform_machine": "x86_64" if machine == "64" else machine,
            "sys_platform": "darwin" if mac else "linux2" if self.python < "3" else "linux",
            "platform_system": "Darwin" if mac else "Linux",
        }  # fmt: skip
        kept = []
        for requirement in filter(None, (parse_requirement(str(text)) for text in texts)):
            name, marker = name_of(requirement.name), requirement.marker
            if name in self.overrides:
                requirement.specifier, requirement.url = self.overrides[name], None
            met = name in self.present and requirement.specifier.contains(self.present[name], True)
            applies = not marker or any(marker.evaluate(markers | {"extra": extra}) for extra in ("", *extras))
            if applies and not met and name not in self.dropped:
                kept.append(requirement)
        return kept

    def identify(self, requirement_or_candidate: Requirement | Candidate) -> str:
        return name_of(requirement_or_candidate.name)

    def get_preference(self, identifier: str, *_: Any, **__: Any) -> Any:
        return identifier in self.wheels_only, identifier  # these have the most versions, so let others narrow them

    def find_matches(
        self, identifier: str, requirements: Mapping[str, Iterator[Requirement]],
        incompatibilities: Mapping[str, Iterator[Candidate]],
    ) -> list[Candidate]:  # fmt: skip
        limits = [] if identifier in self.overrides else [r for r in self.limits if name_of(r.name) == identifier]
        asked, files = [*requirements[identifier], *limits], dict[Version, list[Release]]()
        for file in releases(identifier):
            files.setdefault(file.version, []).append(file)
        if not files:
            raise Failure("resolve", f"{identifier} was not found in the package registry", identifier)
        exact = any(part.operator == "==" and "*" not in part.version for r in asked for part in r.specifier)
        extras = frozenset(extra for requirement in asked for extra in requirement.extras)
        refused, until = {c.file.version for c in incompatibilities[identifier]}, self.date or "9999"
        earlier, later = list[Candidate](), list[Candidate]()
        for version in sorted(files.keys() - refused):
            ranked = [(rank, f) for f in files[version] if (rank := self._rank(identifier, f)) is not None]
            if ranked and all(requirement.specifier.contains(version, True) for requirement in asked):
                best = min(ranked, key=lambda pair: pair[0])[1]
                late = min(file.date for file in files[version]) > until and identifier not in self.undated
                (later if late else earlier).extend(
                    [Candidate(identifier, best, extras)] if exact or not best.yanked else []
                )
        return sorted([*reversed(earlier), *later], key=lambda candidate: candidate.file.version.is_prerelease)

    def is_satisfied_by(self, requirement: Requirement, candidate: Candidate) -> bool:
        return requirement.specifier.contains(candidate.file.version, True) and requirement.extras <= candidate.extras

    def get_dependencies(self, candidate: Candidate) -> list[Requirement]:
        path = download(self.cache, candidate.file.url, candidate.file.sha256)
        try:
            return self.needed(_declared(path), candidate.extras)
        except (tarfile.TarError, zipfile.BadZipFile, EOFError) as error:
            raise Failure("dependency", f"{path.name} cannot be read: {error}", candidate.name) from None

    def resolve(self, wanted: Iterable[object]) -> tuple[Package, ...]:
        """The packages, each after those that it needs. A `Failure` uses uv's words, which the repair rules read."""
        requirements = self.needed(wanted)
        resolver = resolvelib.Resolver(self, resolvelib.BaseReporter[Requirement, Candidate, str]())
        try:
            result = resolver.resolve([requirement for requirement in requirements if not requirement.url], _MAX_ROUNDS)
        except resolvelib.ResolutionImpossible as error:
            causes = [cause.requirement for cause in error.causes]
            causes += [limit for limit in self.limits if name_of(limit.name) in map(self.identify, causes)]
            lines = (f"you require {r.name}{r.specifier}" if r.specifier else f"there are no versions of {r.name}" for r in sorted(causes, key=str) if r.specifier or len(causes) == 1)  # fmt: skip
            message = f"No solution found for Python {self.python}: {', and '.join(lines)}"
            raise Failure("resolve", message) from None
        except resolvelib.ResolutionTooDeep:
            raise Failure("resolve", f"No solution found in {_MAX_ROUNDS} tries. Pin a package with --with.") from None
        ordered: dict[str | None, None] = {}

        def add(name: str | None, above: tuple[str | None, ...]) -> None:
            for needed in sorted({*result.graph.iter_children(name)} - {*above, *ordered}, key=str):
                add(needed, (*above, name))
            ordered[name] = None

        add(None, ())
        files = [(name, result.mapping[name].file) for name in ordered if name]
        addressed = [Package(name_of(r.name), "", r.url) for r in requirements if r.url]
        return (*(Package(name, str(file.version), file.url, file.sha256) for name, file in files), *addressed)
