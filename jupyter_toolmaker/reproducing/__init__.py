"""Running what was exported. Notebooks that are years old call `rebuild`, so its arguments are a stored format."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .reproduction import rebuild

__all__ = ["rebuild"]


def __getattr__(name: str) -> Any:
    if name != "rebuild":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .reproduction import rebuild  # it needs pandas and IPython, which `import` does not

    return rebuild
