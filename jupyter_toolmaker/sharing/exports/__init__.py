"""A stored tool in the forms that others can run: a bundle, a notebook, a Docker context, or ToolArena's two files."""
