"""Finding a stored tool, by its name or by a query."""

from ..core.record import Record
from ..core.settings import Toolmaker
from ..errors import ToolboxError
from .catalog import Catalog, records_of
from .pins import pins_here
from .search.finder import finder_for
from .store import Toolbox


def find(name: str, settings: Toolmaker, calling: bool = True) -> Record:
    """Find NAME or NAME@VERSION: as this folder's `toolmaker.lock` pins it, or else in the toolbox or a shared one.

    With `calling`, a tool that needs grants which the user did not give is refused.
    """
    toolbox, (bare, _, version) = Toolbox(settings.home_path), name.strip().partition("@")
    pinned = pins_here(settings).named(bare)
    if not pinned or not pinned.version.startswith(version):
        catalog = Catalog(settings)
        return catalog.callable(name.strip()) if calling else catalog.get(name.strip())[1]
    if toolbox.has(pinned.version):
        return toolbox.read(pinned.version)
    if calling and pinned.options.grant_flags():
        raise ToolboxError(
            f"toolmaker.lock pins a `{bare}` that uses the network or your variables, which only you can grant. "
            "Run its %%maketool cell."
        )
    return pinned


def search(query: str, settings: Toolmaker, limit: int | None = None) -> list[Record]:
    return records_of(finder_for(settings).search(query)[:limit])
