"""Sending a tool to another of the user's own processes, such as a Dask worker."""

from contextlib import AbstractContextManager
from typing import Any

from ..calling.options import Caller, CallOptions
from ..calling.runner import Runner
from ..core.record import Record
from ..core.settings import current_settings
from ..sandbox.session import Session


class PortableRunner(Runner):
    """A runner that is pickled with its tool's bundle, and uses the settings of the process that unpickles it."""

    bundle = b""
    needs_import = False

    def __reduce__(self) -> tuple[Any, ...]:
        from .bundles.packing import pack  # slow to import

        self.bundle = self.bundle or pack(self.record, self.settings)
        return _unpickle, (self.record, self.sandbox, self.bundle)

    def lease(self, options: CallOptions, caller: Caller) -> AbstractContextManager[Session]:
        if self.needs_import:  # not done when unpickling, since Dask's scheduler only passes the tool on
            from .bundles.receiving import receive

            self.record, self.needs_import = receive(self.bundle, self.settings, self.record.options), False
        return super().lease(options, caller)


_RUNNERS: dict[tuple[object, ...], PortableRunner] = {}


def _unpickle(record: Record, sandbox: str | None, bundle: bytes) -> PortableRunner:
    """Keep one runner for each tool in a process, however often it is sent, so that its sandboxes are reused."""
    settings = current_settings()
    runner = PortableRunner(record, settings, sandbox)
    runner.bundle, runner.needs_import = bundle, True
    return _RUNNERS.setdefault((record.version, sandbox, settings.home, settings.cache, settings.sandbox), runner)
