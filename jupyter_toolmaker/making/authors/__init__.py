"""Internal. Running the authors' own tests, doctests and notebooks in a tool's environment, and comparing the results."""
