from support.sharing import made  # noqa: F401
