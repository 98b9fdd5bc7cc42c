"""Files that run inside an environment, on its own Python (3.6 and up), with the standard library alone."""
