"""A stored tool as a bundle."""

import io

from ...core.record import Record
from ...core.settings import Toolmaker
from .archive import write_parts
from .contents import contents, source_parts


def pack(record: Record, settings: Toolmaker, with_data: bool = False) -> bytes:
    """The small bundle: the record, the trajectory, the examples, and the source if it lies only on this machine."""
    file = io.BytesIO()
    write_parts(contents(record, settings, with_data).parts() | source_parts(record.lock, settings), file)
    return file.getvalue()
