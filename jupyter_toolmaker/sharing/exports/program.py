"""The files of the program that calls the tool in an exported image."""

import json
import re
from pathlib import Path

from ...core.python_versions import is_old
from ...core.record import Record
from ...core.render.card import headline
from ...core.spec.signature import conversions
from ...sandbox.environments.activation import activation
from ...sandbox.launch import for_old_python, python_files, translations
from ...sandbox.protocol import Layout

TOOL = "/opt/tool"  # the runner and the code


def program_files(record: Record, layout: Layout) -> dict[str, bytes]:
    """The program's files by name. They include the sandbox's own modules for loading code and encoding results."""
    spec, kinds = record.spec, conversions(record.spec)
    for parameter in spec.parameters:
        if found := re.search(r"\b(DataFrame|Series)\b", parameter.annotation):
            kinds[parameter.name] = found[1]
    variadic = next((p.name for p in spec.parameters if p.kind == "args"), "")
    ordered = [p for p in spec.parameters if p.kind in ("positional", "either")]
    tool = {
        "name": spec.name, "signature": headline(record), "doc": spec.doc, "kinds": kinds, "variadic": variadic,
        "parameters": [p.name for p in ordered], "loose": spec.form == "wrap",
        "positional": [p.name for p in ordered if variadic or p.kind == "positional"],
        "in_repository": record.lock.run_in_repository,
    }  # fmt: skip
    old, main = is_old(record.lock.python), (Path(__file__).parent / "guest/main.py").read_text()
    tool |= {"translations": translations([record.code])} if old else {}
    program = "python" if spec.kind == "module" else f"python {TOOL}/main.py"  # a module is for a script to import
    run = (
        f'#!/bin/bash\n. {TOOL}/variables\n{activation(record.lock, layout, record.options.network)}exec {program} "$@"'
    )
    return {
        "run": run.encode(),
        "main.py": (for_old_python(main) if old else main).encode(),
        "tool.json": json.dumps(tool, indent=1).encode(),
        **{name: text.encode() for name, text in python_files(old).items()},
    }
