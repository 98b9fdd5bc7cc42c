from pathlib import Path
from types import SimpleNamespace

from support.model import act
from support.model_wire import ReasoningModel

from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.making.agent.actions import GiveUp, Submit
from jupyter_toolmaker.making.agent.conversation import Conversation
from jupyter_toolmaker.making.history import replies_in
from jupyter_toolmaker.models.budget import Budget
from jupyter_toolmaker.models.client import ModelClient, connect

JOURNAL = Path(__file__).parents[1] / "compatibility/format-1/toolbox/versions/2210564f2c59/journal.jsonl"


def test_replies_that_a_release_journalled_are_replayed_and_go_on_through_responses(monkeypatch):
    with ReasoningModel() as server:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", server.key)
        monkeypatch.setenv("TOOLMAKER_MODEL", "gpt-5.5")
        server.replies, settings = [act("give_up", reason="Enough.")], current_settings()
        context = SimpleNamespace(settings=settings, emit=ignore, secrets={})
        client = ModelClient(connect(settings), context, Budget(settings), replies_in([JOURNAL], rebuild=False))
        conversation = Conversation(client, "write", "Act.", "The task.", (Submit, GiveUp))
        for _ in range(2):
            assert "def plurals" in conversation.decide().code
            conversation.tell("Refused.")
        assert conversation.decide() == GiveUp("Enough.")
    [request] = server.requests
    assert [item["type"] for item in request["input"][2:]] == ["function_call", "function_call_output"] * 2
