"""Filling in the prompts, which are Markdown templates. A name that a template uses and is not given is an error."""

from pathlib import Path

import jinja2

from ...core.texts import fence_for


def clipped(text: str, limit: int) -> str:
    """Shorten a text to its start and its end. More of the end is kept, since errors come last."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 3]}\n[{len(text) - limit:,} characters left out]\n{text[-(limit - limit // 3) :]}"


def fenced(text: str, language: str = "") -> str:
    fence = fence_for(text)
    return f"{fence}{language}\n{text.strip(chr(10))}\n{fence}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "prompts"),
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"clipped": clipped, "fenced": fenced}


def prompt(template: str, **values: object) -> str:
    return _TEMPLATES.get_template(f"{template}.md").render(**values).strip()
