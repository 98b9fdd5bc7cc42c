import pytest
from support.model import act, fault

from jupyter_toolmaker.agent.counsel import connect
from jupyter_toolmaker.errors import ContextError, ModelError
from jupyter_toolmaker.settings import current_settings


def ask(seconds=60):
    return connect(current_settings()).complete([{"role": "user", "content": "hello"}], [], seconds)


def test_passing_faults_are_retried_and_the_reply_is_priced(model):
    model.replies = [
        fault(429, retry_after="0"),
        fault(503, retry_after="0"),
        (200, {}, {"choices": []}),
        act("list", path="."),
    ]
    reply = ask()
    assert (reply.calls[0].name, reply.tokens, len(model.requests)) == ("list", 1100, 4)
    assert 0 < reply.cost < 0.1


def test_retries_are_bounded_by_count_and_by_the_time_left(model):
    model.replies = [fault(500, "on fire", retry_after="0")] * 6 + [fault(429, retry_after="50")]
    with pytest.raises(ModelError, match="on fire"):
        ask()
    with pytest.raises(ModelError, match="429"):
        ask(seconds=10)
    assert len(model.requests) == 7


@pytest.mark.parametrize(
    ("reply", "error", "message"),
    [
        (fault(404), ModelError, "has no model `gpt-4o`"),
        (fault(400, "maximum context length is 8192"), ContextError, "does not fit"),
    ],
)
def test_what_asking_again_cannot_mend_is_asked_once(model, reply, error, message):
    model.replies = [reply]
    with pytest.raises(error, match=message):
        ask()
    assert len(model.requests) == 1


def test_the_key_is_named_by_a_setting_and_checked_before_any_work(model, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_API_KEY_VARIABLE", "LAB_KEY")
    monkeypatch.setenv("LAB_KEY", "sk-wrong")
    with pytest.raises(ModelError, match="refused the key in LAB_KEY") as raised:
        connect(current_settings())
    assert "sk-wrong" not in str(raised.value)
