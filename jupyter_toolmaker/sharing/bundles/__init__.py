"""A tool as one file, which moves it between toolboxes."""
