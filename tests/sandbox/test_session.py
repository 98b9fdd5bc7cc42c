"""The message loop of docs/protocol.md, with the Python worker and with a guest in Perl."""

from contextlib import closing
from pathlib import Path
from shlex import quote

import pytest
from support.repositories import RUN

from jupyter_toolmaker import ToolError, make
from jupyter_toolmaker.calling.call_run import CallRun
from jupyter_toolmaker.calling.calls import Function, prepare
from jupyter_toolmaker.calling.runner import context_for
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import ToolTimeout
from jupyter_toolmaker.sandbox.guest import channel
from jupyter_toolmaker.sandbox.launch import Guest
from jupyter_toolmaker.sandbox.messages import RunScript, offering
from jupyter_toolmaker.sandbox.session import Session

PERL = Path(__file__).with_name("guest.pl").read_text()


@pytest.fixture(scope="module")
def record(cache):
    return make(None, RUN, python="3.12", conda="perl").record


def session_with(record, perl=None):
    guest = perl and Guest(f"perl -e {quote(perl)}")
    return closing(Session(context_for(record, current_settings(), None), record.lock, guest=guest))


def script(code, tools=()):
    return RunScript(code, {name: {} for name in tools}, {}, {})


def test_a_guest_in_another_language_speaks_all_five_messages(record):
    offered = {"times_ten": lambda count: 10 * count}
    with session_with(record, PERL) as session:
        first, second = (session.call(script("times_ten"), callbacks=offering(offered)) for _ in range(2))
        assert (first.answer, second.answer, second.log) == (10, 20, "asking for times_ten\n")
        refused = session.call(script("open"), callbacks=offering(offered))
        assert refused.error.message == "This call offers no function `open`."
        assert "no function `times_ten`" in session.call(script("times_ten")).error.message
        session.release()
        assert session.call(script("times_ten"), callbacks=offering(offered)).answer == 10


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("protocol => 1", "protocol => 2", "not in version 1 of the protocol"),
        ("send_message('result', answer", "send_message('call', answer", "not a result, an error or a callback"),
        ("answer => $answer", "answered => $answer", "Expected `bool`"),
    ],
)
def test_a_reply_that_breaks_the_protocol_is_refused(record, old, new, message):
    with session_with(record, PERL.replace(old, new)) as session, pytest.raises(ToolError, match=message):
        session.call(script("same"), callbacks=offering({"same": lambda value: value}))


def test_the_worker_refuses_another_version(record, monkeypatch):
    def newer(*parts, message=channel.message):
        return [piece.replace(b'"protocol": 1', b'"protocol": 2') for piece in message(*parts)]

    monkeypatch.setattr(channel, "message", newer)
    with session_with(record) as session:
        assert "version 1 of the protocol" in session.call(script("answer = 1")).error.message


def test_threads_of_a_script_each_get_their_own_callbacks_answer(record):
    code = "from concurrent.futures import ThreadPoolExecutor as T\nanswer = list(T(4).map(square, range(40)))"
    offered = {"tool": lambda call: {"result": call["args"][0] ** 2, "files": {}, "notes": []}}
    with session_with(record) as session:
        assert session.call(script(code, ["square"]), callbacks=offering(offered)).answer == [n**2 for n in range(40)]


def test_one_time_limit_covers_a_call_and_all_its_callbacks(record):
    offered = {"tool": lambda _: {"result": None, "files": {}, "notes": []}}
    with session_with(record) as session, pytest.raises(ToolTimeout):
        session.call(script("while True: again()", ["again"]), seconds=0.5, callbacks=offering(offered))


def test_a_release_drops_the_workers_state_and_keeps_its_sandbox(record):
    def count(session):
        call = prepare(record.spec, ["globals().update(n=globals().get('n', 0) + 1) or n"], {})
        outcome = CallRun(session, Function.of(record), call, None, Path.cwd(), keep_state=True).outcome()
        assert not outcome.notes
        return outcome.result

    with session_with(record) as session:
        assert [count(session), count(session)] == [1, 2]
        sandbox = session.sandbox
        session.release()
        assert count(session) == 1 and session.sandbox is sandbox
