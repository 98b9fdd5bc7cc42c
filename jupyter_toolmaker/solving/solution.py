"""A solved question, and what is stored of it so that running it again needs no model."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from ..core.events import Offer
from ..core.files import write_atomically
from ..core.record import Record, Usage
from ..core.render.summaries import summary

FORMAT = 1


class Method(msgspec.Struct, frozen=True, omit_defaults=True):
    """`solutions/KEY.json` in the toolbox: the model's code, and its tools as NAME@VERSION."""

    format: int
    question: str
    code: str
    tools: tuple[str, ...]
    plan: str = ""  # the model's reasons and assumptions


def recall(path: Path) -> Method | None:
    """Read a stored method. One that is missing, damaged or from a newer release gives None, and is solved again."""
    try:
        method = msgspec.json.decode(path.read_bytes(), type=Method)
    except (OSError, msgspec.DecodeError):
        return None
    return method if method.format <= FORMAT else None


def remember(path: Path, method: Method) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(method), indent=1))


def cell_for(code: str, tools: list[Record]) -> str:
    """A cell of ordinary Python that loads these exact versions of the tools and computes the answer."""
    loads = [
        f'{record.name} = load("{record.name}@{record.version}"){"()" * (record.spec.kind == "module")}'
        for record in tools
    ]
    header = ["from jupyter_toolmaker import load", "", *loads, ""] if tools else []
    return "\n".join([*header, code.strip()])


@dataclass(frozen=True, repr=False)
class Solution:
    question: str
    answer: Any  # as plain data
    text: str  # as the code printed it
    code: str  # a cell that computes the answer with no model; a model wrote it, so read it before you run it
    tools: list[str]  # NAME@VERSION
    made: list[str] = field(default_factory=list)  # the tools that this run added to the toolbox
    files: list[Path] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    journal: Path | None = None
    plan: str = ""  # why the model chose these tools, and what it assumed
    cautions: tuple[tuple[str, str], ...] = ()  # for the card, each under its label
    numbers: dict[str, int] = field(default_factory=dict)  # the tools' version numbers, by NAME@VERSION

    def _named(self, tool: str) -> str:
        return f"{tool.partition('@')[0]}, version {number}" if (number := self.numbers.get(tool)) else tool

    @property
    def offer(self) -> Offer:
        tools = "; ".join(self._named(tool) + " (new)" * (tool in self.made) for tool in self.tools)
        facts = {
            "Value": summary(self.answer, 500),
            "Plan": self.plan[:2000],
            "Computed": "" if self.journal else "again, by the stored code, on your data as it is now",
            "Tools": tools or "none",
            "Files": "\n".join(map(str, self.files[:10])),
            **dict(self.cautions),
            "Not checked": "whether this code, which an AI model wrote, is the right analysis",
        }
        return Offer("Answer", self.text, self.code, tuple((name, text) for name, text in facts.items() if text))

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<Solution {summary(self.answer, 200)}>"

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        from ..core.render.html import offer_html
        from ..core.render.text import offer_text

        return {"text/plain": offer_text(self.offer), "text/html": offer_html(self.offer)}
