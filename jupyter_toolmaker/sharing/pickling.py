"""Sending a tool to another of the user's own processes, such as a Dask worker."""

from typing import Any

from ..calling.calls import Outcome
from ..calling.runner import Runner
from ..core.record import Record
from ..core.settings import current_settings


class PortableRunner(Runner):
    """It is pickled as its tool's bundle, and then runs with the settings of the process where it arrives."""

    bundle = b""
    unopened = False

    def __reduce__(self) -> tuple[Any, ...]:
        from .bundles.packing import pack  # slow to import

        self.bundle = self.bundle or pack(self.record, self.settings)
        return _arrived, (self.record, self.sandbox, self.bundle)

    def run(self, *args: Any, **kwargs: Any) -> Outcome:
        if self.unopened:  # not on arrival, since a scheduler only passes it on
            from .bundles.receiving import receive

            self.record, self.unopened = receive(self.bundle, self.settings, self.record.options), False
        return super().run(*args, **kwargs)


_ARRIVED: dict[tuple[object, ...], PortableRunner] = {}


def _arrived(record: Record, sandbox: str | None, bundle: bytes) -> PortableRunner:
    """One runner for a tool in a process, however often it is sent, so that its workers stay warm."""
    settings = current_settings()
    runner = PortableRunner(record, settings, sandbox)
    runner.bundle, runner.unopened = bundle, True
    return _ARRIVED.setdefault((record.version, sandbox, settings.home, settings.cache, settings.sandbox), runner)
