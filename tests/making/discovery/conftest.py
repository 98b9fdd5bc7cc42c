from support.search import search  # noqa: F401
