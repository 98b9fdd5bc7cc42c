from ..settings import child_variables  # noqa: F401 (released here)
