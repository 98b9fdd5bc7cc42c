"""What is kept: the toolbox, the journals of makes, and a project's pins."""
