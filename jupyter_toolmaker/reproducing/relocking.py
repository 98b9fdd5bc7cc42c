"""The same versions of everything, resolved again for this platform and held to the recorded results."""

from collections.abc import Iterator
from contextlib import closing

from msgspec.structs import replace

from ..bundles.recorded import Recorded
from ..environments.builder import Builder
from ..environments.carried import source_tree
from ..environments.failure import Failure
from ..environments.requirements import name_of
from ..environments.site import Site
from ..errors import InstallError
from ..events import Note
from ..evidence.comparing import TOLERANCE
from ..lock import Lock
from ..making.history import timestamp
from ..recipe import Recipe
from ..record import Check, Record
from ..store.versions import version_of
from .drift import compare


def _recipes(record: Record) -> Iterator[Recipe]:
    """With conda's packages as exact as this platform has them. Those that they pull in are the platform's own affair."""
    lock, recipe = record.lock, record.recipe
    # Constraints, since a package that only the other platform needs must not be asked for here.
    versions = [f"{package.name}=={package.version}" for package in lock.pypi if package.sha256 and package.version]
    asked = set(map(name_of, recipe.conda))
    exact = [f"{package.name} =={package.version}" for package in lock.conda if name_of(package.name) in asked]
    yield replace(recipe, python=lock.python).adding(constraints=versions, conda=exact)
    yield recipe.adding(constraints=versions)


def _changed(old: Lock, new: Lock, recipe: Recipe) -> list[str]:
    asked = {"python", *map(name_of, recipe.conda)}
    then, now = (
        {p.name: p.version for p in (*lock.pypi, *(p for p in lock.conda if name_of(p.name) in asked))}
        for lock in (old, new)
    )
    return [f"{name} {then.get(name, 'absent')} → {now[name]}" for name in now if now[name] != then.get(name)]


def relocked(site: Site, record: Record) -> Record:
    """A new version whose environment is built, and not yet verified."""
    old = record.lock
    assets = dict(zip(record.recipe.assets, old.assets, strict=False))
    with closing(Builder(site, old.source, source_tree(site.settings, old, site.emit), assets)) as builder:
        try:
            exact, looser = _recipes(record)
            try:
                lock = builder.resolve(exact)
            except Failure as failure:
                if failure.stage != "conda":
                    raise
                lock = builder.resolve(looser)
            lock = replace(lock, carried=old.carried)
            builder.build(lock)
        except Failure as failure:
            raise InstallError(
                f"The same versions cannot be had for {site.target.platform}: {failure}\n"
                "Use Docker with TOOLMAKER_DOCKER_PLATFORM, or make a new tool with --rebuild."
            ) from None
    changed = _changed(old, lock, record.recipe)
    site.emit(Note("These had to change", "\n".join(changed)) if changed else Note("Every version is the same"))
    new = replace(record, lock=lock, sandbox=site.backend.name)
    return new if version_of(new) == record.version else replace(new, version=version_of(new), created=timestamp())


def verified(site: Site, record: Record, recorded: Recorded, tolerance: float = TOLERANCE) -> Record:
    """`relocked`, with what could be verified in its evidence. Raises `Drift` if a result differs."""
    new = relocked(site, record)
    found = compare(site, new, recorded, tolerance)
    for case, outcome in found.outcomes:
        site.emit(Note(outcome.capitalize(), case))
    what = f"resolved again for {new.lock.platform}, from {record.version} for {record.lock.platform}"
    check = (
        Check("rebuilt", "passed", f"{what}; {found.compared} recorded result(s) agree within {tolerance:g}")
        if found.compared
        else Check("rebuilt", "inconclusive", f"{what}; it imports, but no recorded result could be compared")
    )
    site.emit(Note("Verified" if found.compared else "Not verified", check.detail))
    return replace(new, evidence=(*(c for c in new.evidence if c.name != "rebuilt"), check))
