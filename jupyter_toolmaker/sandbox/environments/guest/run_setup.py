"""Runs a project's setup.py with setuptools, on an old Python: `run_setup.py FILE COMMAND...`.

What `setup_requires` names is written to FILE and not fetched, since only the lock may say what is installed.
"""

import os
import sys
from typing import Any


def main() -> None:
    notes = sys.argv.pop(1)

    def note(_: Any, requirements: Any) -> Any:
        lines = requirements.splitlines() if hasattr(requirements, "splitlines") else requirements
        with open(notes, "a") as file:
            file.writelines(line + "\n" for line in lines)
        return []

    __import__("setuptools").Distribution.fetch_build_eggs = note
    sys.path[0], sys.argv[0] = os.getcwd(), "setup.py"
    with open("setup.py", "rb") as file:
        code = compile(file.read().replace(b"\r\n", b"\n"), "setup.py", "exec")
    eval(code, {"__name__": "__main__", "__file__": "setup.py"})


main()
