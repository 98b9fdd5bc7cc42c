"""Weights and reference data: fetched once by the host, kept by hash, and mounted read-only."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from ...core.files import file_hash, leaves_its_folder, publish, staging
from ...core.lock import Asset, AssetFile
from ...core.settings import Toolmaker
from ...errors import DownloadError
from ..protocol import Mount
from .bundled_files import downloaded
from .hub_formats import is_weights, one_format

_HUB_ID = re.compile(r"hf:(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w.-]*))?(?::(.+))?")


def hub_url() -> str:
    return os.environ.get("HF_ENDPOINT", "https://huggingface.co").rstrip("/")


def _token(secrets: Mapping[str, str]) -> dict[str, str]:
    return {"Authorization": f"Bearer {secrets['HF_TOKEN']}"} if "HF_TOKEN" in secrets else {}


@contextmanager
def _hub_refusals(secrets: Mapping[str, str]) -> Iterator[None]:
    """Give the next step for each of the hub's refusals. With no token, it answers 401 for a model that it lacks."""
    from ...core.refusals import Refusal

    try:
        yield
    except Refusal as refusal:
        code, has_token = refusal.headers.get("x-error-code"), "HF_TOKEN" in secrets
        if refusal.limited:
            step = "" if has_token else " With your token the limit is higher: add --env HF_TOKEN."
            raise DownloadError(f"{refusal}{step}") from None
        if code in ("RevisionNotFound", "EntryNotFound"):
            step = "Check what follows the @." if code == "RevisionNotFound" else "Check the file's name."
        elif has_token and refusal.status == 401:
            step = "The hub does not accept the token in HF_TOKEN. Make a new one there."
        elif code == "GatedRepo":
            step = "The model is gated. Accept its terms on the hub"
            step += ", as the owner of HF_TOKEN." if has_token else ", and grant your token with --env HF_TOKEN."
        elif refusal.status in (401, 403, 404):
            step = "Check the model's name. If the model is gated or private, "
            step += "let HF_TOKEN read it." if has_token else "grant your token with --env HF_TOKEN."
        else:
            raise
        raise DownloadError(f"{refusal.answer} {step}") from None


def _described(name: str, path: Path, sha256: str = "") -> AssetFile:
    return AssetFile(name, sha256 or file_hash(path), path.stat().st_size)


def hub_file_url(asset: Asset, name: str) -> str:
    return f"{hub_url()}/{asset.location}/resolve/{asset.revision}/{quote(name)}"


def _hub_file(settings: Toolmaker, asset: Asset, name: str, sha256: str, secrets: Mapping[str, str]) -> Path:
    from ...core.downloads import download

    # A model's other files can well be empty, as `__init__.py` is, or hold HTML, as its card may.
    anything = not (is_weights(name) or name.endswith(".json"))
    with _hub_refusals(secrets):
        return download(
            settings.cache_path, hub_file_url(asset, name), sha256, headers=_token(secrets), anything=anything
        )


def _resolve_hub(settings: Toolmaker, text: str, secrets: Mapping[str, str]) -> Asset:
    from ...core.downloads import opened

    if not (found := _HUB_ID.fullmatch(text)):
        raise DownloadError(
            f"{text} is not a model's id. Write hf:OWNER/NAME, hf:OWNER/NAME@REVISION or hf:OWNER/NAME:FILE."
        )
    model, ref, only = found[1], found[2] or "main", found[3]
    with _hub_refusals(secrets), opened(f"{hub_url()}/api/models/{model}/revision/{ref}", _token(secrets)) as response:
        listing = response.json()
    asset = Asset("hub", model, (), listing["sha"], ref)
    names = only.split(",") if only else one_format([file["rfilename"] for file in listing["siblings"]])
    paths = {name: _hub_file(settings, asset, name, "", secrets) for name in names}
    files = tuple(_described(name, path, path.parent.name) for name, path in paths.items())
    return Asset("hub", model, files, asset.revision, ref)


def resolve_asset(settings: Toolmaker, text: str, secrets: Mapping[str, str]) -> Asset:
    """Fetch a URL, `hf:OWNER/NAME[@REVISION][:FILES]` or a path, and record its files and their hashes."""
    from ...core.downloads import download

    if text.startswith("hf:"):
        return _resolve_hub(settings, text, secrets)
    if re.match(r"https?://", text):
        path = download(settings.cache_path, text, allowed=settings.allowed)
        return Asset("url", text, (_described(path.name, path, path.parent.name),))
    root = Path(text).expanduser().resolve()
    if not root.exists():
        raise DownloadError(f"The asset {text} does not exist. Give a path, a URL, or hf:OWNER/NAME.")
    paths = sorted(path for path in root.rglob("*") if path.is_file()) if root.is_dir() else [root]
    return Asset("path", str(root), tuple(_described(str(path.relative_to(root.parent)), path) for path in paths))


def _place(settings: Toolmaker, asset: Asset, file: AssetFile, path: Path, secrets: Mapping[str, str]) -> None:
    from ...core.downloads import download

    if stored := downloaded(settings, file.sha256):
        path.hardlink_to(stored)
    elif asset.kind == "path":
        original = Path(asset.location).parent / file.path
        if not original.is_file() or file_hash(Path(shutil.copyfile(original, path))) != file.sha256:
            raise DownloadError(
                f"The asset {original} is gone or changed. Restore it, import a bundle that was exported with "
                "--offline, or make the tool with --rebuild."
            )
    elif asset.kind == "hub":
        path.hardlink_to(_hub_file(settings, asset, file.path, file.sha256, secrets))
    else:
        path.hardlink_to(download(settings.cache_path, asset.location, file.sha256, settings.allowed))


def _base(asset: Asset, folder: Path) -> Path:
    # A hub model is laid out as the hub's own client caches it, so that the code finds it offline.
    return folder / "snapshots" / asset.revision if asset.kind == "hub" else folder


def _stored(settings: Toolmaker, asset: Asset, secrets: Mapping[str, str]) -> Path:
    home = settings.cache_path / "assets" / asset.key
    if not home.is_dir():
        with staging(home.parent) as folder:
            base = _base(asset, folder)
            for name in (asset.ref, *(file.path for file in asset.files)):
                if leaves_its_folder(name):
                    raise DownloadError(
                        f"The asset {asset.location} names `{name}`, outside its folder. Do not use it."
                    )
            for file in asset.files:
                (base / file.path).parent.mkdir(parents=True, exist_ok=True)
                _place(settings, asset, file, base / file.path, secrets)
            if asset.kind == "hub":
                (folder / "refs").mkdir()
                (folder / "refs" / asset.ref).write_text(asset.revision)
            publish(folder, home)
    return home


def asset_files(settings: Toolmaker, asset: Asset, secrets: Mapping[str, str]) -> dict[AssetFile, Path]:
    base = _base(asset, _stored(settings, asset, secrets))
    return {file: base / file.path for file in asset.files}


def asset_name(asset: Asset) -> str:
    """The asset's path under $TOOLMAKER_ASSETS."""
    if asset.kind == "hub":
        return f"hub/models--{asset.location.replace('/', '--')}"
    return Path(asset.location).name if asset.kind == "path" else f"{asset.key[:8]}/{asset.files[0].path}"


def asset_mount(settings: Toolmaker, asset: Asset, secrets: Mapping[str, str]) -> Mount:
    folder, name = _stored(settings, asset, secrets), asset_name(asset)
    return Mount(folder if asset.kind == "hub" else folder / Path(name).name, "assets", name)
