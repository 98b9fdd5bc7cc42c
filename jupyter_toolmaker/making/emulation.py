"""Starting a make again as x86 code, when it turns out on an Arm machine that its code exists only for that."""

from collections.abc import Callable
from dataclasses import replace

from msgspec import structs

from ..core.events import Note
from ..errors import InstallError, SandboxError
from ..installing.x86_only import NeedsX86
from ..sandbox.context import RunContext
from ..sandbox.emulation import EMULATED, start_x86
from .recording import Made

_OTHER_WAYS = (
    "Next: Docker runs x86 code under emulation: Docker Desktop as it comes, and on Linux with qemu-user-static. "
    "Or use an x86 machine. Or ask for later versions than the authors' with --python, --with or --date."
)


def _as_x86(context: RunContext, chosen: str | None, reason: str) -> RunContext:
    try:
        backend, target = start_x86(context.settings, chosen)
    except SandboxError as error:
        raise InstallError(f"{reason}\nIt cannot run as x86 code here: {error}\n{_OTHER_WAYS}") from None
    context.emit(Note("Starting again for x86, in Docker", reason))
    return replace(context, backend=backend, target=target)


def where_it_runs(run: Callable[[RunContext], list[Made]], context: RunContext, chosen: str | None) -> list[Made]:
    """Run the make natively if its code allows. `chosen` is the sandbox that the user asked for."""
    try:
        made = run(context)
    except NeedsX86 as need:
        made = run(context := _as_x86(context, chosen, need.reason))
    if not context.target.emulated:
        return made
    return [replace(m, record=structs.replace(m.record, departures=(*m.record.departures, EMULATED))) for m in made]
