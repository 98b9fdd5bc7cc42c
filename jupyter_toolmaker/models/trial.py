"""Trying the configured model with one tool call, asked for as a make would."""

from ..core.events import Event, Note
from ..core.settings import Toolmaker
from ..errors import ModelError
from .client import connect
from .progress import Progress

_SECONDS = 180  # a local server may first have to load the model
_SMALL_WINDOW = 16_000
_MESSAGES = (
    {"role": "system", "content": "You answer only by calling a tool."},
    {"role": "user", "content": "Call `report` with the word ready."},
)
_TOOL = {
    "type": "function",
    "function": {
        "name": "report",
        "description": "Report one word.",
        "parameters": {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
    },
}


def try_model(settings: Toolmaker, ask: bool = True) -> str:
    """Say how the model works, with each weaker mode that it needed, or raise `ModelError`."""
    model, heard = connect(settings), list[Event]()
    if not ask:
        return f"{model.name} is set, and its server answers. It has not been asked anything."
    reply = model.complete(_MESSAGES, [_TOOL], _SECONDS, progress=Progress(heard.append))
    if reply.cut:
        raise ModelError(f"The reply of {model.name} was cut off at its length limit. Raise that limit on its server.")
    if not reply.calls:
        remedy = "Try TOOLMAKER_TOOL_CALLING=0, or" if settings.tool_calling else "Use"
        raise ModelError(
            f"{model.name} answers, but made no tool call when asked for one. {remedy} a stronger AI model."
        )
    lines = [f"{model.name} made a tool call through {model.api}, for {reply.tokens:,} tokens."]
    lines += [f"{event.title}. {event.text}" for event in heard if isinstance(event, Note)]
    if model.window and model.window < _SMALL_WINDOW:
        lines.append(
            f"Its context window holds only {model.window:,} tokens, so prompts will be shortened. "
            "Start its server with 32768 or more (OLLAMA_CONTEXT_LENGTH, or vLLM's --max-model-len)."
        )
    return "\n".join(lines)
