import msgspec
import pytest
from support.model import act, fault

from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import ContextError, ModelError
from jupyter_toolmaker.models.client import connect
from jupyter_toolmaker.models.interface import Reply

HELLO = [{"role": "user", "content": "hello"}]


def ask(seconds=60):
    return connect(current_settings()).complete(HELLO, [], seconds)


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
        (fault(400, "The decoder prompt (length 9) is longer than the maximum model length"), ContextError, "fit"),
        (fault(400, "The input token count (9) exceeds the maximum number of tokens allowed"), ContextError, "fit"),
        (fault(429, "Request too large for gpt-4o on tokens per min (TPM)"), ContextError, "fit"),
        (fault(402), ModelError, "no credit left"),
        ((429, {}, {"error": {"message": "", "code": "insufficient_quota"}}), ModelError, "no credit left"),
        (fault(403, "Country not supported"), ModelError, "Country not supported"),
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


def completion(message, **more):
    return 200, {}, {"choices": [{"message": message}], **more}


def test_a_reply_that_breaks_off_is_asked_for_again(model):
    model.replies = [(200, {"Content-Length": 900}, b'{"choices": [{"mes'), (200, {}, b'{"choices": [{"mes'), "whole"]
    assert ask().text == "whole"


def test_a_limit_on_the_rate_is_waited_out_however_it_is_worded(model):
    model.replies = [fault(429, "Too many tokens, please wait", retry_after_ms="1", retry_after="50"), "now"]
    assert ask(seconds=10).text == "now"


def test_an_error_under_a_200_is_told(model):
    model.replies = [(200, {}, {"error": {"message": "the provider is overloaded"}})]
    with pytest.raises(ModelError, match="provider is overloaded"):
        ask(seconds=0.1)


def test_a_router_s_404_for_tools_leads_to_actions_in_text(model):
    weighed = '<think>{"name": "list", "arguments": {"path": "no"}}</think>'
    model.replies = [
        fault(404, "No endpoints found that support tool use."),
        weighed + '{"arguments": {}, "name": "list"}',
    ]
    reply = connect(current_settings()).complete(HELLO, [{"function": {"name": "list"}}], 60)
    assert [(call.name, call.arguments) for call in reply.calls] == [("list", "{}")]
    assert "tools" not in model.requests[1]


def test_what_a_thinking_model_needs_back_survives_the_journal(model):
    call = act("list")["tool_calls"][0] | {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    parts = [{"type": "thinking", "thinking": []}, {"type": "text", "text": "Let me see."}]
    model.replies = [completion({"content": parts, "reasoning_content": "Hm.", "tool_calls": [call]})]
    replayed = msgspec.json.decode(msgspec.json.encode(ask()), type=Reply)
    assert replayed.as_message() == {
        "role": "assistant", "content": "Let me see.", "reasoning_content": "Hm.", "tool_calls": [call]
    }  # fmt: skip


def test_the_price_is_the_server_s_own_or_that_of_the_model_behind_a_deployment(model, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_MODEL", "our-deployment")
    usage = {"prompt_tokens": 1000, "completion_tokens": 10, "total_tokens": 1500}
    model.replies = [completion({}, usage=usage | {"cost": 0.25}), completion({}, usage=usage, model="gpt-4o")]
    assert ask().cost == 0.25
    reply = ask()
    assert reply.tokens == 1500 and 0 < reply.cost < 0.1


def test_a_prompt_that_ollama_cut_in_silence_is_noticed(model):
    model.replies = [completion({"content": "?"}, usage={"prompt_tokens": 4096}, system_fingerprint="fp_ollama")]
    with pytest.raises(ContextError, match="OLLAMA_CONTEXT_LENGTH"):
        connect(current_settings()).complete([{"role": "user", "content": "word " * 10_000}], [], 60)


def test_the_address_may_be_the_whole_endpoint_but_must_be_an_address(model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1/chat/completions")
    model.replies = ["hello"]
    assert ask().text == "hello" and model.visits[-1] == "/v1/chat/completions"
    monkeypatch.setenv("OPENAI_BASE_URL", f"127.0.0.1:{model.port}")
    with pytest.raises(ModelError, match="is no address"):
        ask()
