"""The kinds of sandbox: bubblewrap, Docker, Landlock, and none."""
