"""What was ordered."""

from dataclasses import dataclass

from msgspec.structs import replace

from ..errors import SpecError
from ..events import Emit
from ..lock import Source, digest
from ..network import without_credentials
from ..options import Options
from ..record import Record
from ..search.shelves import Shelves
from ..settings import Toolmaker
from ..sources.address import Address, folder_name, parse_address
from ..spec.bodies import Request
from ..spec.tasks import GRANT
from ..store.toolbox import Toolbox
from .reuse import existing  # noqa: F401 (released here)


@dataclass(frozen=True)
class Order:
    source: str
    request: Request
    options: Options
    settings: Toolmaker
    replacing: bool = True  # whether its tool may take a name from another

    @property
    def toolbox(self) -> Toolbox:
        return Toolbox(self.settings.home_path)

    def _asked(self) -> object:
        task = self.request.task
        return self.request.spec, self.request.code, self.options.defining(), task and (task.workspace, task.variables)

    @property
    def identity(self) -> str:
        """Of the order as it was written, which is the same on a colleague's machine."""
        return digest(self._asked(), without_credentials(self.source))

    def key(self, source: Source | None) -> str:
        """Of the order with its source resolved."""
        return digest(self._asked(), source and (source.revision, source.subdir))

    @property
    def address(self) -> Address | None:
        return parse_address(self.source) if self.source else None

    def _memo(self, address: Address) -> str:
        return f"{address.kind} {without_credentials(address.location)} {address.ref}"

    def resolve(self, emit: Emit, offline: bool = False) -> Source | None:
        """A branch is resolved once, and again only on --rebuild. What lies on this machine is looked at each time."""
        address = self.address
        if not address:
            return None
        source = None if address.editable or self.options.rebuild else self.toolbox.resolved(self._memo(address))
        if not source and (address.editable or not offline):
            from ..sources.fetch import Sources

            source = Sources.of(self.settings, emit).resolve(address)
        workspace = self.request.task.workspace if self.request.task else ""
        return (
            replace(source, name=folder_name(workspace)) if source and workspace and source.kind != "pypi" else source
        )

    def select(self, record: Record) -> None:
        if self.replacing or record.name not in Shelves(self.settings).current():
            self.toolbox.select(record)

    def remember(self, source: Source | None) -> None:
        """Called once a make has succeeded, so that a broken branch is looked at again after its author's fix."""
        if source and (address := self.address) and not address.editable:
            self.toolbox.remember(
                self._memo(address), replace(source, name=source.name if source.kind == "pypi" else address.name)
            )


def place_order(source: str | None, request: Request, options: Options, settings: Toolmaker) -> Order:
    task = request.task
    source = (source or (task.source if task else "")).strip()
    if not source and options.wrap:
        raise SpecError("No source is given. Name a git URL, a folder, an archive or pypi:NAME==VERSION.")
    needed = [name for _, value in (task.variables if task else ()) for name in GRANT.findall(value)]
    if missing := [name for name in needed if name not in options.env]:
        raise SpecError(
            f"The task asks for your variable {missing[0]}. If you trust its code with it, add --env {missing[0]}."
        )
    return Order(source, request, replace(options, gpu=options.gpu or bool(task and task.gpu)), settings)
