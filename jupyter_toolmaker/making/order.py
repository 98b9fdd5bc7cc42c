"""What was ordered, and whether a tool for it already exists."""

import difflib
from dataclasses import dataclass

from msgspec.structs import replace

from ..errors import ModelError, SourceError, SpecError
from ..events import Emit
from ..lock import Source, digest
from ..network import without_credentials
from ..options import Options
from ..record import Record
from ..settings import Toolmaker
from ..sources.address import Address, folder_name, parse_address
from ..spec.bodies import Request
from ..spec.tasks import GRANT
from ..store.pins import Pins
from ..store.toolbox import Toolbox


@dataclass(frozen=True)
class Order:
    source: str
    request: Request
    options: Options
    settings: Toolmaker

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

            source = Sources(self.settings.cache_path, self.settings.home_path, emit).resolve(address)
        workspace = self.request.task.workspace if self.request.task else ""
        return (
            replace(source, name=folder_name(workspace)) if source and workspace and source.kind != "pypi" else source
        )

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


def _name(order: Order) -> str:
    return order.options.name or order.request.spec.name


def _fetch_from_here(order: Order, address: Address, source: Source) -> None:
    """The pin names a repository where its maker had it, and the cell names where it is on this machine."""
    if address.kind == "git" and address.location.startswith("/") and address.location != source.location:
        from ..sources.fetch import Sources

        here = replace(source, location=address.location)
        Sources(order.settings.cache_path, order.settings.home_path, lambda _: None).tree(here)


def _pinned(order: Order, pins: Pins) -> Record | None:
    record = pins.made_for(order.identity)
    try:
        address = order.address
    except SourceError:  # a folder on the colleague's machine; the cache may still have its files
        address = None
    # A task's source is a path beside it, which differs from machine to machine. Its content is compared below.
    moved = not record and address and address.editable
    record = pins.named(_name(order)) if moved else record
    # The file may come from someone else, and must not grant what the cell does not.
    if not record or record.options != order.options.defining():
        return None
    if address and address.editable:
        now = order.resolve(lambda _: None)
        same = now and record.lock.source and now.revision == record.lock.source.revision
        return record if same and (not moved or order.key(now) == record.key) else None
    if address and record.lock.source:
        _fetch_from_here(order, address, record.lock.source)
    return record


def _refuse_without_a_model(order: Order, pins: Pins) -> None:
    """Whoever reruns a colleague's notebook would only be told to set a model, and not why one is needed."""
    needs_one = order.request.code is None and not order.options.wrap and not order.settings.model
    if not (needs_one and (pinned := pins.named(_name(order)))):
        return
    old, new = pinned.spec.text.splitlines(), order.request.spec.text.splitlines()
    lines = [line for line in difflib.ndiff(old, new) if line[0] in "+-"] if len(old + new) < 400 else []
    what = "body" if old != new else "options" if pinned.options != order.options.defining() else "source or example"
    raise ModelError(
        "\n".join([
            f"The cell's {what} changed since {pins.path.name} pinned `{pinned.name}`, so that tool is not the one asked for.",
            *lines[:20],
            f"Undo the change, take the pinned tool with `%usetool {pinned.name}`, or set TOOLMAKER_MODEL to make a new one.",
        ]),
        passing=False,
    )  # fmt: skip


def existing(order: Order, pins: Pins | None) -> Record | None:
    """The tool already made for this order: the project's own pin first, then the toolbox's. Needs no network."""
    if order.options.rebuild:
        return None
    if record := pins and _pinned(order, pins):
        return record
    source = order.resolve(lambda _: None, offline=True)
    record = order.toolbox.made_for(order.key(source)) if source or not order.source else None
    # An imported or shared tool may claim any key, and must not grant what the order does not.
    if record and record.options == order.options.defining():
        return record
    if pins:
        _refuse_without_a_model(order, pins)
    return None
