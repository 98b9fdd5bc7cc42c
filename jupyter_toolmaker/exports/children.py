"""Settings for a kernel or command that we start, which reads neither this process's config nor its working folder."""

import os

from ..settings import Toolmaker


def child_variables(settings: Toolmaker) -> dict[str, str]:
    chosen = {
        trait.metadata.get("variable", f"TOOLMAKER_{name.upper()}"): str(getattr(settings, name))
        for name, trait in settings.traits(config=True).items()
        if getattr(settings, name) != trait.default()
    }
    folders = {
        "TOOLMAKER_HOME": str(settings.home_path),
        "TOOLMAKER_CACHE": str(settings.cache_path),
        "TOOLMAKER_SHARED": os.pathsep.join(map(str, settings.shared_paths)),
    }
    return {**os.environ, **chosen, **folders}
