"""Remembering a call that failed, and running it again in another environment with no effect on the user's side."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from ..errors import ToolCrashed, ToolError, ToolTimeout
from ..sandbox.environments.failure import Failure
from ..sandbox.messages import CallReply
from ..sandbox.session import Session
from .call_run import CallRun
from .calls import Call, Function
from .copies import Copies, View
from .delivery import Delivery
from .options import CallOptions
from .output_locks import OutputLocks

_LACKS_SOMETHING = re.compile(
    r"\b(ImportError|ModuleNotFoundError|DistributionNotFound|PackageNotFoundError)\b|No module named|pip3? install"
    r"|cannot open shared object|command not found|: not found|exit status 127|there is no package called"
    r"|in _execute_child\n(.*\n){1,3}(FileNotFound|OS)Error|module '[\w.]+' has no attribute"
    r"|no display name|Cannot load backend"
)
_DOWNLOADS = re.compile(r"name resolution|Name or service not known|Network is unreachable|URLError|ConnectionError")


def lacks_something(error: ToolError, network: bool) -> bool:
    """Tell whether the error looks like a fault of the environment, rather than of the arguments or the code."""
    text = f"{error.args[0]}\n{error.traceback[-4000:]}"
    return bool(_LACKS_SOMETHING.search(text) or (not network and _DOWNLOADS.search(text)))


@dataclass
class _Rehearsal(CallRun):
    """A call whose files stay in the sandbox."""

    reply: CallReply | None = None

    def send(self, view: View | None, absolute: str) -> CallReply:
        self.reply = super().send(view, absolute)
        return self.reply

    def deliver(self, copies: Copies, reply: CallReply, locks: OutputLocks) -> Delivery | None:
        return super().deliver(copies, msgspec.structs.replace(reply, changes={}), locks)


@dataclass(frozen=True)
class FailedCall:
    call: Call
    options: CallOptions
    cwd: Path
    kind: str  # of the exception
    lacks_something: bool

    def rehearse(self, session: Session, function: Function) -> None:
        """Make the call again. It shows nothing, and changes no argument or file. If it fails, raises `Failure`."""
        call = replace(self.call, arguments=replace(self.call.arguments, objects={}))
        seconds = min(self.options.timeout, session.context.seconds_left())
        run = _Rehearsal(session, function, call, self.options.output_dir, self.cwd, None, seconds)
        try:
            run.outcome()
        except (ToolCrashed, ToolTimeout) as error:
            session.context.seconds_left()
            raise Failure("call", str(error), headline=error.args[0].partition(" The next")[0]) from None
        except ToolError:
            if not (run.reply and run.reply.error):
                raise
            raise session.failure("call", run.reply.error, run.reply.log) from None


class LastFailure:
    """The call that a repair would work on. It holds the user's arguments, and so is left out of a pickle."""

    def __init__(self) -> None:
        self.call: FailedCall | None = None

    def note(self, failed: FailedCall) -> None:
        """Keep this call, unless an earlier one is the likelier to be mended, as happens among the inputs of a map."""
        if failed.lacks_something or not (self.call and self.call.lacks_something):
            self.call = failed

    def __reduce__(self) -> tuple[Any, ...]:
        return LastFailure, ()
