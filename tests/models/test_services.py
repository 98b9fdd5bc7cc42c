"""Each service's answers in their published form: errors, rate limits, what must be sent back, and cut replies."""

import json
import time

import pytest
from support.model import act
from support.model_wire import Talk, chunk, error, piece, response, sse, streamed

import jupyter_toolmaker.making.discovery.suggesting
import jupyter_toolmaker.solving.manager  # noqa: F401 - both define actions
from jupyter_toolmaker.errors import ContextError, ModelError
from jupyter_toolmaker.making.agent.actions import Action, Look, schema

LIST = piece("list", "{}", id="call_1", index=0)


def test_azure(model, monkeypatch, stand_for, pauses):
    stand_for("lab.openai.azure.com")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    monkeypatch.setenv("TOOLMAKER_MODEL", "our-deployment")
    call = {"type": "function_call", "call_id": "c", "name": "list", "arguments": "{}"}
    model.replies = [
        error(429, "Requests have exceeded the token rate limit. Please retry after 37 seconds.", code="429"),
        response([call]),
        response([call], "incomplete", incomplete_details={"reason": "max_output_tokens"}),
        error(400, "The response was filtered due to the prompt.", code="content_filter"),
        error(404, "The API deployment for this resource does not exist.", code="DeploymentNotFound"),
    ]
    talk = Talk()
    assert talk.ask().cost > 0 and pauses == [37] and talk.ask().cut
    with pytest.raises(ModelError, match="content filter"):
        talk.ask()
    with pytest.raises(ModelError, match="API deployment for this resource does not exist"):
        talk.ask()
    assert set(model.visits[1:]) == {"/openai/v1/responses"} and talk.notes == []


def test_azure_s_other_models_have_only_chat_completions(model, stand_for):
    stand_for("lab.services.ai.azure.com")
    first, last = {"choices": [], "prompt_filter_results": [{}]}, {"choices": [{"content_filter_results": {}}]}
    model.replies = [
        error(400, "The requested operation is unsupported."),
        streamed(first, LIST, last),
        streamed(chunk(content="The toxin"), finish="content_filter"),
    ]
    talk = Talk()
    assert talk.ask().calls[0].name == "list" and model.visits[-1] == "/openai/v1/chat/completions"
    assert ["Chat Completions in place of" in note for note in talk.notes] == [True]
    with pytest.raises(ModelError, match="content filter"):
        talk.ask()
    assert len(model.requests) == 3


def claude(status, kind, message, **headers):
    return status, headers, {"type": "error", "error": {"type": kind, "message": message}}


def test_anthropic_refuses_its_list_of_models_to_a_good_key(site, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", f"{site.url}/v1/")
    monkeypatch.setenv("TOOLMAKER_MODEL", "claude-sonnet-4-5")
    site.pages["/v1/models"] = claude(401, "authentication_error", "Invalid bearer token")
    site.pages["/v1/chat/completions"] = streamed(LIST)
    assert Talk().ask().calls[0].name == "list"
    site.pages["/v1/chat/completions"] = claude(401, "authentication_error", "Invalid Anthropic API Key")
    with pytest.raises(ModelError, match="refused the key in OPENAI_API_KEY"):
        Talk().ask()


def test_anthropic(model, monkeypatch, stand_for, pauses):
    stand_for("api.anthropic.com")
    monkeypatch.setenv("TOOLMAKER_REASONING_EFFORT", "high")
    overloaded = claude(529, "overloaded_error", "Overloaded")
    call = [piece("list", id="toolu_1", index=1), piece(None, '{"path"', index=1), piece(None, ': "a"}', index=1)]
    model.replies = [
        claude(429, "rate_limit_error", "This request would exceed the rate limit", **{"retry-after": "83"}),
        overloaded,
        sse(chunk(content="Half a"), overloaded[2]),
        streamed(chunk(content="I look."), 'event: ping\ndata: {"type": "ping"}', *call, finish="tool_calls"),
        streamed(*call[:2], finish="length"),
        # It is asked twice, since the longer reply that is now allowed may be what does not fit.
        *[claude(400, "invalid_request_error", "prompt is too long: 210000 tokens > 200000 maximum")] * 2,
        claude(400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API."),
    ]
    talk = Talk()
    reply = talk.ask()
    assert (reply.text, reply.calls[0].arguments, pauses) == ("I look.", '{"path": "a"}', [83, 1, 2])
    assert "Asking again in 83 s" in talk.shown and talk.ask().cut
    with pytest.raises(ContextError, match="200000 maximum"):
        talk.ask()
    with pytest.raises(ModelError, match="no credit left"):
        talk.ask()
    assert len(talk.notes) == 2 and "reasoning effort" in talk.notes[0] and "not cached" in talk.notes[1]


def google(status, message, *details):
    return status, {}, [{"error": {"code": status, "message": message, "details": details}}]


def quota(name):
    failure = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": name}]}
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "41s"}
    return google(429, "You exceeded your current quota, please check your plan and billing details.", failure, wait)


def test_gemini_s_errors_are_lists_and_its_wait_is_in_the_body(model, pauses):
    model.replies = [
        quota("GenerateRequestsPerMinutePerProjectPerModel-FreeTier"),
        "now",
        google(400, "User location is not supported for the API use."),
        google(400, "The input token count (9) exceeds the maximum number of tokens allowed (8)."),
        google(400, "API key not valid. Please pass a valid API key."),
        *[quota("GenerateRequestsPerDayPerProjectPerModel-FreeTier")] * 2,
    ]
    talk = Talk()
    assert (talk.ask().text, pauses) == ("now", [41])
    for kind, words in (
        (ModelError, "400 User location"),
        (ContextError, "does not fit"),
        (ModelError, "refused the key"),
        (ModelError, "day's quota"),
    ):
        with pytest.raises(kind, match=words):
            talk.ask()


@pytest.mark.parametrize("marks", [{}, {"index": 0}, {"id": ""}], ids=["no index", "one index", "no id"])
def test_gemini_s_calls_are_told_apart_and_go_back_signed(model, marks):
    signed = {"extra_content": {"google": {"thought_signature": "c2ln"}}}
    calls = [
        piece("list", json.dumps({"path": path}), **{"id": path} | marks | more)
        for path, more in (("a", signed), ("b", {}))
    ]
    model.replies = [streamed(*calls), streamed(finish="length")]
    talk = Talk()
    assert [json.loads(call.arguments)["path"] for call in talk.ask().calls] == ["a", "b"]
    assert talk.ask().cut
    first, second = model.requests[1]["messages"][2]["tool_calls"]
    assert first["extra_content"] == signed["extra_content"] and first["id"] != second["id"]
    assert set(model.requests[0]) == {"model", "messages", "tools", "stream", "stream_options"}, "it refuses others"


def test_gemini_takes_over_a_make_that_another_model_began(model):
    model.replies = [
        act("list"),
        google(400, "Function call is missing a thought_signature in functionCall parts."),
        "on",
    ]
    talk = Talk()
    talk.ask()
    assert talk.ask().text == "on" and "skip_thought_signature_validator" in json.dumps(model.requests[-1])


def test_every_schema_keeps_to_what_gemini_accepts():
    def check(node):
        assert node.keys() <= {
            "type", "description", "properties", "required", "items", "enum", "pattern",
            "minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength",
        }  # fmt: skip
        assert isinstance(node["type"], str) and all(node.get("enum", ()))
        if node["type"] == "object":
            assert node["properties"] and set(node["required"]) <= set(node["properties"])
        for inner in (*node.get("properties", {}).values(), *([node["items"]] if node["type"] == "array" else ())):
            check(inner)

    kinds = {*Action.__subclasses__(), *Look.__subclasses__()} - {Look}
    assert len(kinds) > 20
    for kind in kinds:
        check(schema(kind)["function"]["parameters"])


def test_openrouter(model, monkeypatch, stand_for, pauses):
    stand_for("openrouter.ai")
    monkeypatch.setenv("TOOLMAKER_MODEL", "anthropic/claude-sonnet-4.5")
    monkeypatch.setenv("TOOLMAKER_REASONING_EFFORT", "low")
    block = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    thinking = [chunk(reasoning=text, reasoning_details=[block | {"text": text}]) for text in ("Let me ", "see.")]
    reset = {"headers": {"X-RateLimit-Reset": str(int(time.time() + 200) * 1000)}}
    raw = json.dumps({"error": {"message": "prompt is too long: 9 tokens > 8 maximum"}})
    model.replies = [
        error(429, "Rate limit exceeded: free-models-per-min.", code=429, metadata=reset),
        sse(chunk(content="Ha"), chunk("error") | {"error": {"code": 502, "message": "Provider disconnected"}}),
        sse(
            ": OPENROUTER PROCESSING",
            *thinking,
            chunk(reasoning_details=[block | {"signature": "c2ln"}]),
            LIST,
            chunk("tool_calls") | {"usage": {"prompt_tokens": 9, "completion_tokens": 1, "cost": 0.25}},
            "data: [DONE]",
        ),
        streamed(piece("submit", '{"code": "def'), finish="length"),
        *[error(400, "Provider returned error", code=400, metadata={"raw": raw, "provider_name": "Anthropic"})] * 2,
        error(404, "No endpoints found matching your data policy.", code=404),
    ]
    talk = Talk()
    assert talk.ask().cost == 0.25 and 60 < pauses[0] <= 200 and talk.ask().cut
    request = model.requests[-1]
    assert request["messages"][2]["reasoning_details"] == [block | {"text": "Let me see.", "signature": "c2ln"}]
    assert (request["reasoning"], request["cache_control"]) == ({"effort": "low"}, {"type": "ephemeral"})
    with pytest.raises(ContextError):
        talk.ask()
    with pytest.raises(ModelError, match="your data policy"):
        talk.ask()


@pytest.fixture
def local(site, monkeypatch):
    """A server with no key, which gives `site.replies` in order."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{site.url}/v1")
    monkeypatch.setenv("TOOLMAKER_MODEL", "qwen3")
    site.replies, site.requests = [], []
    site.pages["/v1/chat/completions"] = lambda asked: (
        site.requests.append(json.loads(asked.body)) or site.replies.pop(0)
    )
    return site


def ollama(*chunks, **more):
    return streamed(*chunks, system_fingerprint="fp_ollama", **more)


def test_ollama(local, monkeypatch, pauses):
    monkeypatch.setenv("TOOLMAKER_REASONING_EFFORT", "high")
    local.pages["/api/ps"] = {"models": [{"name": "qwen3:latest", "context_length": 4096}]}
    local.replies = [
        error(503, "server busy, please try again.  maximum pending requests exceeded"),
        ollama(chunk(content="", reasoning="Hm."), LIST),
        error(400, '"qwen3" does not support thinking'),
        ollama(chunk(content="The"), finish="length"),
        error(404, 'model "qwen3" not found, try pulling it first'),
    ]
    talk = Talk()
    assert talk.ask().calls[0].name == "list" and talk.model.window == 4096 and talk.ask().cut
    assert local.requests[-1]["messages"][2]["reasoning"] == "Hm." and local.visits.count("/api/ps") == 1
    assert [request.get("reasoning_effort") for request in local.requests[-2:]] == ["high", None]
    assert ["does not support thinking" in note for note in talk.notes] == [True]
    with pytest.raises(ModelError, match="try pulling it first"):
        talk.ask()


@pytest.mark.parametrize(
    ("answer", "cut"),
    [
        (ollama(LIST, read=4096), True),
        (ollama(LIST, read=2051), True),  # half of the window, and what it always keeps
        (ollama(LIST, read=3000), True),  # whole messages were dropped
        (streamed(LIST, read=4096), True),  # behind a gateway
        (ollama(LIST, read=5700), False),
        (streamed(LIST, read=3000), False),
    ],
)
def test_a_prompt_of_5700_tokens_that_was_not_read_whole(local, answer, cut):
    local.replies, talk = [answer], Talk("the mean, of " * 1425)
    if cut:
        with pytest.raises(ContextError, match=r"read only .* OLLAMA_CONTEXT_LENGTH"):
            talk.ask()
    else:
        assert talk.ask().calls


def test_a_prompt_with_few_tokens_for_its_length_is_not_taken_for_a_cut_one(local):
    local.replies = [ollama(LIST, read=1900)]
    assert Talk(("concentration" + " " * 30) * 1000).ask().calls


def test_vllm(local, pauses):
    local.pages["/v1/models"] = {"data": [{"id": "qwen3", "owned_by": "vllm", "max_model_len": 8192}]}
    full = "This model's maximum context length is 8192 tokens. However, your request has 9000 input tokens."
    local.replies = [
        sse({"error": {"message": "EngineCore encountered an issue.", "code": 500}}, "data: [DONE]"),
        streamed(chunk(reasoning="Hm."), piece("list", id="t", index=0), piece(None, "{}", index=0)),
        streamed(piece("submit", '{"code": "def f(): return 1"}', index=0), finish="length"),
        error(400, "'max_tokens' is too large: 16000. This model's maximum context length is 8192 tokens."),
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        streamed(chunk(content='{"name": "list"}')),
        (400, {}, {"object": "error", "message": full, "code": 400}),
    ]
    talk = Talk()
    assert talk.model.window == 8192 and talk.ask().calls[0].id == "t"
    assert talk.ask().calls == (), "a call that was cut off may still be valid JSON"
    assert local.requests[-1]["messages"][2]["reasoning"] == "Hm."
    assert talk.ask().calls[0].name == "list"
    assert [request.get("max_tokens") for request in local.requests[2:5]] == [None, 16_000, None]
    assert ["plain text" in note and "--enable-auto-tool-choice" in note for note in talk.notes] == [True]
    with pytest.raises(ContextError):
        talk.ask()


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ({"error": "The model is loaded with context length of only 4096 tokens"}, ContextError, "only 4096"),
        ({"error": "No models loaded."}, ModelError, "400 No models loaded"),
        ({"detail": [{"loc": ["body", "model"], "msg": "Field required"}]}, ModelError, "Field required"),
        (b"<html><body><h1>Blocked by the campus proxy</h1></body></html>", ModelError, "400 Blocked by the campus"),
    ],
)
def test_an_error_s_words_reach_the_user_in_any_wrapping(local, body, kind, words):
    local.replies = [(400, {}, body)]
    with pytest.raises(kind, match=words):
        Talk().ask()
