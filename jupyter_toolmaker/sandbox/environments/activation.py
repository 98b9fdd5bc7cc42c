"""The shell lines that put a process inside an environment."""

import json
import posixpath
import re
from shlex import quote

from ...core.lock import Lock
from ...core.network import certificates, network_variables
from ..context import RunContext
from ..protocol import Layout, Sandbox
from ..transfer import put
from .assets import asset_name

OURS = ".toolmaker"  # the folder in scratch for this package's own files


def repository(lock: Lock, layout: Layout) -> str:
    return posixpath.normpath(f"{layout.workspace}/{lock.workspace}/{lock.source.subdir if lock.source else ''}")


def activation(lock: Lock, layout: Layout, network: bool) -> str:
    root = repository(lock, layout)
    fixed = {
        "TOOLMAKER_REPO": root,
        "TOOLMAKER_PATHS": ":".join(posixpath.normpath(f"{root}/{path}") for path in lock.paths),
        "CONDA_PREFIX": layout.prefix,
        "MPLBACKEND": "Agg",
        "PYTHONUNBUFFERED": "1",
        "PYTHONNOUSERSITE": "1",
    }
    if urls := {asset.location: asset_name(asset) for asset in lock.assets if asset.kind == "url"}:
        fixed["TOOLMAKER_URLS"] = json.dumps(urls)
    if any(asset.kind == "hub" for asset in lock.assets):
        fixed |= dict.fromkeys(("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"), f"{layout.assets}/hub")
    if not network:
        fixed["HF_HUB_OFFLINE"] = "1"  # or the hub's client spends minutes retrying
    scripts = f"{quote(layout.prefix)}/etc/conda/activate.d/*.sh"
    # Only $NAME and ${NAME} are expanded in a recipe's values; all else stays text.
    expanded = [(name, re.sub(r'["`\\]|\$(?!\w|\{\w+\})', r"\\\g<0>", value)) for name, value in lock.variables]
    return "\n".join([
        *(f"export {name}={quote(value)}" for name, value in fixed.items()),
        f'for script in {scripts}; do [ -f "$script" ] && . "$script"; done >/dev/null 2>&1 </dev/null',
        *(f'export {quote(name)}="{value}"' for name, value in expanded),
        "",
    ])  # fmt: skip


def connect(context: RunContext, sandbox: Sandbox) -> dict[str, str]:
    """Give a sandbox that has the network our certificates, and return the variables that it needs."""
    folder = f"{sandbox.layout.scratch}/{OURS}"
    put(sandbox, folder, {"certificates.pem": certificates()})
    return network_variables(f"{folder}/certificates.pem", dict(context.secrets))
