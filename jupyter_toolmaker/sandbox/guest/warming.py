"""Running a tool's imports once for all its calls, and detecting when that is unsafe."""

import contextlib
import gc
import importlib
import os
import sys
import time
from typing import Iterator, List

from . import fork_safety, random_state, tool_call, workspace
from .tool_call import Opened
from .tool_code import Fields

_NOT_REPEATABLE = "depend on the time, on chance or on the working folder"


class UnsafeToFork(Exception):
    """Forks of this process no longer behave like fresh ones. `plan` says what its replacement does instead."""

    def __init__(self, **plan: object) -> None:
        self.plan = plan


@contextlib.contextmanager
def _silently() -> Iterator[None]:
    saved, silence = [os.dup(1), os.dup(2)], os.open(os.devnull, os.O_WRONLY)
    for descriptor in (1, 2):
        os.dup2(silence, descriptor)
    os.close(silence)
    try:
        yield
    finally:
        for descriptor, original in enumerate(saved, 1):
            os.dup2(original, descriptor)
            os.close(original)


def open_ahead(seen: Fields) -> bool:
    """Run the opening that a call has described, with none of that call's files. Returns whether it ran."""
    os.chdir(workspace.starting_folder(seen["in_repository"]))
    with _silently(), contextlib.suppress(BaseException):
        tool_call.run_opening(seen)
    return Opened.function is not None


class Warming:
    """Prepares the process from which calls are forked.

    `plan["opening"]` says when the opening runs: once, here ("kept"); in each call's process while it waits ("ahead");
    or as part of each call ("in turn").
    """

    def __init__(self, plan: Fields) -> None:
        self.plan = plan
        self.ahead: Fields = {}
        self._seeded: List[int] = []
        self._tried = set(sys.modules)
        Opened.afresh, Opened.observed = plan["why"], plan["opening"] != "in turn"

    def wants(self, report: Fields) -> bool:
        """True if a call's report has anything for `learn` to act on."""
        names = report.get("libraries", ()) if self.plan["libraries"] else ()
        return "opening" in report or "again" in report or not self._tried.issuperset(names)

    def learn(self, report: Fields) -> None:
        if "again" in report:
            raise UnsafeToFork(libraries=False)
        seen, Opened.observed = report.get("opening"), Opened.observed and "opening" not in report
        if seen and self.plan["opening"] == "ahead":
            self.ahead = seen
        elif seen and seen["wrote"]:
            Opened.afresh = "write files, or list the working folder"
        elif seen:
            self._keep_opening(seen)
        if self.plan["libraries"] and not self._tried.issuperset(report.get("libraries", ())):
            self._keep_libraries(report)
        if hasattr(gc, "freeze"):  # or a collection in the child would copy every page
            gc.freeze()

    def _keep_opening(self, seen: Fields) -> None:
        before = fork_safety.descriptors()
        if seen["constants"]["clock"]:  # so that a value in whole seconds differs too
            time.sleep(max(0, seen["began"] + 1.05 - time.monotonic()))
        self._seeded = seen["seeded"]
        alike = open_ahead(seen) and (fork_safety.constants(), Opened.folder) == (seen["constants"], seen["folder"])
        if not (alike and random_state.plan_reseeding(self._seeded)):
            raise UnsafeToFork(opening="in turn", why=_NOT_REPEATABLE)
        why = fork_safety.obstacle(before)
        if why:
            raise UnsafeToFork(opening="ahead", libraries=False, why=why)

    def _keep_libraries(self, report: Fields) -> None:
        names = [name for name in report["libraries"] if name not in sys.modules and name not in self._tried]
        self._tried.update(report["libraries"])
        if not names:
            return
        before = fork_safety.descriptors()
        with _silently():
            for name in names:
                with contextlib.suppress(BaseException):
                    importlib.import_module(name)
        Opened.libraries = True
        if (
            tool_call.variables() != report["variables"]
            or not random_state.plan_reseeding(self._seeded)
            or fork_safety.obstacle(before)
        ):
            raise UnsafeToFork(libraries=False)
