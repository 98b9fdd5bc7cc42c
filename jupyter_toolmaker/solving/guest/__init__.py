"""What runs inside the sandbox of a composition."""
