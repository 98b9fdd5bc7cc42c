"""The context of a build or a call: the settings, the sandbox back end and the granted secrets."""

import math
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from ..core.events import Emit
from ..core.settings import Toolmaker
from ..errors import SpecError
from .protocol import Backend, Target


def granted(names: Iterable[str]) -> dict[str, str]:
    """The values of the variables that the user granted. They are read when needed and never stored."""
    for name in names:
        if name not in os.environ:
            raise SpecError(f"The tool is granted {name} (--env), but that variable is not set. Set it and run again.")
    return {name: os.environ[name] for name in names}


def _no_limit() -> float:
    return math.inf


@dataclass(frozen=True)
class RunContext:
    settings: Toolmaker
    backend: Backend
    target: Target
    emit: Emit
    secrets: Mapping[str, str] = field(default_factory=dict)
    seconds_left: Callable[[], float] = _no_limit  # raises when the time is up


# For work that only sometimes needs a sandbox.
OpenContext = Callable[[], AbstractContextManager[RunContext]]
