"""A lock holds files for one platform."""

from ..errors import InstallError
from ..lock import Lock
from ..sandbox.protocol import Target


def require_platform(lock: Lock, target: Target, offer: str) -> None:
    if lock.platform != target.platform:
        raise InstallError(
            f"This tool is locked for {lock.platform}, and the sandbox here is {target.platform}. To resolve the same "
            f"versions for this platform and verify the results, {offer}. To run the very same files, use Docker "
            "with TOOLMAKER_DOCKER_PLATFORM."
        )
