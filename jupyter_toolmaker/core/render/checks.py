"""A check in plain words.

A `Check` stores a name and a terse note, for programs and for the AI model. Notes are reworded here, when they are shown, so
that the tools of every release read alike. A shared tool has no notes, so the name and the status must tell enough alone.
"""

import re
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from msgspec import Struct

from ..record import AUTHORS, Check
from ..texts import printable

Tone = Literal["ok", "failed", "unsure", "plain"]
TONE_MARKS = {"ok": "✓", "failed": "✗", "unsure": "?", "plain": "–"}
_TONES: dict[str, Tone] = {"passed": "ok", "failed": "failed", "inconclusive": "unsure", "not applicable": "plain"}


class Line(Struct, frozen=True):
    """A statement on a card. In `text` and `note`, backquotes mark code; `items` are shown letter for letter."""

    tone: Tone
    text: str
    note: str = ""
    items: tuple[str, ...] = ()


class _Topic(NamedTuple):
    question: str  # follows "whether"
    passed: str
    failed: str


_TOPICS = {
    "examples": _Topic("the examples hold", "The examples ran.", "An example does not give the expected answer."),
    "result": _Topic(
        "the result is of the promised type",
        "The result is of the promised type.",
        "The result is not of the promised type.",
    ),
    "files": _Topic(
        "it writes the promised files",
        "It writes the promised files.",
        "A file that it promises is missing or damaged.",
    ),
    "repository": _Topic(
        "it uses the authors' code", "It uses the authors' code.", "It does not use the authors' code."
    ),
    "responds": _Topic(
        "each input affects the result",
        "The result depends on the input.",
        "The result does not depend on the input as it should.",
    ),
    "repeatable": _Topic(
        "two runs give the same result",
        "It is repeatable: two runs gave the same result.",
        "Two runs did not give the same result.",
    ),
    AUTHORS: _Topic(
        "it reproduces the authors' own results",
        "The authors' own results are reproduced.",
        "Some of the authors' own results come out differently here.",
    ),
    "review": _Topic("an AI model accepts it", "An AI model reviewed the code.", "An AI model refused the code."),
    "repaired": _Topic(
        "the repair left its results as they were",
        "It was repaired, and the call that had failed now runs.",
        "The repair changed its results.",
    ),
    "rebuilt": _Topic(
        "a new installation gives the same result",
        "Installed anew, it gives the result that it gave when it was made.",
        "Installed anew, it fails or gives another result.",
    ),
}
_SYSTEMS = {"linux": "Linux", "osx": "macOS", "win": "Windows"}
_CHIPS = {"64": "Intel or AMD", "aarch64": "ARM", "arm64": "ARM"}


def counted(number: int | str, noun: str) -> str:
    return f"{number} {noun}{'' if int(number) == 1 else 's'}"


def joined(parts: Iterable[str], word: str = "and") -> str:
    *first, last = list(parts) or [""]
    return f"{', '.join(first)} {word} {last}" if first else last


def as_code(names: str, word: str = "and") -> str:
    return joined((f"`{name}`" for name in names.split(", ")), word)


def computer(platform: str) -> str:
    """A conda platform, such as linux-64, in words."""
    system, _, chip = platform.partition("-")
    return f"{_SYSTEMS.get(system, system)} ({_CHIPS.get(chip, chip)})" if chip else platform


def _examples_run(found: re.Match[str]) -> str:
    if found[2] == "none":
        return "No expected answer was given to compare with"
    return f"{counted(found[2], 'answer')} {'was' if found[2] == '1' else 'were'} compared, and came out as expected"


def _functions_run(found: re.Match[str]) -> str:
    names = dict.fromkeys(re.sub(r" \([^()]*\)| and \d+ more$", "", found[0]).split(", "))
    public = [name if " " in name else f"`{name}`" for name in names if not name.startswith(("_", "<"))]
    return f"What ran includes {joined(public)}" if public else ""


# For each check: a whole clause of its note, and what is said in its place. A clause that nothing fits is plain as it is.
_Phrases = dict[str, str | Callable[[re.Match[str]], str]]
_ANY_CHECK: _Phrases = {
    r"no example calls the tool": "No example calls it",
    r"not tried: one run takes (.+), more than (\w+)": r"One run takes \1, which is longer than the setting `\2` allows",
    r"not tried": "It was not tried",
}
_PHRASES: dict[str, _Phrases] = {
    "examples": {
        r"(\d+) ran, (\d+|none) of them with an expected answer": _examples_run,
        r"there are none, so only its imports were run": "There are none",
        r"they hold, but no example calls the tool": "They run, but none of them calls it",
        r"their data is not on this machine, .*": "Their data is not on this computer",
    },
    "result": {
        r"is (.+) as declared": r"Its type is `\1`",
        r"no return type is declared": "The function does not say what it returns",
        r"any value would pass for (.+)": r"Any value fits `\1`",
        r"the result holds a (\S+), which is not the data that is declared": r"It holds an object of the class `\1`",
        r"the result is (\w+), not (.+)": r"Its type is `\1`, where `\2` is promised",
    },
    "files": {
        r"(\d+) written and whole": lambda found: f"{counted(found[1], 'file')} came out complete",
        r"none is promised": "It promises none",
        r"(.+) is not what its name says": r"`\1` is not in the format that its name says",
        r"(.+) is (missing or empty|empty, as is right if nothing was found)": r"`\1` is \2",
    },
    "repository": {
        r"this tool has none": "It was made without a source",
        r"no function of the repository ran": "None of their functions ran",
        r"the code names its (.+), whose use cannot be traced": r"It names their `\1`, but whether it uses that cannot be seen",
        r"none of the repository's functions, scripts or programs ran": "None of their functions, scripts or programs ran",
        r"importing it is not enough": "",
        r"(?:.+ \(.+\)|the program .+|the R package .+)(?: and \d+ more)?": _functions_run,
    },
    "responds": {
        r"follows (.+)": lambda found: f"Changing {as_code(found[1], 'or')} changed the result",
        r"(?:refuses other values of|only errors came of the values tried for) (.+)": lambda found: (
            f"The effect of {as_code(found[1])} was not seen, since the other values that the check tried gave errors"
        ),
        r"no effect was seen, on this example, of (.+)": lambda found: (
            f"Changing {as_code(found[1], 'or')} made no difference on the example"
        ),
        r"not varied: (.+)": lambda found: f"No other value was tried for {as_code(found[1], 'or')}",
        r"the example gives nothing that can be varied": "The example has no input that could be changed",
        r"only the code was read, since its arguments are not plain data": "Its inputs are objects that the check cannot change",
        r"only the code was read, since its result changes by itself": "That cannot be seen while the result varies by itself",
        r"(result\S*) is written out in the code": r"The value of `\1` is written out in the code",
        r"line (\d+) hides an exception behind a default": r"Line \1 hides an error, and goes on with a stand-in value",
    },
    "repeatable": {
        r"two runs, in separate sandboxes, agree": "",
        r"the tool is stochastic: two runs differ (.+)": r"Two runs differ \1",
        r"so do (\d+ )?warm calls.*": "",
        r"(warm calls do not, so )?each call (is a fresh process|imports afresh, since .*)": "Each call starts afresh, which is slower",
        r"warm calls differ from a fresh process: .*": "Later calls differ from the first. Make it again with `--rebuild`",
    },
    AUTHORS: {
        r"(\d+ of \d+) of the authors' stored results reproduced": r"\1 results stored in their tests, docs and notebooks match",
        r"the repository holds nothing to compare with": "The source stores none to compare with",
        r"(\d+) could not be run": r"\1 could not be run here",
    },
    "review": {
        r"by (.+?), which only read it: (.*)": r"\1 read it, and said: “\2”",
        r"by (.+?), which tried (\d+) further example\(s\): (.*)": lambda found: (
            f"{found[1]} tried {counted(found[2], 'further example')}, and said: “{found[3]}”"
        ),
    },
    "repaired": {
        r"from \w+, so that a later call of (\w+) passes": r"The call was of `\1`",
        r"these had to change: (.+)": r"These packages had to change: \1",
    },
    "rebuilt": {
        r"built again from its lock, .*": "",
        r"it builds from its lock, but (.+)": r"It installs, but \1",
        r"resolved again for (\S+), from \w+ for (\S+)": lambda found: (
            f"It was made for {computer(found[2])}, and installed anew for {computer(found[1])}"
        ),
        r"(\d+) recorded result\(s\) agree within (.+)": lambda found: (
            f"{counted(found[1], 'stored result')} came out the same, to within {found[2]}"
        ),
        r"it imports, but no recorded result could be compared": "It starts, but no stored result could be compared",
    },
}
_WHY_UNRUN = re.compile(r"(?<=could not be run) \(mostly: (.*)\)")
_NOT_TRIED = ("no example calls the tool", "not tried", "only the code was read", "there are none", "their data is not")


def _sentence(clause: str, phrases: _Phrases) -> str:
    for pattern, words in phrases.items():
        if found := re.fullmatch(pattern, clause, re.DOTALL):
            clause = found.expand(words) if isinstance(words, str) else words(found)
            break
    else:
        clause = re.sub(r"^[a-z]+ ", lambda first: first[0].capitalize(), clause)
    clause = clause.replace("in more than their numbers", "in their size or their text")
    return clause + ("" if not clause or clause.endswith((".", "”")) else ".")


def why_unrun(check: Check) -> str:
    """The commonest error among the authors' results that could not be run."""
    found = _WHY_UNRUN.search(check.detail)
    return found[1] if found else ""


def was_not_tried(check: Check) -> bool:
    return check.status != "failed" and check.detail.startswith(_NOT_TRIED)


def question(check: Check) -> str:
    return f"whether {_topic(check).question}"


def _topic(check: Check) -> _Topic:
    """A later release may have checks that this one does not know."""
    name = f"the check `{check.name}`"
    return _TOPICS.get(check.name) or _Topic(f"it passes {name}", f"It passed {name}.", f"It failed {name}.")


def _statement(check: Check) -> str:
    if check.status in ("passed", "failed"):
        return _topic(check).passed if check.status == "passed" else _topic(check).failed
    if check.detail.startswith("the tool is stochastic"):
        return "Its result varies from run to run, as when a method draws random numbers."
    if check.status == "not applicable" or was_not_tried(check):
        return f"Not checked: {question(check)}."
    return f"Not clear: {question(check)}."


def in_plain_words(check: Check) -> Line:
    detail, items = printable(check.detail)[:4000], tuple(map(printable, check.items))
    tone = "plain" if was_not_tried(check) else _TONES[check.status]
    if check.status == "failed" and check.name in ("examples", "rebuilt") and not detail.startswith("its result"):
        return Line(tone, _statement(check), items=(detail,) if detail else ())  # what the code printed or raised
    clauses = [detail] if check.name == "review" else _WHY_UNRUN.sub("", detail).split("; ")
    sentences = (_sentence(clause, _PHRASES.get(check.name, {}) | _ANY_CHECK) for clause in clauses)
    return Line(tone, _statement(check), " ".join(filter(None, sentences)), items)


def said(line: Line, most: int = 0) -> str:
    """The line as plain text, with up to `most` of its items."""
    return "\n".join([f"{line.text} {line.note}".strip(), *first_items(line, most)])


def first_items(line: Line, most: int) -> list[str]:
    more = len(line.items) - most
    return [
        *line.items[:most],
        *([f"and {more} more, which jupyter-toolmaker show lists"] if most and more > 0 else []),
    ]


def failures_in_words(listed: str) -> str:
    """Reword failed checks that are listed as `name: note`, as a journal has them. Any other text stays."""
    before, *parts = re.split(rf"(?m)^({'|'.join(_TOPICS)}): ", listed)
    if before:
        return listed
    checks = (Check(name, "failed", note.strip()) for name, note in zip(parts[::2], parts[1::2], strict=True))
    return "\n".join(said(in_plain_words(check), 1) for check in checks)
