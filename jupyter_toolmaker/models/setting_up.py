"""The lines that set an AI model, for the errors that say that there is none."""

_EXAMPLE = "gpt-5.5"


def lines_to_paste(model: str = "", key: str = "OPENAI_API_KEY") -> str:
    model = model or _EXAMPLE
    # `%env` would leave the key in the notebook, in the cell and in its output.
    return f"""\
In a notebook, run these lines in a cell of their own. They ask for your OpenAI key, which is not saved:
    %env TOOLMAKER_MODEL={model}
    import getpass, os
    os.environ["{key}"] = getpass.getpass("Your key: ")
Or in a terminal, before you start Jupyter or jupyter-toolmaker:
    export TOOLMAKER_MODEL={model} {key}=YOUR_KEY
For Azure, Anthropic, Gemini, OpenRouter, Ollama or vLLM, also set OPENAI_BASE_URL, as in docs/models.md."""


def no_model(work: str, otherwise: str = "") -> str:
    """The message for `work` that cannot be done. `otherwise` is a sentence on how to do without a model."""
    return f"{work} needs an AI model, and none is set. {otherwise}".strip() + f"\n{lines_to_paste()}"
