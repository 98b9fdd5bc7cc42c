import json

import pytest
from bs4 import BeautifulSoup
from hypothesis import example, given
from hypothesis import strategies as st
from nbconvert.filters import markdown2html_mistune
from support.repositories import STUB
from support.stories import HOSTILE

from jupyter_toolmaker.core import events
from jupyter_toolmaker.core.render.cells import story
from jupyter_toolmaker.core.render.html import trajectory_html
from jupyter_toolmaker.core.render.markdown import fenced, prose
from jupyter_toolmaker.core.render.own_code import own_body, with_its_example
from jupyter_toolmaker.core.render.trajectory import Trajectory
from jupyter_toolmaker.core.spec.functions import function_spec
from jupyter_toolmaker.core.spec.tasks import parse_task

PIECES = [*"`*_#<>&[]()!$\\~|-+=.:@/{} \n1a", "```", "www.", "http://", "<b>", "1. ", "\n\n", "    ", "&lt;", "$$"]
MARKUP = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def told(*happened):
    start = events.Started("0a-0b", "tool", "source", "", 1)
    return Trajectory.of(events.Entry(n, n, event) for n, event in enumerate((start, *happened), 1))


def page(markdown):
    return BeautifulSoup(markdown2html_mistune(markdown), "html.parser")


def tags(soup):
    return {tag.name for tag in soup.find_all()}


@given(MARKUP)
@example(HOSTILE)
def test_prose_shows_as_it_was_written(text):
    shown = page(f"> {prose(text)}")
    assert tags(shown) <= {"blockquote", "p", "span", "br"}
    assert "".join(shown.get_text().split()) == "".join(text.split())


@given(MARKUP)
@example(HOSTILE)
def test_nothing_ends_a_fence_early(text):
    shown = page(fenced(f"begin\n{text}\nend"))
    assert shown.get_text().split() == shown.pre.get_text().split() == ["begin", *text.split(), "end"]


@pytest.mark.parametrize("text", [HOSTILE, HOSTILE.replace("\n", " ")])
def test_no_field_of_any_event_becomes_markup(text):
    trajectory = told(
        events.Started("0a-0b", "", text, text, 1), events.Phase(text), events.Note(text, text),
        events.Command(text, text), events.Output(text), events.Exit(False), events.Repair("rule", text, text),
        events.Patched(text), events.Drafted(text), events.Plan(text), events.Attempt(1, text, text),
        events.Verdict(False, text), events.Diagnosis(text), events.Failed(text),
    )  # fmt: skip
    pages = [page(cell["source"]) for cell in story(trajectory)["cells"]]
    for shown in (*pages, BeautifulSoup(trajectory_html(trajectory), "html.parser")):
        assert tags(shown) <= {"p", "span", "b", "br", "details", "summary", "div", "pre", "code"}
        assert "hacked" in shown.get_text()


def test_a_flood_of_output_keeps_its_end_and_counts_the_rest():
    text = "".join(f"compiling unit {number}\n" for number in range(100_000))
    chunks = (events.Output(text[start : start + 65536]) for start in range(0, len(text), 65536))
    flood = told(events.Command("Building"), *chunks, events.Exit(True))
    log = page(story(flood)["cells"][1]["source"]).pre.get_text().splitlines()
    assert log[0] == f"[{100_000 - len(log) + 1:,} earlier lines]" and log[-1] == "compiling unit 99999"
    assert len(json.dumps(story(flood))) < 5000


def test_a_progress_bar_leaves_its_last_drawing_however_it_is_cut():
    text = "start\r\n10%\r50%\r\x1b[1m100%\x1b[0m\ndone\r\n"
    for pieces in ([text], [*text.partition("\x1b")[0], "".join(text.partition("\x1b")[1:])]):
        assert told(events.Command("Fetching"), *map(events.Output, pieces)).steps[0].log == "start\n100%\ndone\n"


def test_a_log_is_open_only_while_it_runs_or_if_the_make_ended_on_it():
    failing = (events.Command("Building"), events.Output("error\n"), events.Exit(False))

    def opened(*happened):
        return [
            "<details open>" in cell["source"] for cell in story(told(*happened))["cells"] if cell["kind"] == "step"
        ]

    assert opened(*failing[:2]) == [True]
    assert opened(*failing) == [False]
    assert opened(*failing, *failing, events.Failed("No rule is left.")) == [False, True]


@pytest.mark.parametrize(
    "code",
    [
        "def deviation(values):\n  return 1\n",
        'import math\n\n@staticmethod\ndef deviation(values):\n    """Its own words."""\n    return 1\n',
        "def deviation(values):\n    # a comment\n    return helper()\n\n\ndef helper():\n    return 1\n",
    ],
)
def test_an_attempt_that_is_taken_over_is_held_to_the_stubs_examples(code):
    taken, asked = function_spec(own_body(code, STUB)), function_spec(STUB)
    assert (taken.form, taken.name, taken.examples) == ("function", "deviation", asked.examples)
    assert ("def helper" in taken.text) == ("def helper" in code)


def test_an_attempt_that_does_not_parse_is_taken_over_as_it_is():
    assert own_body("def deviation(:", STUB) == "def deviation(:"


def test_a_task_that_is_taken_over_is_a_cell_with_the_tasks_example():
    task = parse_task(
        "name: count\ndescription: Count.\narguments: [{name: text, description: Lines., type: str}]\n"
        'example: {arguments: [{name: text, value: "a\\nb"}]}'
    )
    taken = function_spec(own_body("def count(text):\n    return {}\n", with_its_example(task.spec)))
    assert (taken.form, [example.source for example in taken.examples]) == ("function", [r"count(text='a\nb')"])
    assert "text (str): Lines." in taken.doc
