import pickle

import pytest

from jupyter_toolmaker.core.events import Entry, Failed, Finished, Started
from jupyter_toolmaker.display import live

STARTED = Started("", "add", "", "", 1)


@pytest.fixture
def outputs(monkeypatch):
    """The text of each output of a pretended kernel, as it was last drawn."""
    texts = []

    class Handle:
        def __init__(self, bundle, **_):
            self.number = len(texts)
            texts.append(bundle["text/plain"])

        def update(self, bundle, **_):
            texts[self.number] = bundle["text/plain"]

    monkeypatch.setattr(live, "in_kernel", lambda: True)
    monkeypatch.setattr("IPython.display.display", Handle)
    return texts


def shown(*events):
    show = live.ShowProgress()
    for number, event in enumerate(events, 1):
        show(Entry(number, number, event))
    return show


def test_each_run_has_an_output_of_its_own(outputs):
    shown(STARTED, Finished("add", "1"), STARTED, Failed("No."))
    assert ["Failed" in text for text in outputs] == [False, True]


def test_a_failure_to_store_the_tool_is_shown_in_the_output_of_its_make(outputs):
    shown(STARTED, Finished("add", "1"), Failed("The disk is full."))
    assert ["Failed" in text for text in outputs] == [True]


def test_progress_can_be_sent_to_another_process_during_a_run(outputs):
    show = shown(STARTED)
    assert isinstance(pickle.loads(pickle.dumps(show)), live.ShowProgress)
    show.close()
