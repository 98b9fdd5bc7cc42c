"""Released programs may import this from here."""

from ..settings import child_variables

__all__ = ["child_variables"]
