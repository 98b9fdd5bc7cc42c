"""Finding what a tool could be made from, and what tools a source could give."""
