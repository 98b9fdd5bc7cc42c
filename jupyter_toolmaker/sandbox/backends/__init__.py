"""The kinds of sandbox. Each module or package here is one, and has a `create(settings)` that gives its `Backend`."""
