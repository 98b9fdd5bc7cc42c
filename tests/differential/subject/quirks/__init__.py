"""Modules that do something on import, as research code does."""
