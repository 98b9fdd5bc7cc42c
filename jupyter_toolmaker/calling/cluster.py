"""Running a map's calls on a Dask cluster. Only the user's own processes pickle, and only what the codec gave them."""

import uuid
from collections.abc import Callable
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker

from ..errors import ToolCrashed
from ..sandbox.protocol import Mount
from .calls import Call, Outcome
from .mapping import result_or_error

Perform = Callable[[Call, list[Mount]], Outcome]


def _identity(perform: Perform) -> Perform:
    return perform


def _attempt(call: Call, ahead: list[Mount], perform: Perform) -> Any:
    return result_or_error(partial(perform, call, ahead))


class Cluster:
    def __init__(self, perform: Perform, name: str, client: Client) -> None:
        self._client, self._name = client, name
        # A task and not scattered data, so that the scheduler can bring it back when the workers that had it die.
        self._perform = client.submit(partial(_identity, perform), key=f"toolmaker-{uuid.uuid4().hex}")
        self._waiting: set[Future[Any]] = set()
        self.window = max(1000, 8 * sum(client.nthreads().values()))  # an adaptive cluster grows with its queue

    def submit(self, call: Call, ahead: list[Mount]) -> Callable[[], Any]:
        key = f"{self._name}-{uuid.uuid4().hex}"
        future = self._client.submit(partial(_attempt, call, ahead), self._perform, key=key)
        self._waiting.add(future)
        return partial(self._result, future)

    def _result(self, future: "Future[Any]") -> Any:
        try:
            result = future.result()
        except KilledWorker:
            result = ToolCrashed("Each Dask worker that took this call died. Look at their logs.", "ToolCrashed")
        self._waiting.discard(future)
        return result

    def close(self) -> None:
        self._client.cancel([*self._waiting, self._perform])
