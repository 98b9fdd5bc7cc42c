"""Comparing versions of Python."""

OLD_PYTHONS = ("2.7", "3.4", "3.5")  # uv does not serve them, and they cannot run a tool's function as it is written


def series(python: str) -> str:
    """`3.9` for `3.9.23`."""
    return ".".join(python.split(".")[:2])


def is_old(python: str) -> bool:
    return series(python) in OLD_PYTHONS
