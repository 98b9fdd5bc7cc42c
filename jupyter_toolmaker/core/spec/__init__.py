"""Reading what the user asked for: a cell's body or a task file."""
