"""The options of a make, alike in the magic, the command and Python."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")]


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    wrap: str | None = None
    name: str | None = None
    hint: str | None = None
    gpu: bool = False
    network: bool = False
    env: tuple[Variable, ...] = ()
    python: Annotated[str, Meta(pattern=r"^3\.\d+(\.\d+)?$")] | None = None
    date: Annotated[str, Meta(pattern=r"^(\d{4}-\d\d-\d\d|today)$")] | None = None
    with_: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    prepare: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    asset: tuple[str, ...] = ()
    paper: str | None = None
    rebuild: bool = False
    max_cost: Annotated[float, Meta(ge=0)] | None = None
    yes: bool = False
    sandbox: str | None = None

    def defining(self) -> "Options":
        """The options that say which tool is wanted, without those that only steer one run."""
        return replace(self, paper=None, rebuild=False, max_cost=None, yes=False, sandbox=None)
