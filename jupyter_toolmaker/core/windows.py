"""What a user on Windows is told."""

import ntpath
import sys
from typing import NoReturn

from ..errors import SandboxError

_MESSAGE = (
    "jupyter-toolmaker does not run on Windows itself, but in its Linux, WSL 2. Run `wsl --install` in PowerShell as "
    "an administrator, restart, and open Ubuntu. Install jupyter-toolmaker and start `jupyter lab` there; your usual "
    "browser opens it. docs/platforms.md has each step."
)


def refuse() -> NoReturn:
    # The command imports the package before any code of its own could catch an error.
    program = ntpath.basename(sys.argv[0]).lower() if sys.argv else ""
    if program.startswith("jupyter-toolmaker") or (program == "-m" and "jupyter_toolmaker" in sys.orig_argv):
        raise SystemExit(f"error: {_MESSAGE}")
    raise SandboxError(_MESSAGE)
