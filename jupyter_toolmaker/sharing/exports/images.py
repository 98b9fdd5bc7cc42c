"""The exports that run without this package: a Docker context with an Apptainer definition, and ToolArena's files."""

import json
import re
from pathlib import Path

import jinja2

from ...core.lock import Lock
from ...core.record import Parameter, Record
from ...core.settings import Toolmaker
from ...errors import SpecError
from ...sandbox.context import OpenContext
from ...sandbox.environments.steps import apt_command
from ..bundles.offline import check_offline_build, packages_built_online, with_wheels
from .install_script import install_steps
from .literals import check_names, text_literal
from .program import TOOL

MARK = "Written by jupyter-toolmaker export"
DOCKER_FILES = ["Dockerfile", "Apptainer.def", "install.sh", "files"]
TOOLARENA_FILES = ["install.sh", "implementation.py"]
_JSON_TYPES = ("str", "int", "float", "bool", "list", "dict")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    keep_trailing_newline=True,
)
_TEMPLATES.filters["json"] = json.dumps


def _write(folder: Path, record: Record, names: list[str], **values: object) -> None:
    for name in names:
        template = _TEMPLATES.get_template(f"{name}.jinja")
        text = template.render(mark=MARK, name=record.name, version=record.version, tool=TOOL, **values)
        (folder / name).write_text(text, encoding="utf-8")
    (folder / "install.sh").chmod(0o755)


def write_docker(
    record: Record, lock: Lock, settings: Toolmaker, folder: Path, open_context: OpenContext, offline: bool
) -> None:
    if offline or packages_built_online(settings, lock):
        with open_context() as context:
            lock = with_wheels(context, lock)
            if offline:
                check_offline_build(context, lock)
    (folder / "files").mkdir()
    options, base = record.options, settings.docker_image
    flags = ["" if options.network else " --network none", " --gpus all" if lock.gpu else ""]
    _write(
        folder, record, DOCKER_FILES[:3],
        steps=install_steps(record, lock, settings, folder / "files"),
        secrets=[name.strip() for name in options.env] if lock.steps else (),  # as build secrets, which no layer keeps
        flags="".join([*flags, *(f" -e {name.strip()}" for name in options.env)]),
        apptainer_flags=("" if options.network else " --net --network none") + (" --nv" if lock.gpu else ""),
        tag=re.sub(r"[^a-z0-9]+", "-", record.name.lower()).strip("-") or "tool",
        apt=apt_command(lock) if lock.apt else "",
        platform=re.sub(r"[^\w-]", "", lock.platform),
        base=base,
        base_by_digest=re.sub(r":[\w.-]+@", "@", base),  # Apptainer refuses a tag and a digest together
    )  # fmt: skip


def _declared(parameter: Parameter) -> str:
    annotation = f": {parameter.annotation}" if parameter.annotation in _JSON_TYPES else ""
    # Defaults are written as `...`, since the real ones can be evaluated only in the tool's environment.
    if parameter.default is not None or parameter.kind == "args":
        return parameter.name + annotation + (" = ..." if annotation else "=...")
    return parameter.name + annotation


def write_toolarena(record: Record, lock: Lock, settings: Toolmaker, folder: Path) -> None:
    check_names(record)
    spec = record.spec
    named = [parameter for parameter in spec.parameters if parameter.kind != "kwargs"]
    rest = [f"**{parameter.name}" for parameter in spec.parameters if parameter.kind == "kwargs"]
    declared = sorted(map(_declared, named), key=lambda text: text.endswith("..."))
    _write(
        folder, record, TOOLARENA_FILES,
        steps=install_steps(record, lock, settings, None),
        secrets=(),
        code=text_literal(record.code),
        function=spec.name,
        parameters=", ".join([*declared, *rest]),
        arguments="{" + ", ".join([*(f'"{parameter.name}": {parameter.name}' for parameter in named), *rest]) + "}",
        returns=f" -> {spec.returns}" if spec.returns in _JSON_TYPES else "",
        doc=text_literal(spec.doc),
    )  # fmt: skip


def _marked(path: Path) -> bool:
    return path.is_file() and MARK.encode() in path.read_bytes()[:500]


def refuse_to_replace(folder: Path, names: list[str]) -> None:
    """Raise an error if the export would overwrite anything but an earlier export. Other files may stay beside it."""
    earlier = _marked(folder / "Dockerfile")
    for path in (folder / name for name in names):
        if path.exists() and not (earlier if path.is_dir() else _marked(path)):
            raise SpecError(f"{path} is there already, and no export wrote it. Move it, or give another folder.")
