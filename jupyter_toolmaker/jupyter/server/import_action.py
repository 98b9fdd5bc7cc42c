"""The panel's Import."""

from pathlib import Path

import msgspec

from ...core.events import ignore
from ...core.files import leaves_its_folder
from ...core.options import parse_options
from ...core.settings import Toolmaker
from ...errors import ArgumentError
from ...making.evidence.comparing import TOLERANCE
from ...sharing.importing import import_bundle


class _Form(msgspec.Struct, forbid_unknown_fields=True):
    path: str  # under the server's root
    network: bool = False
    env: list[str] = []
    relock: bool = False


def import_file(body: bytes, root: Path, settings: Toolmaker) -> dict[str, str]:
    try:
        form = msgspec.json.decode(body, type=_Form)
    except msgspec.DecodeError as error:
        raise ArgumentError(f"The form is malformed ({error}). Send an object with a path.") from None
    if leaves_its_folder(form.path):
        raise ArgumentError(f"`{form.path}` is not a file of this server. Upload it in the file browser first.")
    granted = parse_options({"network": form.network, "env": form.env})
    record = import_bundle(root / form.path, settings, granted, form.relock, TOLERANCE, ignore)
    return {"name": record.name, "version": record.version}
