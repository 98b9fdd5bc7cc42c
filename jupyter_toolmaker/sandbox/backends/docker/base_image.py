"""Finding or pulling the base image. A daemon keeps one platform under a name, so the others get tags of ours."""

from contextlib import suppress
from typing import Any

from docker import APIClient
from docker.errors import APIError, NotFound
from docker.utils import parse_repository_tag

from ....core.lock import digest
from ....errors import SandboxError

_KEPT = "toolmaker-pulled"
_DOCKER_NAMES = {"x86_64": "amd64", "aarch64": "arm64"}


def architecture(machine: str) -> str:
    """Docker's name for a processor. `docker info` gives the kernel's."""
    return _DOCKER_NAMES.get(machine, machine)


def _image(api: APIClient, name: str) -> Any:
    with suppress(NotFound):
        return api.inspect_image(name)
    return None


def _pull(api: APIClient, name: str, platform: str) -> str:
    try:
        # Once the pull has begun, its failure is only a line in a reply that says 200.
        steps = api.pull(name, platform=platform or None, stream=True, decode=True)
        reason = next((step["error"] for step in steps if "error" in step), None)
    except APIError as error:
        reason = error.explanation or error
    if reason:
        raise SandboxError(
            f"Docker cannot pull {name}{f' for {platform}' if platform else ''} ({reason}). "
            "Set TOOLMAKER_DOCKER_IMAGE to a Debian or Ubuntu image that the daemon has."
        )
    return str(api.inspect_image(name)["Id"])


def base_image(api: APIClient, name: str, platform: str, machine: str) -> str:
    """The id of the image `name` for `platform`, or else for the daemon's own `machine`."""
    wanted, series = architecture(platform.split("/")[1] if "/" in platform else platform or machine), digest(name)[:16]
    held = _image(api, name)
    found = held if held and held["Architecture"] == wanted else _image(api, f"{_KEPT}:{series}-{wanted}")
    if found := found or (not platform and held):
        return str(found["Id"])
    if not platform:
        return _pull(api, name, "")
    if held:
        api.tag(held["Id"], _KEPT, f"{series}-{held['Architecture']}")
    if held and "@" in name:  # or the pull ends in "cannot overwrite digest"
        api.remove_image(name)
    pulled = _pull(api, name, platform)
    api.tag(pulled, _KEPT, f"{series}-{wanted}")
    # The name must not go on meaning this platform, to the user or to the next make.
    if held and "@" not in name:
        api.tag(held["Id"], *parse_repository_tag(name))
    else:
        api.remove_image(name)
    return pulled
