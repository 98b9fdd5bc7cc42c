"""Containers, through the docker SDK."""

from .backend import Docker as create

__all__ = ["create"]
