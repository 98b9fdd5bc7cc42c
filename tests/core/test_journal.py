import resource

import pytest

from jupyter_toolmaker.core.events import Failed, ModelCall
from jupyter_toolmaker.core.journal import Journal, read_journal


def test_a_reply_that_found_no_room_is_kept_once_there_is_some(tmp_path):
    journal, events = Journal(tmp_path / "run.jsonl", [], str), [ModelCall("write", {"text": "paid"}), Failed("Full.")]
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (40, limits[1]))
    try:
        with pytest.raises(OSError):
            journal.emit(events[0])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    journal.emit(events[1])
    assert [entry.event for entry in read_journal(tmp_path / "run.jsonl")] == events
