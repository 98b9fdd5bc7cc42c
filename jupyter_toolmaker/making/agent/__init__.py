"""The model's part of a make: mending an install, and writing, running and correcting the function."""
