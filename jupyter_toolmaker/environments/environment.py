"""A lock's environment, opened for running a tool. It is built first if the cache has lost it."""

from collections.abc import Sequence

from ..lock import Lock
from ..sandbox.protocol import Access, Mount, Sandbox
from .assets import asset_mount
from .site import Site
from .turns import building


def ensure_built(site: Site, lock: Lock) -> None:
    if not site.backend.has(lock.key):
        from .replay import replay  # slow to import, and seldom needed

        with building(site, lock):
            if not site.backend.has(lock.key):
                replay(site, lock)


def open_environment(site: Site, lock: Lock, inputs: Sequence[Mount], network: bool) -> Sandbox:
    ensure_built(site, lock)
    assets = (asset_mount(site.settings, asset, site.secrets) for asset in lock.assets)
    return site.backend.open(lock.key, Access((*inputs, *assets), network, lock.gpu))
