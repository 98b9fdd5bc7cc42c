"""Checks on a candidate tool, gathered with no model."""
