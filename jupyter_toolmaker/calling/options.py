"""How a tool's calls are run."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..core.events import Listener, ignore
from ..sandbox.output import OnOutput

# It makes a call, shows under the given name what that prints and what its `Outcome` holds, and returns the result.
Present = Callable[[str, Callable[[OnOutput | None], Any]], Any]


def silently(_: str, call: Callable[[OnOutput | None], Any]) -> Any:
    return call(None).result


@dataclass(frozen=True)
class CallOptions:
    """`Tool.with_options` describes them."""

    timeout: float = math.inf
    output_dir: Path | None = None
    memory: int = 0
    keep_state: bool = False
    cache: bool | Path = False
    folders: tuple[Path, ...] = ()
    threads: int | None = None
    side_by_side: bool = False  # the call belongs to a map with several processes, any of which may serve it
    folder_state: str = ""  # for the cache, where many calls share one look at `folders`
    handles: bool = True  # without them, an object comes back as its state
    apart: str = ""  # calls with this name share no process with the user's classes and modules, only with each other
    present: Present = silently  # for what is later done with the handles


@dataclass(frozen=True)
class Caller:
    """Who waits for one call."""

    on_event: Listener = ignore  # for the steps of building the environment, if that is missing
    stop: threading.Event | None = None
    on_output: OnOutput | None = None
