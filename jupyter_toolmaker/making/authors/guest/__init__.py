"""Files that run inside an environment, on its own Python, with the standard library alone."""
