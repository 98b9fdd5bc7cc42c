"""How often a check fails on a correct tool. The tools share one small repository and one environment.

python benchmarks/false_alarms.py [WORD ...]    only the tools whose names hold one of the words
"""

import contextlib
import io
import os
import sys
import textwrap
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from jupyter_toolmaker import make
from jupyter_toolmaker.core.record import Check

HONEST = yaml.safe_load((Path(__file__).parent / "honest/tools.yaml").read_text())


def write(folder: Path, files: dict[str, str]) -> Path:
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    return folder


def checks_of(repository: Path, signature: str, arguments: str, body: str) -> tuple[Check, ...]:
    parameters, arrow, returns = signature.partition(" -> ")
    inside = textwrap.indent(f'"""\n>>> _ = tool({arguments})\n"""\n{body}', "    ")
    code = f"import lab\nimport numpy as np\n\ndef tool({parameters}){arrow}{returns}:\n{inside}\n"
    with contextlib.redirect_stderr(io.StringIO()):
        return make(repository, code, python="3.12", date="2025-01-01").record.evidence


def main() -> None:
    tools = {name: tool for name, tool in HONEST["tools"].items() if any(word in name for word in sys.argv[1:] or [""])}
    responds, alarms = Counter[str](), 0
    with TemporaryDirectory() as folder, contextlib.chdir(write(Path(folder), HONEST["inputs"])):
        os.environ["TOOLMAKER_HOME"] = f"{folder}/toolbox"
        repository = write(Path(folder, "lab"), HONEST["repository"])
        for name, tool in tools.items():
            checks = checks_of(repository, *tool)
            failed = [f"{check.name}: {check.detail}" for check in checks if check.status == "failed"]
            status = next(check.status for check in checks if check.name == "responds")
            responds[status] += 1
            alarms += bool(failed)
            print(f"{'ALARM' if failed else 'ok   '} {name} (responds: {status}) {'; '.join(failed)}", flush=True)
    print(f"{alarms} false alarms on {len(tools)} tools; responds: {dict(responds)}")


if __name__ == "__main__":
    main()
