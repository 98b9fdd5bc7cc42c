"""Landlock and seccomp, for Linux with neither Docker nor user namespaces.

`backend` and `filter` run in the host's process. The other modules run in the launcher, which starts before each
command: they import as little as they can, and nothing from outside this folder.
"""

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from ....core.settings import Toolmaker
    from ...protocol import Backend


def create(settings: "Toolmaker") -> "Backend":
    from .backend import Landlock  # only here, since the launcher imports this package too

    return Landlock(settings)
