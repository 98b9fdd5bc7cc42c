"""Finding out whether this process is an IPython shell or a kernel."""

import sys
from typing import Any


def current_shell() -> Any:
    """IPython's shell, without importing IPython where it is not already running."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def in_kernel() -> bool:
    return hasattr(current_shell(), "kernel")
