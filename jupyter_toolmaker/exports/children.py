"""Settings for a kernel or command that we start, which reads neither this process's config nor its working folder."""

import os

from ..settings import Toolmaker, variable_of


def child_variables(settings: Toolmaker) -> dict[str, str]:
    chosen = {
        name: str(getattr(settings, name))
        for name, trait in settings.traits(config=True).items()
        if getattr(settings, name) != trait.default()
    }
    return {**os.environ, **{variable_of(name): text for name, text in (chosen | settings.absolute_folders).items()}}
