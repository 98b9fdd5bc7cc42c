"""Resolving a recipe's Python packages with uv, inside the sandbox, since reading metadata may run their code."""

import json
import re
import tomllib
from collections.abc import Iterable, Sequence
from shlex import join
from typing import Any

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from ...core.downloads import file_name
from ...core.lock import Package
from ...core.network import without_credentials
from ...core.recipe import Recipe
from ..platforms import ARM, X86, oldest_system
from .build_sandbox import BUILD_TOOLS, BuildSandbox, uv_dates
from .failure import Failure
from .pyproject import project_folder, put_backend, read_pyproject
from .requirements import name_of, parse_requirement
from .x86_packages import OnlyForX86

_ALWAYS = (*BUILD_TOOLS, "pip")
_UV_PLATFORMS = {
    X86: "x86_64-manylinux_2_36",
    "linux-aarch64": "aarch64-manylinux_2_36",
    "osx-arm64": "aarch64-apple-darwin",
}


def _wanted(texts: Iterable[str], recipe: Recipe) -> list[Requirement]:
    """Parse requirements, leaving out those that the recipe drops and the versions that it overrides."""
    kept = []
    overruled = {*recipe.loosened, *(name_of(pin) for pin in _versioned(recipe))}
    for requirement in filter(None, map(parse_requirement, texts)):
        name = name_of(requirement.name)
        if name in overruled or (requirement.url or "").startswith("file:"):
            requirement.specifier, requirement.url = SpecifierSet(), None
        if name not in recipe.dropped and "extra" not in str(requirement.marker):
            kept.append(requirement)
    return kept


def _versioned(recipe: Recipe) -> list[str]:
    return [str(pin) for pin in map(parse_requirement, recipe.pins) if pin and (pin.specifier or pin.url)]


def _lines(items: Iterable[object]) -> bytes:
    return "".join(f"{item}\n" for item in items).encode()


def _config(recipe: Recipe, runner: BuildSandbox) -> bytes:
    source = runner.lock.source
    itself = (source.name,) if source and recipe.project == "published" else ()
    text = uv_dates(recipe.date, recipe.undated + itself) + "[extra-build-dependencies]\n"
    for package in dict(recipe.build_helpers):
        text += f"{json.dumps(package)} = {json.dumps([h for p, h in recipe.build_helpers if p == package])}\n"
    for release in recipe.metadata:
        fields = {"name": release.name, "version": release.version, "requires-dist": release.requires}
        text += "[[dependency-metadata]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in fields.items())
    return text.encode()


def _project(recipe: Recipe, runner: BuildSandbox) -> tuple[str, list[str]]:
    """The name of the project that is built from source, and all that it needs to build and run."""
    declared = read_pyproject(project_folder(runner.lock, runner.tree)).get("project", {})
    tools = [str(r) for r in _wanted((*BUILD_TOOLS, *recipe.build_requirements), recipe)]
    if "name" in declared and "dependencies" not in declared.get("dynamic", ()):
        return declared["name"], [*tools, *declared.get("dependencies", ())]
    put_backend(runner, tools)
    script = 'rm -rf "$OURS"/{tools,described}; mkdir "$OURS/described"; python "$OURS/backend.py" describe "$OURS"'
    runner.step("metadata", "Asking the project what it needs", script)
    described = json.loads(runner.read('"$OURS/described.json"'))
    return described["name"], [*tools, *described["build"], *described["requires"]]


def _from_conda(runner: BuildSandbox, requirements: list[Requirement]) -> set[str]:
    """Python packages that came with conda's, and that uv must leave alone unless another version is asked for."""
    listed = runner.shell("uv pip list --quiet --format freeze").output
    installed = {name_of(name): version for name, version in re.findall(r"^(\S+)==(\S+)$", listed, re.MULTILINE)}
    unsuitable = {name_of(r.name) for r in requirements if installed.get(name_of(r.name), "0") not in r.specifier}
    return installed.keys() - unsuitable - set(_ALWAYS)


def _preference(wheel: dict[str, Any]) -> tuple[object, ...]:
    """A compiled wheel for the oldest system runs in the most places. Among equals, a later build mends an earlier."""
    name = file_name(wheel.get("url", ""))
    system, build = oldest_system(name), re.fullmatch(r"[^-]+-[^-]+-(\d+)[^-]*(?:-[^-]+){3}", name)
    return name.endswith("any.whl"), not system, system or (), -int(build[1] if build else 0), name


def _locked_package(entry: dict[str, Any]) -> Package:
    name, version = entry["name"], entry.get("version", "")
    if vcs := entry.get("vcs"):
        inner = f"#subdirectory={vcs['subdirectory']}" if vcs.get("subdirectory") else ""
        return Package(name, version, without_credentials(f"git+{vcs['url']}@{vcs['commit-id']}{inner}"))
    wheels = sorted(entry.get("wheels", ()), key=_preference)  # uv lists only those that fit
    file = wheels[0] if wheels else entry.get("sdist") or entry.get("archive") or {}
    if not file.get("url", "").startswith("http"):
        raise Failure("resolve", "", name, f"{name} is required from a local path, which cannot be locked.")
    return Package(name, version, without_credentials(file["url"]), file.get("hashes", {}).get("sha256", ""))


def resolve_packages(recipe: Recipe, runner: BuildSandbox) -> tuple[Package, ...]:
    pins, source = _versioned(recipe), runner.lock.source
    runner.put({"uv.toml": _config(recipe, runner), "pins.txt": _lines(pins)})
    itself, needs = _project(recipe, runner) if recipe.project == "build" else ("", [])
    if source and recipe.project == "published":
        needs = [f"{source.name}=={source.version}"]
    wanted = _wanted((*_ALWAYS, *needs, *recipe.requirements), recipe)
    wanted += filter(None, map(parse_requirement, recipe.pins))
    excluded = {*recipe.dropped, name_of(itself)} - {""}
    if recipe.conda:
        excluded |= _from_conda(runner, wanted) | ({*map(name_of, recipe.conda)} & {*recipe.loosened})
    lists: dict[str, Sequence[object]] = {
        "constraints": [r for r in _wanted(recipe.constraints, recipe) if not (r.extras or r.url)],
        "overrides": [*pins, *(name for name in recipe.loosened if name not in map(name_of, pins))],
        "excludes": sorted(excluded - set(map(name_of, pins))),
    }
    runner.put({"requirements.in": _lines(wanted)} | {f"{kind}.txt": _lines(items) for kind, items in lists.items()})
    files = " ".join(f"--{kind} {kind}.txt" for kind, items in lists.items() if items)
    wheels = join(part for name in recipe.wheels_only for part in ("--only-binary", name))

    def script(platform: str) -> str:
        other = f"--python-platform {_UV_PLATFORMS[platform]}" if platform != runner.context.target.platform else ""
        return f'cd "$OURS" && rm -f pylock.toml && uv pip compile requirements.in {files} {wheels} {other} -o pylock.toml >/dev/null'

    platform, shown = runner.lock.platform, join(["uv", "pip", "compile", *dict.fromkeys(map(str, wanted))])
    try:
        runner.step("resolve", f"Choosing packages as of {recipe.date or 'today'}", script(platform), shown)
    except Failure as failure:
        # Any other error, such as an outage, may simply have passed by the second try.
        if (
            platform in ARM
            and re.search("No solution found|Failed to build", failure.log)
            and runner.shell(script(X86)).ok
        ):
            raise OnlyForX86(platform, failure.line, failure.log) from None
        raise
    return tuple(map(_locked_package, tomllib.loads(runner.read('"$OURS/pylock.toml"')).get("packages", ())))
