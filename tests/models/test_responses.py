"""OpenAI's Responses API: when it is chosen, and that reasoning comes back with nothing stored."""

import json

import pytest
from support.model import accept, act, submit
from support.model_wire import USE_RESPONSES, ReasoningModel, Talk, error, response, sse
from support.repositories import RIGHT, STUB

from jupyter_toolmaker import make
from jupyter_toolmaker.core.journal import read_journal
from jupyter_toolmaker.core.render.trajectory import Trajectory
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import BudgetError, ContextError, ModelError
from jupyter_toolmaker.making.history import without_user_data
from jupyter_toolmaker.models.services import base_of, service_at
from jupyter_toolmaker.sharing.bundles.contents import contents

THOUGHT = {"type": "reasoning", "id": "rs_a", "summary": [], "encrypted_content": "A"}
CALL = {"type": "function_call", "id": "fc_a", "call_id": "call_a", "name": "list", "arguments": "{}"}


def said(text, **more):
    return {
        "type": "message",
        "id": "msg_a",
        "role": "assistant",
        "content": [{"type": "output_text", "text": text}],
    } | more


@pytest.fixture
def reasoner(monkeypatch):
    with ReasoningModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/v1")
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        monkeypatch.setenv("TOOLMAKER_MODEL", "gpt-5.5")
        yield server


def test_a_refusal_of_chat_completions_leads_to_responses_and_no_weaker_mode(reasoner, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_REASONING_EFFORT", "High")
    reasoner.replies = [act("list", path="a"), act("list", path="b")]
    talk = Talk()
    first, _ = talk.ask(), talk.ask()
    assert reasoner.visits == ["/v1/models", "/v1/chat/completions", "/v1/responses", "/v1/responses"]
    assert (first.calls[0].arguments, first.tokens, talk.notes) == ('{"path": "a"}', 1100, [])
    one, two = reasoner.requests
    assert one["reasoning"] == {"effort": "high", "summary": "auto"}
    assert one["include"] == ["reasoning.encrypted_content"]
    assert two["input"][2] == reasoner.given["call_1"]
    assert two | {"input": two["input"][:2]} == one, "a request only adds to the one before, so that it is cached"
    assert talk.shown.startswith('[thinking]\nThought number 1.\n[list]\n{"path": "a"}\n')


@pytest.mark.parametrize(
    ("given", "base", "responses"),
    [
        ("https://api.openai.com/v1/", "https://api.openai.com/v1", True),
        ("https://EU.api.openai.com/v1/responses", "https://EU.api.openai.com/v1", True),
        ("https://lab.openai.azure.com/", "https://lab.openai.azure.com/openai/v1", True),
        (
            "https://lab.cognitiveservices.azure.com/openai/deployments/d/chat/completions?api-version=2025-01-01",
            "https://lab.cognitiveservices.azure.com/openai/v1",
            True,
        ),
        ("https://api.openai.com.example/v1", "https://api.openai.com.example/v1", False),
        ("http://gateway.example/openai/v1", "http://gateway.example/openai/v1", False),
    ],
)
def test_the_address_says_which_api_comes_first(given, base, responses):
    assert (base_of(given), service_at(given).responses) == (base, responses)


def test_openai_s_own_address_is_asked_through_responses_at_once(reasoner, stand_for):
    stand_for("api.openai.com")
    reasoner.replies = [act("list")]
    Talk().ask(figures=[b"png"])
    assert reasoner.visits == ["/v1/models", "/v1/responses"]
    assert reasoner.requests[0]["input"][1]["content"] == [
        {"type": "input_text", "text": "hello"},
        {"type": "input_image", "image_url": "data:image/png;base64,cG5n", "detail": "auto"},
    ]


def test_the_setting_overrules_the_choice(reasoner, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_MODEL_API", "responses")
    reasoner.replies = [error(404, "Not Found")]
    with pytest.raises(ModelError, match="Not Found"):
        Talk().ask()
    assert reasoner.visits == ["/v1/models", "/v1/responses"]


def test_a_gateway_without_responses_gets_text_actions_and_the_user_is_told(model):
    model.replies = [error(400, USE_RESPONSES), (404, {}, b""), error(400, USE_RESPONSES), '{"name": "list"}']
    talk = Talk()
    assert talk.ask().calls[0].name == "list"
    assert [note.split(": ")[1] for note in talk.notes] == [
        "Chat Completions in place of the Responses API",
        "the AI model writes its actions as plain text",
    ]


@pytest.mark.parametrize(
    ("message", "param", "gone", "note"),
    [
        ("Your organization must be verified to generate reasoning summaries.", "reasoning.summary", "summary", ""),
        ("Encrypted content is not supported with this model.", "include", "include", ""),
        ("Your organization must be verified to stream this model.", "stream", "stream", "not shown as they are"),
        (
            "Unsupported parameter: it is not supported with this model.",
            "reasoning.effort",
            "effort",
            "effort that you set",
        ),
    ],
)
def test_a_field_that_the_model_refuses_is_left_out_alone(reasoner, monkeypatch, message, param, gone, note):
    monkeypatch.setenv("TOOLMAKER_REASONING_EFFORT", "low")
    reasoner.replies = [error(400, message, param=param), (200, {}, {"output": [CALL], "error": None})]
    talk = Talk()
    assert talk.ask().calls[0].id == "call_a"
    before, after = ({*request, *request["reasoning"]} for request in reasoner.requests)
    assert before - after == {gone}
    assert [note in one for one in talk.notes] == ([True] if note else [])


def test_items_go_back_in_order_or_not_at_all(reasoner):
    comment = said("Let me look.", phase="commentary")
    reasoner.replies = [
        response([THOUGHT, comment, CALL, THOUGHT]),
        response([THOUGHT | {"encrypted_content": None}, CALL | {"call_id": "call_b"}]),
        act("list"),
    ]
    talk = Talk()
    assert [talk.ask().text for _ in range(3)] == ["Let me look.", "", ""] and talk.notes == []
    items = reasoner.requests[-1]["input"]
    assert items[2:5] == [THOUGHT, comment, CALL]
    assert items[6] == {"type": "function_call", "call_id": "call_b", "name": "list", "arguments": "{}"}


def test_faults_inside_the_stream_are_read(reasoner, pauses):
    limit = {"code": "rate_limit_exceeded", "message": "Rate limit reached. Please try again in 1m11.5s."}
    reasoner.replies = [
        response([], "failed", error=limit),
        sse({"type": "response.output_item.done", "item": CALL}),
        response([THOUGHT, CALL], "incomplete", incomplete_details={"reason": "max_output_tokens"}),
        sse({"type": "error", "code": "context_length_exceeded", "message": "Your input is too large."}),
    ]
    talk = Talk()
    reply = talk.ask()
    assert (reply.cut, reply.calls, pauses) == (True, (), [71.5, 1.0])
    with pytest.raises(ContextError):
        talk.ask()


def test_cached_tokens_cost_less(reasoner):
    usages = (
        {"input_tokens": 9000, "output_tokens": 1, "input_tokens_details": {"cached_tokens": n}} for n in (0, 8960)
    )
    reasoner.replies = [response([said("a")], usage=usage) for usage in usages]
    talk = Talk()
    assert talk.ask().cost > 5 * talk.ask().cost > 0


def test_reasoning_that_another_account_cannot_read_is_dropped_and_new_reasoning_is_kept(reasoner):
    reasoner.replies = [act("list")] * 3
    talk = Talk()
    talk.ask()
    reasoner.account = "B"
    talk.ask(), talk.ask()
    assert reasoner.reasoning_in() == ["rs_3"] and "call_1" in json.dumps(reasoner.requests[-1])
    assert ["without its earlier reasoning" in note for note in talk.notes] == [True]


def test_a_make_carries_its_reasoning_across_a_resume_and_keeps_it_out_of_a_private_export(reasoner, repository, home):
    reasoner.replies = [act("list"), submit(RIGHT), accept()]
    heights, stub = [1, 3, 5], STUB.replace("[1, 3, 5]", "heights")
    with pytest.raises(BudgetError):
        make(repository, stub, max_cost=0.001)
    [journal] = home.glob("makes/*.jsonl")
    assert "Thought number 1." in "".join(step.log for step in Trajectory.of(read_journal(journal)).steps)
    assert b"[thinking]" not in without_user_data(journal)

    tool = make(repository, stub)
    assert tool(heights) == 2.0 and len(reasoner.requests) == 3
    assert (reasoner.reasoning_in(1), reasoner.reasoning_in(2)) == (["rs_1"], [])
    whole, shared = (repr(contents(tool.record, current_settings(), data).journal) for data in (True, False))
    assert "Thought" in whole and "Thought" not in shared and "encrypted_content" not in whole


def test_a_shortened_prompt_keeps_the_task_and_each_call_s_reasoning(reasoner, repository, capsys):
    reasoner.window, reasoner.padding = 40_000, 9000
    reasoner.replies = [*(act("shell", command=f"echo {n}") for n in range(5)), submit(RIGHT), accept()]
    assert make(repository, STUB)([1, 3, 5]) == 2.0
    last = reasoner.requests[-2]["input"]
    assert last[:2] == reasoner.requests[0]["input"]
    assert 0 < len(reasoner.reasoning_in(-2)) == sum(item.get("type") == "function_call" for item in last) < 5
    told = capsys.readouterr().err
    assert told.count("Weaker mode") == told.count("the prompt is shortened") == 1
