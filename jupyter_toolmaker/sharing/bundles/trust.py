"""Checks on someone else's record: it may not pose as another version, leave its folders, or grant itself access."""

import re

from ...core.files import leaves_its_folder
from ...core.options import Options
from ...core.record import Record
from ...toolbox.versions import version_of
from .archive import BundleError, damaged


def check_record(record: Record) -> None:
    lock, invocation = record.lock, record.spec.invocation
    paths = [lock.folder, lock.source.subdir if lock.source else ""]
    paths += [path for pair in (invocation.mounts if invocation else ()) for path in pair]
    for asset in lock.assets:
        paths += [asset.ref, asset.location.rpartition("/")[2], *(file.path for file in asset.files)]
    if outside := next(filter(leaves_its_folder, paths), None):
        raise BundleError(f"The tool names {outside[:200]!r}, a path that leaves its folder. Do not use it.")
    if version_of(record) != record.version:
        raise damaged(f"its code, spec and lock are not those of version {record.version}")
    if len(record.key) != 64 or not record.name.isidentifier() or (lock.source and len(lock.source.revision) < 40):
        raise damaged("its name, its key or its source's revision is malformed")
    # Without its hash, an address could name a file of this machine, or a page that only this machine may read.
    loose = [p.name for p in lock.conda if not p.sha256 or not re.fullmatch(r"\w+://.+/[^/]+/[^/]+", p.url)]
    loose += [p.name for p in lock.pypi if not p.sha256 and not p.url.startswith("git+")]
    loose += [asset.location for asset in lock.assets if not all(file.sha256 for file in asset.files)]
    if loose:
        raise damaged(f"{loose[0][:200]!r} is not locked to an address and a hash")


def grants_in_words(wanted: Options) -> str:
    variables = [f"your variable {name}" for name in wanted.env]
    return " and ".join(["the network", *variables] if wanted.network else variables)


def grant_parameter(options: Options) -> str:
    """The value of an exported notebook's `grant` parameter that allows the network and variables in `options`."""
    return " ".join(["network", *options.env] if options.network else options.env)


def check_grants(record: Record, granted: Options) -> None:
    wanted = record.options.beyond(granted)
    if words := grants_in_words(wanted):
        flags = wanted.grant_flags()
        raise BundleError(f"`{record.name}` uses {words}, which only you can grant. If you trust it, add {flags}.")
