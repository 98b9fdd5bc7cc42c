"""A version's identity, how two versions differ, and which parts of one may be shared."""

from msgspec.structs import replace

from ..core.lock import digest
from ..core.record import AUTHORS, Check, Record


def _without_details(check: Check) -> Check:
    return check if check.name == AUTHORS else replace(check, detail="", items=())  # that one sees none of the data


def for_sharing(record: Record, details: bool = False) -> Record:
    """Strip what is true only on this machine, and the evidence's details, which may quote the user's data."""
    checks = record.evidence if details else tuple(map(_without_details, record.evidence))
    return replace(record, evidence=checks, lock=replace(record.lock, carried=""))


def version_of(record: Record) -> str:
    return digest(record.key, record.spec, record.code, replace(record.lock, carried=""))[:12]


def difference(old: Record, new: Record) -> str:
    """Why two versions of a tool are not the same, as the end of a sentence."""
    revisions = {record.lock.source and record.lock.source.revision for record in (old, new)}
    changed = {
        "its source": len(revisions) > 1,
        "the cell's body": old.spec.text != new.spec.text or old.spec.invocation != new.spec.invocation,
        "its options": old.options != new.options,
        "its platform": old.lock.platform != new.lock.platform,
    }
    causes = " and ".join(cause for cause, differs in changed.items() if differs)
    return f"{causes or ('its code' if old.code != new.code else 'its packages')} changed"
