"""What a card says, in each of its forms, for the checks as releases have stored them."""

import io
import json
import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st
from msgspec.structs import replace
from nbconvert.filters import markdown2html_mistune
from support.stories import HOSTILE

from jupyter_toolmaker.core import events
from jupyter_toolmaker.core.departures import departures
from jupyter_toolmaker.core.record import MODULE, Check, Usage
from jupyter_toolmaker.core.render.card import card
from jupyter_toolmaker.core.render.card_cells import card_markdown, offer_markdown
from jupyter_toolmaker.core.render.checks import in_plain_words, said
from jupyter_toolmaker.core.render.html import card_html, offer_html, trajectory_html
from jupyter_toolmaker.core.render.markdown import inline
from jupyter_toolmaker.core.render.text import Printer, card_text
from jupyter_toolmaker.core.render.trajectory import Trajectory
from jupyter_toolmaker.sharing.exports.provenance import provenance
from jupyter_toolmaker.toolbox.store import decode_record
from jupyter_toolmaker.toolbox.versions import for_sharing

_STORED = Path(__file__).parents[2] / "compatibility/b020946/toolbox/versions/6e35cde0a40b/tool.json"
OLD = replace(decode_record(json.loads(_STORED.read_text()), _STORED), created="2026-12-29T12:00:00")
NO_CALL = [
    Check(name, "inconclusive", "no example calls the tool") for name in ("repository", "responds", "repeatable")
]
UNRUN = replace(OLD, evidence=(Check("examples", "not applicable", "there are none, so only its imports were run"), *NO_CALL))  # fmt: skip
JARGON = (
    r"responds|follows |as declared|its maker|--wrap|\blinux-64|\block\b|stochastic|warm call|\(s\)|(?<!AI )\bmodel\b"
)


def having(*checks):
    names = {check.name for check in checks}
    return replace(OLD, evidence=(*(check for check in OLD.evidence if check.name not in names), *checks))


def soup(html):
    return BeautifulSoup(html, "html.parser")


def pages(record, **more):
    markdown = card_markdown(record, **more), provenance(record, None)
    return [soup(card_html(record, **more)), *(soup(markdown2html_mistune(text)) for text in markdown)]


def in_sight(page):
    for fold in page.select("details:not([open])"):
        fold.replace_with(fold.summary.get_text())
    return " ".join(page.get_text().split())


def test_a_stored_tool_reads_plainly_in_every_form_and_its_details_are_folded():
    verdict = "This tool gave the expected answer on 1 example; to check it further, try it on data of your own"
    text = card_text(OLD, number=2)
    assert text.split("\n")[1].startswith(f"✓ {verdict}")
    for shown in (text, *(page.get_text() for page in pages(OLD, number=2))):
        assert verdict in shown and "ade 29 Dec 2026" in shown and OLD.version in shown
        assert not re.findall(JARGON, shown)
    # An export has no number, which would mean nothing in another toolbox.
    assert all("Version 2, made" in shown for shown in (text, *(page.get_text() for page in pages(OLD, number=2)[:2])))
    for page in pages(OLD)[:2]:
        assert "words" in [code.get_text() for code in page.select("details code")]
        seen = in_sight(page)
        assert "Made 29 Dec 2026" in seen and "5 passed" in seen and OLD.version not in seen and "Linux" not in seen


@pytest.mark.parametrize(
    ("record", "tone", "words"),
    [
        (UNRUN, "unsure", "installs, but has never been run, since no example calls it; to check it, add an example"),
        (replace(UNRUN, spec=replace(OLD.spec, form="wrap", returns=MODULE)), "unsure", "module loads, but has never"),
        (having(Check("examples", "passed", "1 ran, none of them with an expected answer")), "unsure", "no known answer"),
        (replace(OLD, spec=replace(OLD.spec, form="words")), "unsure", "example that the AI model wrote itself"),
        (having(Check("responds", "failed", "the argument `n` is ignored")), "failed", "failed 1 check, so its results may"),
        (having(Check("authors", "passed", "12 of 12 of the authors' stored results reproduced")), "ok", "and the authors' code reproduces 12 of 12"),
        (having(Check("authors", "failed", "5 of 7 of the authors' stored results reproduced")), "unsure", "but the authors' code reproduces 5 of 7"),
    ],
)  # fmt: skip
def test_the_verdict_is_one_sentence_and_the_same_for_a_colleague(record, tone, words):
    verdict = card(record).verdict
    assert verdict.tone == tone and words in verdict.text and verdict.text.count(".") == 1
    if "no known" not in words:  # a colleague's copy counts the answers in the docstring, which here has one
        assert card(for_sharing(record)).verdict == verdict


def test_checks_that_were_not_run_are_not_counted_against_a_tool():
    for record in (UNRUN, for_sharing(UNRUN)):
        told = card(record)
        assert told.tally == "1 passed, 3 not run" and not told.warnings
        assert {line.tone for line in told.checks} == {"ok", "plain"}


def test_the_next_step_names_the_argument_whose_effect_was_not_seen():
    told = card(having(Check("responds", "inconclusive", "follows v; no effect was seen, on this example, of cap")))
    assert told.verdict.text.endswith("add an example whose answer depends on `cap`.")
    assert told.tally == "4 passed, 1 not clear"


def test_what_bears_on_trust_is_never_folded():
    record = having(
        Check("repository", "failed", "none of the repository's functions, scripts or programs ran; importing it is not enough"),
        Check("repeatable", "inconclusive", "the tool is stochastic: two runs differ by up to 3.00%; so do warm calls"),
        Check("authors", "failed", "5 of 7 of the authors' stored results reproduced", ("a.py: the authors got 1; this gives 2",)),
    )  # fmt: skip
    record = replace(record, departures=("six 1.16.0 was used, where setup.py states six==1.9.",))
    for seen in map(in_sight, pages(record)):
        for words in ("does not use the authors' code", "by up to 3.00%", "5 of 7", "this gives 2", "six 1.16.0"):
            assert words in seen
        assert not re.findall(JARGON, seen)


@pytest.mark.parametrize(
    ("name", "status", "detail", "words"),
    [
        ("responds", "passed", "follows times, ods", "Changing `times` or `ods` changed the result."),
        ("responds", "passed", "follows a; refuses other values of layers", "The effect of `layers` was not seen"),
        ("responds", "inconclusive", "not tried: one run takes 90 s, more than TOOLMAKER_EVIDENCE_SECONDS", "Not checked: whether each input"),
        ("repository", "passed", "__init__ (a.py:1), fit (a.py:9), fit (b.py:2), cost (compiled, c.so) and 3 more", "includes `fit` and `cost`."),
        ("repeatable", "passed", "two runs, in separate sandboxes, agree; warm calls do not, so each call is a fresh process", "same result. Each call starts afresh"),
        ("review", "passed", "by gpt-4o, which tried 2 further example(s): Right; and short.", "tried 2 further examples, and said: “Right; and short.”"),
        ("rebuilt", "passed", "resolved again for osx-arm64, from 6e35 for linux-64; 1 recorded result(s) agree within 1e-06", "installed anew for macOS (ARM). 1 stored result came"),
        ("repaired", "failed", "from 6e35, so that a later call of f passes; these had to change: idna 2.0 → 3.1", "had to change: idna 2.0 → 3.1."),
        ("authors", "inconclusive", "nothing could be compared; 2 could not be run (mostly: f(x; y)", "Nothing could be compared. 2 could not be run here."),
        ("of_a_later_release", "failed", "it is too slow", "It failed the check `of_a_later_release`. It is too slow."),
    ],
)  # fmt: skip
def test_a_stored_note_is_reworded(name, status, detail, words):
    shown = said(in_plain_words(Check(name, status, detail)))
    assert words in shown and not re.findall(JARGON, shown)


def test_who_wrote_the_code_is_said_in_words():
    wrapped = replace(OLD, author="wrap", options=replace(OLD.options, wrap="lab.*"), spec=replace(OLD.spec, form="wrap", returns=MODULE))  # fmt: skip
    assert "It calls the authors' `lab` directly." in card(wrapped).about[0]
    assert "The AI model m1 wrote its code." in card(replace(OLD, author="model", usage=Usage(model="m1"))).about[0]


def test_a_stored_departure_no_longer_speaks_of_versions_that_nobody_asked_for():
    stored = ("cffi 1.15 was used, whatever versions of it were asked for.",)
    recipe = OLD.recipe.adding(loosened=["cffi"], wheels_only=["cffi"])
    record = replace(OLD, departures=stored, recipe=recipe, origins=(("python", "its date"),))
    assert departures(record) == ["cffi 1.15 was used, since the version first chosen could not be built here."]


@given(
    st.lists(st.sampled_from([*"`*_<>&[]($\\| \n1a\x01\x02", "``", "</code>", "www.", "&#96;"]), max_size=12).map(
        "".join
    )
)
@example("Use `a_b` or ``<i>*c*</i>``, for `$x$`.")
def test_backquotes_become_code_and_nothing_else_becomes_markup(text):
    page = soup(markdown2html_mistune(f"> {inline(text)}"))
    assert {tag.name for tag in page.find_all()} <= {"blockquote", "p", "span", "br", "code"}
    assert re.sub(r"[\s`]", "", page.get_text()) == re.sub(r"[\s`\x01\x02]", "", text)
    if text.startswith("Use"):
        assert [code.get_text() for code in page.select("code")] == ["a_b", "<i>*c*</i>", "$x$"]


@pytest.mark.parametrize("text", [HOSTILE, HOSTILE.replace("`", ""), "`<img src=x onerror=hacked>`"])
def test_no_text_of_a_record_or_an_offer_becomes_markup(text):
    checks = (Check(name, "failed", text, (text,)) for name in ("authors", "review", "rebuilt", text))
    record = replace(having(*checks), spec=replace(OLD.spec, doc=text), departures=(text,), created=text)
    offer = events.Offer(text, text, "pass", ((text, text),))
    for page in (*pages(record), soup(offer_html(offer)), soup(markdown2html_mistune(offer_markdown(offer)))):
        assert not page.select("script, img, a:not(.anchor-link), h1, strong, li") and "hacked" in page.get_text()


def test_a_refused_example_has_no_tick_in_any_view():
    ran = (events.Command("Running the examples"), events.Exit(True))
    happened = (
        *ran, events.Verdict(False, "examples: >>> f(1)\nexpected: 2\ngot: 4"),
        *ran, events.Command("Gathering evidence"), events.Exit(True), events.Verdict(False, "responds: the argument `n` is ignored"),
    )  # fmt: skip
    entries = [events.Entry(n, n, event) for n, event in enumerate(happened, 1)]
    trajectory, printer = Trajectory.of(entries), Printer(printed := io.StringIO())
    for entry in entries:
        printer(entry)
    assert [step.state for step in trajectory.steps] == ["failed", "failed", "ok", "plain", "failed"]
    assert re.findall("[✓✗•]", printed.getvalue()) == list("✗✗✓•✗")
    assert trajectory.steps[1].text == "An example does not give the expected answer.\n>>> f(1)\nexpected: 2\ngot: 4"
    assert (
        trajectory.steps[-1].text
        == "The result does not depend on the input as it should. The argument `n` is ignored."
    )
    assert soup(trajectory_html(trajectory)).code.get_text() == "n"
