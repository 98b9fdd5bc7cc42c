"""Wrapping a script or a program: its options, the files of its own that it needs, and the code that runs it."""
