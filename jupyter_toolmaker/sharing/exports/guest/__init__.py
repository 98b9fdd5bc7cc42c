"""Files that an exported image runs, on the tool's own Python, with the standard library alone."""
