"""Bundles: a tool as a single file, for moving it between toolboxes."""
