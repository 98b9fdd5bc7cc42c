"""Replies that come in pieces, and what the user sees of them."""

import time

import pytest
from support.model_wire import Talk, chunk, error, piece, sse, streamed

from jupyter_toolmaker.errors import ModelError
from jupyter_toolmaker.models.completions import whole_completion
from jupyter_toolmaker.models.faults import Fault
from jupyter_toolmaker.models.progress import Progress
from jupyter_toolmaker.models.streams import objects_in


def test_a_line_is_shown_before_the_next_piece_is_read():
    events = []

    def pieces():
        yield sse(chunk(content="First line\nand"))[2]
        assert [event.text for event in events] == ["[writing]\n", "First line\n"]
        yield sse(chunk("stop", content=" more"))[2]

    answer = whole_completion(objects_in(pieces(), time.monotonic() + 600), Progress(events.append))
    assert answer["choices"][0]["message"]["content"] == "First line\nand more"


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_a_stream_may_be_split_at_any_byte(ending):
    text = "5 µM\u2028data: next"
    body = b"\xef\xbb\xbf" + streamed(": alive", chunk(content=text))[2].replace(b"\n", ending)
    pieces = (body[n : n + 1] for n in range(len(body)))
    answer = whole_completion(objects_in(pieces, time.monotonic() + 600), Progress())
    assert (answer["choices"][0]["message"]["content"], answer["usage"]["prompt_tokens"]) == (text, 1000)


def test_a_stream_that_is_only_kept_alive_ends_with_the_budget():
    with pytest.raises(Fault, match="did not end in the time"):
        list(objects_in(iter(lambda: b": alive\n\n", None), time.monotonic()))


def test_code_is_shown_in_lines_and_prose_is_wrapped(model):
    parts = ['{"code": "def f():\\', 'n    return 1"}']
    model.replies = [streamed(chunk(reasoning="word " * 50), piece("submit", parts[0]), piece(None, parts[1]))]
    talk = Talk()
    talk.ask()
    assert talk.shown.endswith('[submit]\n{"code": "def f():\n    return 1"}\n')
    assert talk.shown.count("word") == 50 and max(map(len, talk.shown.splitlines())) <= 100


def test_a_stream_that_stops_without_an_end_is_no_reply(model, pauses):
    half = sse(piece("submit", '{"code": "def f(): return 1"}'))
    model.replies = [half, (200, {"Content-Length": 9000}, half[2]), streamed(chunk(content="whole"))]
    reply = Talk().ask()
    assert (reply.text, reply.calls) == ("whole", ())


def test_a_server_that_cannot_stream_with_tools_keeps_its_tools(model):
    model.replies = [error(400, "Tools are not supported with stream"), "plain"]
    assert Talk().ask().text == "plain" and set(model.requests[1]) == {"model", "messages", "tools"}


def test_a_wait_of_hours_is_told_and_not_spent(model, pauses):
    model.replies = [error(429, "Slow down", {"Retry-After": "7200"})]
    with pytest.raises(ModelError, match="Run again in 120 minutes"):
        Talk().ask(seconds=10**5)
    assert pauses == []
