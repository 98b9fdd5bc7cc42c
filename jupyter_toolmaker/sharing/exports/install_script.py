"""`install.sh`: a lock's steps, written down by the same code that carries them out in a sandbox."""

import base64
import gzip
import io
import shutil
import tarfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from shlex import join, quote

from ...core.downloads import download, file_name
from ...core.files import file_hash, staging
from ...core.lock import Asset, Lock, Package, digest
from ...core.record import Record
from ...core.settings import Toolmaker
from ...errors import SpecError
from ...sandbox.commands import layout_variables
from ...sandbox.environments import conda
from ...sandbox.environments.activation import activation
from ...sandbox.environments.assets import asset_files, asset_name, hub_file_url
from ...sandbox.environments.build_sandbox import UV
from ...sandbox.environments.bundled_files import bundled_wheels, source_tree
from ...sandbox.environments.failure import Stage
from ...sandbox.environments.replay import install_all, tidy
from ...sandbox.environments.steps import StepRunner
from ...sandbox.protocol import Layout, Target
from ...sources.archives import unpack
from ..bundles.contents import is_local
from .program import TOOL, program_files

_OURS = "/opt/build"  # not under /tmp, which Apptainer shares with the host while it builds
_MAX_INLINE = 20 * 2**20
_OLDEST_GLIBC = "2.28"


def _here_document(command: str, text: str) -> str:
    end = f"END_{digest(text)[:12]}"  # a text cannot hold its own hash
    return f"{command} <<'{end}'\n{text.removesuffix(chr(10))}\n{end}"


def _file(place: str, content: bytes) -> str:
    return _here_document(f"write {quote(place)}", content.decode())


def _as_tar(tree: Path) -> bytes:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="", gname="", deep=False)

    file = io.BytesIO()
    with gzip.GzipFile("", "wb", 6, file, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(tree, ".", filter=anonymous)
    return file.getvalue()


@dataclass
class InstallScript(StepRunner):
    """Writes each step as shell code. With a `files_folder`, every file is put there and the script downloads nothing."""

    files_folder: Path | None
    lines: list[str] = field(default_factory=list)

    def put(self, files: Mapping[str, Path | bytes]) -> None:
        for name, content in files.items():
            self.lines.append(
                _file(f"{self.ours}/{name}", content.read_bytes() if isinstance(content, Path) else content)
            )

    def step(
        self, stage: Stage, title: str, script: str, shown: str = "", package: str = "", root: bool = False
    ) -> None:
        self.lines.append(_here_document(f"step {quote(title)}", script.strip()))

    def quietly(self, script: str, needed: bool = False, seconds: float = 3600) -> None:
        self.lines.append(_here_document("step" if needed else "optional", script.strip()))

    def add_file(self, place: str, content: Path | bytes, url: str = "") -> None:
        """Have the script create `place`: from `files_folder`, from `url`, or else from base64 text in the script."""
        size = content.stat().st_size if isinstance(content, Path) else len(content)
        if not (self.files_folder or url):
            if size > _MAX_INLINE:
                raise SpecError(
                    f"{Path(place).name} lies only on this machine, and is too large to go in install.sh "
                    f"({size // 2**20} MB; the limit is {_MAX_INLINE // 2**20}). Publish it, or use --format docker."
                )
            encoded = base64.encodebytes(content.read_bytes() if isinstance(content, Path) else content).decode()
            self.lines.append(_here_document(f"decode {quote(place)}", encoded))
            return
        with staging(self.settings.cache_path / "outputs") as scratch:
            if isinstance(content, bytes):
                (scratch / "file").write_bytes(content)
            path = content if isinstance(content, Path) else scratch / "file"
            sha256 = file_hash(path)
            if self.files_folder:
                shutil.copyfile(path, self.files_folder / sha256)
        self.lines.append(join(["fetch", place, sha256, url]))

    def _package(self, folder: str, package: Package) -> str:
        place = f"{self.ours}/{folder}/{file_name(package.url)}"
        if self.files_folder:
            self.add_file(place, conda.package_file(self.settings, package), package.url)
        else:
            self.lines.append(join(["fetch", place, package.sha256, package.url]))
        return place

    def put_packages(self, files: Mapping[Package, Path]) -> None:
        built = bundled_wheels(self.settings, self.lock)
        for package, path in files.items():
            self.add_file(f"{self.ours}/files/{path.name}", path, "" if package in built else package.url)

    def _program(self, spec: str) -> tuple[Package, ...]:
        target = Target(self.lock.platform, _OLDEST_GLIBC)
        return conda.known_program(self.settings, target.platform, spec) or conda.solve_program(
            self.settings, target, spec
        )

    def fill_prefixes(self) -> None:
        (mamba,) = (package for package in self._program("micromamba") if package.name == "micromamba")
        if self.files_folder:  # a slim Debian has no bzip2
            with tarfile.open(conda.package_file(self.settings, mamba)) as tar:
                program = tar.extractfile("bin/micromamba")
                assert program
                self.add_file(f"{self.ours}/bin/micromamba", program.read())
        else:
            self.lines.append(join(["python3", "-m", "tarfile", "-e", self._package("conda", mamba), self.ours]))
        for prefix, packages in ((self.layout.prefix, self.lock.conda), (f"{self.ours}/uv", self._program(UV))):
            places = [self._package("conda", package) for package in packages]
            self.lines.append(_here_document(f"link_packages {prefix}", "\n".join(f"file://{p}" for p in places)))

    def fill_workspace(self) -> None:
        source, folder = self.lock.source, quote(f"{self.layout.workspace}/{self.lock.workspace}")
        if not (source and self.tree):
            self.lines.append(f"mkdir -p {folder}")
        elif self.files_folder or is_local(source):
            self.add_file(f"{self.ours}/source.tar.gz", _as_tar(self.tree))
            self.lines.append(f'mkdir -p {folder}\ntar -xzf "$OURS/source.tar.gz" --no-same-owner -C {folder}')
        elif source.kind == "git":
            self.lines.append(f"clone {folder} {join([source.location, source.revision])}")
        else:
            archive = download(self.settings.cache_path, source.location, source.revision)
            with staging(self.settings.cache_path / "outputs") as scratch:
                root = unpack(archive, scratch / "unpacked").relative_to(scratch)
            self.add_file(f"{self.ours}/source", archive, source.location)
            opener = "tarfile" if tarfile.is_tarfile(archive) else "zipfile"
            self.lines.append(f'python3 -m {opener} -e "$OURS/source" "$OURS/unpacked"')
            self.lines.append(f'mv -T "$OURS"/{quote(str(root))} {folder}')

    def fill_asset(self, asset: Asset) -> None:
        name = f"{self.layout.assets}/{asset_name(asset)}"
        base = f"{name}/snapshots/{asset.revision}" if asset.kind == "hub" else name.rpartition("/")[0]
        local = asset_files(self.settings, asset, {}) if self.files_folder or asset.kind == "path" else {}
        for file in asset.files:
            url = {"hub": hub_file_url(asset, file.path), "url": asset.location, "path": ""}[asset.kind]
            if local:
                self.add_file(f"{base}/{file.path}", local[file], url)
            else:
                token = ' "${HF_TOKEN:-}"' if asset.kind == "hub" and "HF_TOKEN" in self.granted else ""
                self.lines.append(join(["fetch", f"{base}/{file.path}", file.sha256, url]) + token)
        if asset.kind == "hub":
            self.lines.append(f"printf %s {asset.revision} | write {quote(f'{name}/refs/{asset.ref}')}")


def _exports(variables: Mapping[str, str]) -> str:
    return "".join(f"export {name}={quote(value)}\n" for name, value in variables.items())


def install_steps(record: Record, lock: Lock, settings: Toolmaker, files_folder: Path | None) -> str:
    """The part of install.sh that follows its shell functions. `lock` is the tool's lock as stored on this machine."""
    if not lock.platform.startswith("linux"):
        raise SpecError(
            f"The tool is locked for {lock.platform}, and an image runs Linux. "
            f"Run `jupyter-toolmaker relock {record.name} --sandbox docker` first."
        )
    layout, tree = Layout(), source_tree(settings, lock, lambda _: None)
    script = InstallScript(settings, lambda _: None, record.options.env, layout, _OURS, lock, tree, files_folder)
    variables = layout_variables(layout)
    building = _exports(variables | script.tool_variables()) + activation(lock, layout, network=True)
    script.lines += [
        f"OURS={_OURS}",
        join(["mkdir", "-p", layout.home, layout.assets, layout.workspace, layout.input, layout.output]),
    ]
    script.put(
        {"activate": f"{building}OURS={_OURS}\ncd {quote(script.folder)}".encode(), "uv.toml": b"", "begun": b""}
    )
    script.fill_prefixes()
    script.fill_workspace()
    for asset in lock.assets:
        script.fill_asset(asset)
    script.prepare()
    install_all(script, lock)
    tidy(script)
    files = program_files(record, layout) | {"variables": _exports(variables).encode()}
    files |= {"code.py": record.code.encode()} if files_folder else {}
    script.lines += [_file(f"{TOOL}/{name}", content) for name, content in files.items()]
    kept = [TOOL, layout.prefix, layout.home, layout.assets, f"{layout.workspace}/{lock.workspace}"]
    script.lines += [
        f"chmod +x {TOOL}/run",
        f"chmod 1777 {layout.output}",
        f"chmod -R a+rX {join(kept)}",
        'rm -rf "$OURS"',
    ]
    return "\n".join(script.lines)
