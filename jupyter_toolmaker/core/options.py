"""The options of a make, alike in the magic, the command and Python."""

import datetime
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ..errors import SpecError
from .spelling import did_you_mean

Variable = Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*$")]


class Options(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    wrap: str | None = None
    name: str | None = None
    hint: str | None = None
    gpu: bool = False
    private: bool = False
    network: bool = False
    env: tuple[Variable, ...] = ()
    python: Annotated[str, Meta(pattern=r"^[23]\.\d+(\.\d+)?$")] | None = None
    date: str | None = None
    with_: tuple[str, ...] = ()
    conda: tuple[str, ...] = ()
    apt: tuple[str, ...] = ()
    prepare: tuple[str, ...] = ()
    run: tuple[str, ...] = ()
    asset: tuple[str, ...] = ()
    paper: str | None = None
    stand_in: tuple[str, ...] = ()
    suggest: bool = False
    rebuild: bool = False
    max_cost: Annotated[float, Meta(ge=0)] | None = None
    yes: bool = False
    sandbox: str | None = None
    keep_state: bool = False

    def defining(self) -> "Options":
        """The options that say which tool is wanted, without those that only steer one run."""
        return replace(
            self, paper=None, stand_in=(), suggest=False, rebuild=False, max_cost=None, yes=False, sandbox=None
        )

    def beyond(self, granted: "Options") -> "Options":
        """The network and the variables that these options grant and `granted` does not."""
        env = tuple(name for name in self.env if name not in granted.env)
        return Options(network=self.network and not granted.network, env=env)

    def grant_flags(self) -> str:
        network = ["--network"] if self.network else []
        return " ".join(network + [f"--env {name}" for name in self.env])


_FORMS = {
    "env": "Give a variable's name alone; its value is read from your environment.",
    "python": 'Give a version as text, such as "3.9".',
    "max_cost": "Give an amount in US dollars, such as 0.5.",
}


def parse_options(given: Mapping[str, Any]) -> Options:
    """Check keyword arguments and turn them into `Options`. A single value may stand for a list of one."""
    defaults, values = msgspec.structs.asdict(Options()), {}
    for name, value in given.items():
        if value is None:
            continue
        name = "with_" if name == "with" else name
        if name not in defaults:
            raise SpecError(
                f"`{name}` is not an option of a make.{did_you_mean(name, defaults)} "
                f"The options are: {', '.join(defaults)}."
            )
        items = [str(v) if isinstance(v, Path) else v for v in (value if isinstance(value, list | tuple) else [value])]
        values[name] = items if defaults[name] == () or len(items) != 1 else items[0]
    try:
        options = msgspec.convert(values, Options)
    except msgspec.ValidationError as error:
        name = re.findall(r"\$\.(\w+)", str(error))[-1]
        raise SpecError(f"The option `{name.rstrip('_')}` is malformed. {_FORMS.get(name, f'{error}.')}") from None
    if options.date in (None, "today"):
        return options
    try:
        return replace(options, date=datetime.date.fromisoformat(options.date or "").isoformat())
    except ValueError:
        raise SpecError(f"--date {options.date} is not a day. Write YYYY-MM-DD, or today.") from None
