"""A lock's environment, opened for running a tool. It is built first if the cache has lost it."""

from collections.abc import Sequence

from ...core.lock import Lock
from ..context import RunContext
from ..protocol import Access, Mount, Sandbox
from .assets import asset_mount
from .file_locks import building


def ensure_built(context: RunContext, lock: Lock) -> None:
    if not context.backend.has(lock.key):
        from .replay import replay  # slow to import, and seldom needed

        with building(context, lock):
            if not context.backend.has(lock.key):
                replay(context, lock)


def open_environment(context: RunContext, lock: Lock, inputs: Sequence[Mount], network: bool) -> Sandbox:
    ensure_built(context, lock)
    assets = (asset_mount(context.settings, asset, context.secrets) for asset in lock.assets)
    return context.backend.open(lock.key, Access((*inputs, *assets), network, lock.gpu))
