"""Reading what a source assumes of its authors' machine: paths, a GPU, a display, and files that it does not hold."""
