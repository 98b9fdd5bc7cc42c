"""Where the files are that a tool's examples name, so that its call also runs in another folder."""

import os

from ..core.record import Record
from ..core.render.examples import may_name_files
from ..core.settings import Toolmaker


def example_files(record: Record, settings: Toolmaker) -> dict[str, str]:
    """Each relative path with its file's full path, or with "" if that is not on this computer."""
    if not may_name_files(record):
        return {}
    from ..sharing.bundles.contents import own_cases  # slow to import

    try:
        return own_cases(record, settings).full_paths()
    except Exception:  # the codec can meet anything here, and the tool works without its examples
        return {}


def files_elsewhere(record: Record, settings: Toolmaker) -> dict[str, str]:
    """Those of them that the working folder lacks."""
    files = example_files(record, settings).items()
    return {text: full for text, full in files if not os.path.exists(text) and os.path.abspath(text) != full}
