"""Resolving a tool's package versions again for this platform, and checking it against its recorded results."""

from contextlib import closing

from msgspec.structs import replace

from ..core.events import Note
from ..core.lock import Lock
from ..core.recipe import Recipe
from ..core.record import Check, Record
from ..errors import InstallError
from ..making.history import timestamp
from ..sandbox.context import RunContext
from ..sandbox.emulation import EMULATED
from ..sandbox.environments.builder import EnvironmentBuilder, Failed
from ..sandbox.environments.bundled_files import source_tree
from ..sandbox.environments.requirements import name_of
from ..toolbox.versions import version_of
from .bundles.recorded import Recorded
from .drift import compare


def _recipes(record: Record) -> tuple[Recipe, Recipe]:
    """Two recipes to try: one pins Python and the requested conda packages as well, the other only PyPI packages."""
    lock, recipe = record.lock, record.recipe
    # Constraints, since a package that only the other platform needs must not be asked for here.
    versions = [f"{package.name}=={package.version}" for package in lock.pypi if package.sha256 and package.version]
    asked = set(map(name_of, recipe.conda))
    exact = [f"{package.name} =={package.version}" for package in lock.conda if name_of(package.name) in asked]
    strict = replace(recipe, python=lock.python).adding(constraints=versions, conda=exact)
    return strict, recipe.adding(constraints=versions)


def _changed(old: Lock, new: Lock, recipe: Recipe) -> list[str]:
    asked = {"python", *map(name_of, recipe.conda)}
    then, now = (
        {p.name: p.version for p in (*lock.pypi, *(p for p in lock.conda if name_of(p.name) in asked))}
        for lock in (old, new)
    )
    return [f"{name} {then.get(name, 'absent')} → {now[name]}" for name in now if now[name] != then.get(name)]


def relocked(context: RunContext, record: Record) -> Record:
    """Resolve and build the tool's environment for this platform. The new version's results are not yet checked."""
    old = record.lock
    assets = dict(zip(record.recipe.assets, old.assets, strict=False))
    tree, (exact, looser) = source_tree(context.settings, old, context.emit), _recipes(record)
    with closing(EnvironmentBuilder(context, old.source, tree, assets, old.carried)) as builder:
        built = builder.build(exact)
        if isinstance(built, Failed) and built.failure.stage == "conda":
            built = builder.build(looser)
    if isinstance(built, Failed):
        raise InstallError(
            f"The same versions cannot be had for {context.target.platform}: {built.failure}\n"
            "Without a relock, Docker runs a Linux tool's own files, if need be under emulation. For other versions, "
            "make a new tool with --rebuild."
        )
    lock = built.lock
    changed = _changed(old, lock, record.recipe)
    context.emit(Note("These had to change", "\n".join(changed)) if changed else Note("Every version is the same"))
    departures = [text for text in record.departures if text != EMULATED] + [EMULATED] * context.target.emulated
    if changed:
        departures.append(f"Resolved again for {lock.platform}, these versions changed: {', '.join(changed)}.")
    new = replace(record, lock=lock, sandbox=context.backend.name, departures=tuple(departures))
    return new if version_of(new) == record.version else replace(new, version=version_of(new), created=timestamp())


def verified(context: RunContext, record: Record, recorded: Recorded, tolerance: float) -> Record:
    """Relock the tool and add a check of its recorded results to the evidence. Raises `Drift` if a result differs."""
    new = relocked(context, record)
    found = compare(context, new, recorded, tolerance)
    for case, outcome in found.outcomes:
        context.emit(Note(outcome.capitalize(), case))
    what = f"resolved again for {new.lock.platform}, from {record.version} for {record.lock.platform}"
    check = (
        Check("rebuilt", "passed", f"{what}; {found.compared} recorded result(s) agree within {tolerance:g}")
        if found.compared
        else Check("rebuilt", "inconclusive", f"{what}; it imports, but no recorded result could be compared")
    )
    context.emit(Note("Verified" if found.compared else "Not verified", check.detail))
    return replace(new, evidence=(*(c for c in new.evidence if c.name != "rebuilt"), check))
