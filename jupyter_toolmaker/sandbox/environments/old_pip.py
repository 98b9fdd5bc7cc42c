"""Choosing and installing packages on the Pythons that uv does not serve: the host resolves, and pip installs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from shlex import quote

from packaging.specifiers import SpecifierSet

from ...core.events import reported
from ...core.lock import Lock, Package
from ...core.python_versions import series
from ...core.recipe import Recipe
from ..old_python.translate import without_types
from ..platforms import ARM, X86
from .build_sandbox import GUEST, BuildSandbox
from .failure import Failure
from .old_resolver import Resolver, egg_requirements
from .packages import fetch_packages
from .requirements import name_of, parse_requirement
from .steps import StepRunner
from .x86_packages import OnlyForX86

# pip 9 lacks the flag --no-build-isolation, and for later ones "0" in this variable means the same.
_INSTALL = "PIP_NO_BUILD_ISOLATION=0 python -W ignore -m pip install --no-deps --no-index --no-cache-dir"
# It would fetch what `setup_requires` names, of today and outside the lock.
_NO_EASY_INSTALL = "printf '[easy_install]\\nallow_hosts = none\\n' > ~/.pydistutils.cfg"


def conda_specs(python: str) -> tuple[str, ...]:
    """conda-forge offers later ones for any Python, but they do not start on these."""
    return (
        ("pip <19.2", "setuptools", "wheel <0.34")
        if series(python) == "3.4"
        else ("pip <21", "setuptools", "wheel <0.38")
    )


def _resolver(recipe: Recipe, runner: BuildSandbox) -> Resolver:
    lock = runner.lock
    pins = {name_of(pin.name): pin.specifier for pin in map(parse_requirement, recipe.pins) if pin and pin.specifier}
    itself = [name_of(lock.source.name)] if lock.source and recipe.project == "published" else []
    return Resolver(
        runner.settings.cache_path, lock.python, lock.platform, recipe.date,
        present={name_of(package.name): package.version for package in lock.conda},
        limits=list(filter(None, map(parse_requirement, recipe.constraints))),
        overrides=dict.fromkeys(recipe.loosened, SpecifierSet()) | pins,
        dropped=recipe.dropped, undated=(*recipe.undated, *itself),
        # What the user pins is built from source if it must be.
        wheels_only={*recipe.wheels_only, "cython", "lxml"} - pins.keys(),
    )  # fmt: skip


def _resolved(resolver: Resolver, wanted: Sequence[str]) -> tuple[Package, ...]:
    """On Arm, the first version that has a wheel is years later than the authors' one, and must not pass for it."""
    if resolver.platform not in ARM:
        return resolver.resolve(wanted)
    theirs = {f"{package.name} {package.version}" for package in replace(resolver, platform=X86).resolve(wanted)}
    try:
        packages = resolver.resolve(wanted)
    except Failure as failure:
        raise OnlyForX86(resolver.platform, failure.line) from None
    if lacking := theirs - {f"{package.name} {package.version}" for package in packages}:
        raise OnlyForX86(resolver.platform, ", ".join(sorted(lacking)))
    return packages


def _install(runner: StepRunner, packages: Sequence[Package], files: Mapping[Package, Path], into: str = "") -> None:
    places = {package: f'"$OURS"/files/{quote(path.name)}' for package, path in files.items()}
    wheels = [package for package, path in files.items() if path.suffix == ".whl"]
    runner.put_packages(files)
    if wheels:
        script = f"{_INSTALL} {into} --no-compile {' '.join(places[package] for package in wheels)}"
        runner.step("dependency", f"Installing {len(wheels)} wheels", script)
    for package in (package for package in packages if package not in wheels):
        script = f"{_NO_EASY_INSTALL}; {_INSTALL} {into} {places.get(package) or quote(package.url)}"
        runner.step("dependency", f"Building {package.name} {package.version}", script, package=package.name)


def install_dependencies(runner: StepRunner, lock: Lock) -> None:
    with reported(runner.emit, f"Fetching {len(lock.pypi)} Python packages"):
        files = fetch_packages(runner.settings, lock.pypi)
    _install(runner, lock.pypi, files)


def _put_setup_runner(runner: StepRunner) -> None:
    runner.put({"run_setup.py": without_types((GUEST / "run_setup.py").read_text()).encode()})


def build_project(runner: StepRunner) -> None:
    _put_setup_runner(runner)
    script = f"""set -e
        python "$OURS/run_setup.py" /dev/null bdist_wheel --dist-dir "$OURS/built"
        {_INSTALL} --no-compile --force-reinstall "$OURS"/built/*.whl
    """
    runner.step("build", f"Building {runner.lock.workspace}", script)


def _project(recipe: Recipe, runner: BuildSandbox, resolver: Resolver) -> tuple[str, list[str]]:
    """The name of the project that is built from source, and all that it needs to build and run."""
    tools = _resolved(resolver, recipe.build_requirements)
    runner.quietly('rm -rf "$OURS"/{tools,described}; mkdir "$OURS/described"')
    _install(runner, tools, fetch_packages(runner.settings, tools), '--target "$OURS/tools"')
    _put_setup_runner(runner)
    script = """cd "$OURS/described" && touch needs && cd "$OLDPWD" && PYTHONPATH="$OURS/tools" PATH="$OURS/tools/bin:$PATH" \\
        python "$OURS/run_setup.py" "$OURS/described/needs" egg_info --egg-base "$OURS/described" """
    runner.step("metadata", "Asking the project what it needs", script)
    name = runner.shell("""sed -n '0,/^Name: /s/^Name: //p' "$OURS"/described/*.egg-info/PKG-INFO""").output
    declared = runner.shell('cat "$OURS"/described/{needs,*.egg-info/requires.txt} 2>/dev/null').output
    return name.strip(), [*recipe.build_requirements, *egg_requirements(declared)]


def resolve_packages(recipe: Recipe, runner: BuildSandbox) -> tuple[Package, ...]:
    resolver, source = _resolver(recipe, runner), runner.lock.source
    itself, needs = _project(recipe, runner, resolver) if recipe.project == "build" else ("", [])
    if source and recipe.project == "published":
        needs = [f"{source.name}=={source.version}"]
    resolver.dropped = {*recipe.dropped, name_of(itself)}
    helpers = [helper for _, helper in recipe.build_helpers]
    wanted = list(dict.fromkeys([*needs, *recipe.requirements, *recipe.pins]))
    with reported(
        runner.emit, f"Choosing packages as of {recipe.date or 'today'}", ", ".join(map(str, resolver.needed(wanted)))
    ):
        packages = _resolved(resolver, [*helpers, *wanted])
        if moving := next((p for p in packages if p.url.startswith("git+") and len(p.url.rpartition("@")[2]) != 40), None):  # fmt: skip
            raise Failure("resolve", f"Failed to download and build `{moving.name} @ {moving.url}`: it names no commit")
    return tuple(sorted(packages, key=lambda package: package.name not in map(name_of, helpers)))
