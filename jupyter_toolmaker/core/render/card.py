"""What a tool's card says, as plain data. The cell, the output, the terminal, the panel and exports only lay it out."""

import datetime
import re
from inspect import Signature

from msgspec import Struct
from msgspec.structs import replace

from ..authors_machine import paths_of
from ..departures import departures, own_files, patched_files
from ..record import AUTHORS, Check, Record, gives_handles, wrapped_names
from ..spec.signature import signature_of
from ..texts import printable, shortened
from .checks import Line, as_code, computer, counted, in_plain_words, joined, question, was_not_tried, why_unrun

CHECKS, DETAILS = "What was checked", "Technical details"
_NEED_A_CALL = ("result", "files", "repository", "responds", "repeatable")


class Card(Struct, frozen=True):
    """labextension/src/panel/evidence.tsx mirrors this class. Backquotes mark code, except in `title` and `details`."""

    title: str
    verdict: Line  # one sentence: how far the tool has been checked, and what would check it further
    warnings: list[Line]  # whatever else bears on trust; no form folds these away
    summary: str
    about: list[str]  # its version, who wrote it, and what it needs
    tally: str
    checks: list[Line]
    details: dict[str, str]


def headline(record: Record) -> str:
    if record.spec.kind == "module":
        return f"module {record.name}"
    if record.spec.kind == "class":
        return f"class {record.name}{signature_of(record.spec).replace(return_annotation=Signature.empty)}"
    return f"{record.name}{signature_of(record.spec)}"


def first_sentence(record: Record) -> str:
    first, _, rest = printable(record.spec.doc).partition("\n\n")
    # A module's first paragraph is only its name, and its own docstring follows.
    first = rest.strip().partition("\n\n")[0] or first if record.spec.kind == "module" else first
    return shortened(" ".join(first.split()), 140)


def day(stamp: str) -> str:
    """A date, or a time's date on this computer's clock, as 29 Dec 2026."""
    try:
        when = datetime.datetime.fromisoformat(stamp).astimezone()
    except (ValueError, OverflowError):  # a colleague's record may hold any text
        return printable(stamp[:10])
    return f"{when.day} {when:%b %Y}"


def version_name(record: Record, number: int = 0) -> str:
    return f"Version {number}, made {day(record.created)}" if number else f"Made {day(record.created)}"


def checks(record: Record) -> list[Check]:
    """The checks to show. Format 1 also stored a `rebuilt` that no run stood behind."""
    unrun = ("", "all this ran in an environment built from the lock alone")
    return [c for c in record.evidence if not (c.name == "rebuilt" and c.status == "passed" and c.detail in unrun)]


def _check(record: Record, name: str) -> Check:
    return next((check for check in record.evidence if check.name == name), Check(name, "not applicable", ""))


def _has_run(record: Record) -> bool:
    return _check(record, "examples").status in ("passed", "failed")


def _lacks_its_data(record: Record) -> bool:
    """It was repaired on a computer that does not have its examples' data."""
    return _check(record, "examples").detail.startswith("their data is not")


def never_run(record: Record) -> str:
    """A warning for a tool that no example has run, or ""."""
    if _has_run(record):
        return ""
    if _lacks_its_data(record):
        return "This version has never been run, since its examples' data is not on this computer."
    if record.spec.kind == "module":
        return "This module loads, but has never been run on an example."
    return f"This {record.spec.kind or 'tool'} installs, but has never been run, since no example calls it."


def _answers(record: Record) -> int:
    """How many of the examples' answers were compared. A shared tool has no notes, but it has its examples."""
    found = re.search(r"(\d+|none) of them", _check(record, "examples").detail)
    return int(found[1].replace("none", "0")) if found else sum(bool(one.want) for one in record.spec.examples)


def _how_far(record: Record) -> str:
    answers, authors = _answers(record), _check(record, AUTHORS)
    subject = f"This {record.spec.kind or 'tool'}"
    whose = " that the AI model wrote itself" if record.spec.form == "words" else ""
    if not _has_run(record):
        ran = never_run(record).rstrip(".")
    elif answers:
        ran = f"{subject} gave the expected answer on {counted(answers, 'example')}{whose}"
    else:
        ran = f"{subject} ran on an example{whose}, with no known answer to compare"
    if not (count := re.match(r"\d+ of \d+", authors.detail)):
        return ran
    link = "and" if _has_run(record) == (authors.status == "passed") else "though" if not _has_run(record) else "but"
    return f"{ran}, {link} the authors' code reproduces {count[0]} of their own results here"


def _further(record: Record) -> str:
    """The step that would tell the most."""
    if _lacks_its_data(record):
        return "to check it, call it on data whose answer you know"
    if not _has_run(record):
        cell = "a `%%importtool` cell" if record.spec.kind == "module" else "the cell that made it"
        return f"to check it, add an example to {cell}: a `>>>` line with a call, then the answer that you expect"
    if not _answers(record):
        return "to check it further, add an example with the answer that you expect"
    if _check(record, AUTHORS).status == "failed":
        return "to check it further, see whether the differences below matter for your work"
    if unseen := re.search(r"no effect was seen, on this example, of ([^;]+)", _check(record, "responds").detail):
        return f"to check it further, add an example whose answer depends on {as_code(printable(unseen[1]))}"
    return "to check it further, try it on data of your own whose answer you know"


def verdict(record: Record) -> Line:
    if failed := [check for check in checks(record) if check.status == "failed" and check.name != AUTHORS]:
        what = f"This {record.spec.kind or 'tool'} failed {counted(len(failed), 'check')}"
        further = "look into the warning below, then try it on data whose answer you know"
        return Line("failed", f"{what}, so its results may be wrong; {further}.")
    known_answer = _has_run(record) and _answers(record) and record.spec.form != "words"
    sound = known_answer and _check(record, AUTHORS).status != "failed"
    return Line("ok" if sound else "unsure", f"{_how_far(record)}; {_further(record)}.")


def _is_unrun(check: Check, record: Record) -> bool:
    """Whether a check had no call to look at. A module has examples, but no one function whose inputs could be changed."""
    no_call = not _has_run(record) or (record.spec.kind == "module" and (was_not_tried(check) or not check.detail))
    return no_call and check.name in _NEED_A_CALL and check.status == "inconclusive"


def _may_vary(check: Check, record: Record) -> bool:
    tried = not (was_not_tried(check) or _is_unrun(check, record))
    return (check.name, check.status) == ("repeatable", "inconclusive") and tried


def _warnings(record: Record) -> list[Line]:
    found = [in_plain_words(check) for check in checks(record) if check.status == "failed" or _may_vary(check, record)]
    if sentences := departures(record):
        listed = "\n".join(shortened(" ".join(printable(sentence).split()), 600) for sentence in sentences[:30])
        found.append(Line("unsure", "Departures from what the authors ran:", listed))
    return found


def author(record: Record) -> str:
    """Who wrote the code that calls the authors' code, as a sentence."""
    mended = f" The AI model {record.usage.model} mended its installation." if record.usage.calls else ""
    if record.author == "model":
        return f"The AI model {record.usage.model} wrote its code."
    if record.author == "user":
        return "The person who made it wrote its code." + mended
    names = ", ".join(wrapped_names(record)) if record.spec.kind else record.options.wrap or ""
    return f"It calls the authors' {as_code(names)} directly." + mended


def _about(record: Record, number: int) -> list[str]:
    lock, options, source = record.lock, record.options, record.lock.source
    origin = f" from {source.name} {source.version}".rstrip() if source else ""
    needs = [name for name, needed in (("Docker", lock.apt), ("a GPU", lock.gpu)) if needed]
    grants = [*(["the network"] if options.network else []), *(f"your setting `{name}`" for name in options.env)]
    handles = "It gives handles: objects that stay in its sandbox, and that you use as usual."
    sentences = [
        f"{version_name(record, number)}{origin}. {author(record)}",
        handles if gives_handles(record) else "",
        f"It needs {joined(needs)}." if needs else "",
        f"It may use {joined(grants)}." if grants else "",
    ]
    return [printable(sentence) for sentence in sentences if sentence]


def _checked(record: Record) -> tuple[str, list[Line]]:
    """A tally and a line for each check. Those that lacked only an example share one line."""
    has_run = _has_run(record)
    shown = [check for check in checks(record) if check.status != "not applicable" or check.name == AUTHORS]
    unrun = [check for check in shown if _is_unrun(check, record)]
    lines = [in_plain_words(c) for c in shown if c not in unrun and (has_run or c.name != "examples")]
    if not has_run:
        lines.insert(0, Line("ok", "It installs and loads."))
    tones = [line.tone for line in lines]
    counts = {"passed": tones.count("ok"), "failed": tones.count("failed"), "not clear": tones.count("unsure")}
    counts["not run"] = len(unrun) + sum(was_not_tried(c) for c in shown if c not in unrun and c.name != "examples")
    if unrun:
        why = "That can be tried only on a single function." if has_run else "That needs an example."
        lines.append(Line("plain", f"Not checked: {'; '.join(map(question, unrun))}.", why))
    lines.append(Line("plain", "Not checked: whether the method suits your data.", "Only you can judge that."))
    return ", ".join(f"{count} {word}" for word, count in counts.items() if count), lines


def facts(record: Record) -> dict[str, str]:
    """The technical details, by their labels."""
    lock = record.lock
    dated = f" as of {day(lock.date)}" if lock.date and lock.pypi else ""
    rows = {
        "Source": str(lock.source or "none"),
        "Version ID": record.version,
        "Runs on": f"Python {lock.python} with {counted(len(lock.pypi), 'package')}{dated}, on {computer(lock.platform)}",
        "Data files": ", ".join(f"{a.location} ({sum(f.size for f in a.files) / 2**20:,.1f} MB)" for a in lock.assets),
        "Authors' files": own_files(paths_of(record.recipe)),
        "Authors' results not run": why_unrun(_check(record, AUTHORS)),
        "Edited files": shortened(", ".join(patched_files(record)), 500),
    }
    return {name: printable(value) for name, value in rows.items() if value}


def card(record: Record, number: int = 0) -> Card:
    """`number` is the version's place among those of its name in a toolbox, if that is known."""
    (tally, lines), warnings = _checked(record), _warnings(record)
    # What a warning has spelt out is only named in the list.
    lines = [replace(line, note="", items=()) if line in warnings else line for line in lines]
    about = _about(record, number)
    return Card(headline(record), verdict(record), warnings, first_sentence(record), about, tally, lines, facts(record))
