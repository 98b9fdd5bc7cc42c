"""What a user with no model is told, and `doctor`'s trial of one."""

import getpass
import os
import re
import subprocess
from pathlib import Path

import pytest
from IPython.core.interactiveshell import InteractiveShell
from support.model import act, fault

from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import ModelError, SpecError
from jupyter_toolmaker.installing.doctor import examine
from jupyter_toolmaker.models.client import connect
from jupyter_toolmaker.models.trial import try_model


def test_the_lines_in_the_error_for_no_model_can_be_pasted(monkeypatch, capsys):
    with pytest.raises(ModelError, match="needs an AI model") as raised:
        connect(current_settings())
    cell, terminal = re.findall(r"(?m)(?:^    .*\n)+", str(raised.value))
    shown = subprocess.check_output(["sh", "-c", f"{terminal}env"], text=True)
    assert "\nTOOLMAKER_MODEL=gpt" in f"\n{shown}" and "OPENAI_API_KEY=YOUR_KEY" in shown

    monkeypatch.setattr(os, "environ", os.environ.copy())
    monkeypatch.setattr(getpass, "getpass", lambda _: "sk-typed")
    try:
        InteractiveShell.instance().run_cell(cell).raise_error()
    finally:
        InteractiveShell.clear_instance()
    assert current_settings().model.startswith("gpt") and os.environ["OPENAI_API_KEY"] == "sk-typed"
    assert "sk-typed" not in capsys.readouterr().out


def test_the_manual_has_a_line_for_each_service():
    lines = re.findall(
        r"(?m)^\| (\w+).*`export (TOOLMAKER_MODEL=.*?)`", (Path(__file__).parents[2] / "docs/models.md").read_text()
    )
    assert [name for name, _ in lines] == ["OpenAI", "Azure", "Anthropic", "Gemini", "OpenRouter", "Ollama", "vLLM"]
    names = {word.partition("=")[0] for _, line in lines for word in line.split()}
    assert names == {"TOOLMAKER_MODEL", "OPENAI_BASE_URL", "OPENAI_API_KEY"}


def test_a_wrong_effort_names_the_right_ones(monkeypatch):
    monkeypatch.setenv("TOOLMAKER_REASONING_EFFORT", "hard")
    with pytest.raises(SpecError, match="low, medium, high"):
        current_settings()


def test_doctor_makes_one_tool_call_and_only_when_asked(model, monkeypatch):
    monkeypatch.setattr("jupyter_toolmaker.installing.doctor.AUTOMATIC", ())
    model.replies = [act("report", word="ready")]
    assert examine(current_settings(), ask_model=False)[-1].ok and not model.requests
    finding = examine(current_settings())[-1]
    assert (finding.name, finding.ok) == ("AI model", True)
    assert finding.detail == "gpt-4o made a tool call through Chat Completions, for 1,100 tokens."
    assert [len(request["tools"]) for request in model.requests] == [1]


def test_the_trial_names_a_weaker_mode_and_a_model_that_calls_nothing(model):
    model.replies = [fault(400, "smol does not support tools"), '{"name": "report", "arguments": {}}', "Ready!"]
    assert "Weaker mode: the AI model writes its actions as plain text" in try_model(current_settings())
    with pytest.raises(ModelError, match="made no tool call"):
        try_model(current_settings())
