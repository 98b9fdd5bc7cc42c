"""Internal. A make from end to end: reuse what exists, or else fetch, install, write, check and store."""
