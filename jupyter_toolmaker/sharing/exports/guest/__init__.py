"""Files that an exported image runs, on the tool's own Python (3.6 and up), with the standard library alone."""
