"""Internal. Running Python 3 code, the worker's and the tool's own, on Python 2.7, 3.4 and 3.5.

The repository's code is never translated. It shares a process with the tool's function, as on any other Python.
"""
