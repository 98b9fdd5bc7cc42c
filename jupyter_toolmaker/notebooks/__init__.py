"""A make's events as a story: for a terminal, for a cell's output, and as cells."""
