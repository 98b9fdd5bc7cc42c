"""What the user asks for: a source, a body and options."""

import dataclasses
import keyword
import re
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ..core.events import Emit
from ..core.lock import Source, digest
from ..core.network import without_credentials
from ..core.options import Options
from ..core.record import Record, modules_in
from ..core.settings import Toolmaker
from ..core.spec.bodies import Body, other_bodies, read_body
from ..core.spec.tasks import GRANT
from ..errors import SpecError
from ..sources.address import Address, folder_name, parse_address
from ..toolbox.catalog import Catalog
from ..toolbox.store import Toolbox

Written = tuple[str | None, str | Path, Options, str | None]  # a source, a body, options and an implementation


@dataclass(frozen=True)
class MakeRequest:
    source: str
    body: Body
    options: Options
    settings: Toolmaker
    replacing: bool = True  # whether its tool may replace another of the same name
    trusted: bool = True  # the user chose the source, which may therefore lie on their own network

    @property
    def toolbox(self) -> Toolbox:
        return Toolbox(self.settings.home_path)

    @property
    def name(self) -> str:
        return self.options.name or self.body.spec.name

    def others(self) -> list["MakeRequest"]:
        """A request for each of the cell's other tools. `--name` names only the last."""
        options = replace(self.options, name=None)
        return [dataclasses.replace(self, body=body, options=options) for body in other_bodies(self.body)]

    def alone(self) -> "MakeRequest":
        """The request for the last function as the cell's only tool, which is how earlier releases stored it."""
        return dataclasses.replace(self, body=dataclasses.replace(self.body, tools=()))

    def _asked(self) -> object:
        body, task = self.body, self.body.task
        asked = body.spec, body.code, self.options.defining(), task and (task.workspace, task.variables)
        return (*asked, body.tools) if body.tools else asked

    @property
    def identity(self) -> str:
        """A hash of the request as it was written, which is the same on a colleague's machine."""
        return digest(self._asked(), without_credentials(self.source))

    def key(self, source: Source | None) -> str:
        """A hash of the request with its source resolved to a revision."""
        return digest(self._asked(), source and (source.revision, source.subdir))

    @property
    def address(self) -> Address | None:
        return parse_address(self.source) if self.source else None

    def _memo(self, address: Address) -> str:
        return f"{address.kind} {without_credentials(address.location)} {address.ref}"

    def resolve(self, emit: Emit, offline: bool = False) -> Source | None:
        """Find the source's revision. A branch is looked up once, or again on --rebuild; a local folder, every time."""
        address = self.address
        if not address:
            return None
        source = None if address.editable or self.options.rebuild else self.toolbox.resolved(self._memo(address))
        if not source and (address.editable or not offline):
            from ..sources.fetch import Sources

            source = Sources.of(self.settings, emit, self.trusted).resolve(address)
        workspace = self.body.task.workspace if self.body.task else ""
        if source and workspace and source.kind != "pypi":
            return replace(source, name=folder_name(workspace))
        return source

    def select(self, record: Record) -> None:
        """Make this version the one that its name loads, unless the name is taken and may not be replaced."""
        if self.replacing or record.name not in Catalog(self.settings).current():
            self.toolbox.select(record)

    def remember(self, source: Source | None) -> None:
        """Store the resolved source. This waits for a make to succeed, so that a broken branch is looked up again."""
        if source and (address := self.address) and not address.editable:
            name = source.name if source.kind == "pypi" else address.name
            self.toolbox.remember(self._memo(address), replace(source, name=name))


def as_modules(names: list[str], options: Options) -> Options:
    """The options that ask for these modules."""
    if options.wrap or options.suggest:
        raise SpecError("A module is imported whole. Leave out --wrap and --suggest.")
    if modules_in(target := f"{', '.join(names)}.*") != names or any(map(keyword.iskeyword, re.split(r"\W+", target))):
        raise SpecError(
            f"`{', '.join(names)}` is not a module's name. Write it as after `import`, such as pkg.plotting."
        )
    return replace(options, wrap=target)


def new_request(
    source: str | Path | None,
    spec: str | Path,
    options: Options,
    settings: Toolmaker,
    implementation: str | Path | None = None,
) -> MakeRequest:
    """Read and check what the user asks for. `spec` is a cell's body, or the path of a file that holds one."""
    if options.suggest:
        raise SpecError("--suggest makes no tool. Use it with %%maketool, `make()` or the `make` command.")
    body = read_body(spec, options, implementation)
    task = body.task
    source = str(source or (task.source if task else "")).strip()
    if not source and options.wrap:
        raise SpecError("No source is given. Name a git URL, a folder, an archive or pypi:NAME==VERSION.")
    needed = [name for _, value in (task.variables if task else ()) for name in GRANT.findall(value)]
    if missing := [name for name in needed if name not in options.env]:
        raise SpecError(
            f"The task asks for your variable {missing[0]}. If you trust its code with it, add --env {missing[0]}."
        )
    return MakeRequest(source, body, replace(options, gpu=options.gpu or bool(task and task.gpu)), settings)
