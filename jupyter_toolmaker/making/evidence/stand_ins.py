"""`--private`: made-up data of the same schema, which is all that the model's sandbox ever holds."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...core.record import Example
from ...errors import SpecError
from .cases import Cases


def stand_ins_for(variables: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """A stand-in for each variable: the user's own if `given` has one by that name, or else a made-up one."""
    from .made_up import stand_in  # it imports pandas, which a make without --private may never need

    return {name: given[name] if name in given else stand_in(value, f"`{name}`") for name, value in variables.items()}


def stand_in_cases(cases: Cases, given: Mapping[str, Any], folder: Path) -> Cases:
    """The same examples on made-up data, with no expected answers."""
    from .made_up import stand_in_table

    made = stand_ins_for({name: cases.variables[name] for name in cases.captured}, given)
    mounts = [
        dataclasses.replace(
            mount, host=Path(given.get(mount.host.name) or stand_in_table(mount.host, folder / f"stand-in-{n}"))
        )
        for n, mount in enumerate(cases.mounts)
    ]
    examples = [Example(example.source, "", example.raises.partition(":")[0]) for example in cases.examples]
    return dataclasses.replace(
        cases, examples=examples, variables=cases.variables | made, mounts=mounts, made_up=True, spelled={}
    )


def given_stand_ins(pairs: tuple[str, ...], namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Read --stand-in: `trial=fake_trial` names two variables, and `scan.nii=phantom.nii` two files."""
    found = {}
    for pair in pairs:
        name, _, other = pair.partition("=")
        if not (other in namespace or (other and Path(other).exists())):
            raise SpecError(f"--stand-in {pair} names no variable or file. Write NAME=OTHER, as in trial=fake_trial.")
        found[Path(name).name] = namespace[other] if other in namespace else Path(other).resolve()
    return found
