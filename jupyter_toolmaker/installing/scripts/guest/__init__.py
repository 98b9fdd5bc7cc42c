"""Code that runs in the sandbox. `hooks.py`, `parsers.py` and `figures.py` must be Python 2 too, but for annotations."""
