"""Whatever a parser is given, it returns something usable or says what is wrong."""

import io
import json
import tarfile
import tempfile
import zipfile
from contextlib import suppress
from pathlib import Path

import msgspec
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.repositories import RIGHT, STUB, write

from jupyter_toolmaker.core.events import Note, Output
from jupyter_toolmaker.core.journal import Journal, read_journal
from jupyter_toolmaker.core.lock import FileName, Source, digest
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.record import Spec
from jupyter_toolmaker.core.spec.bodies import parse_body
from jupyter_toolmaker.core.spec.tasks import parse_task
from jupyter_toolmaker.errors import SourceError, SpecError
from jupyter_toolmaker.installing.plan import plan
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.models.completions import read_completion
from jupyter_toolmaker.models.text_actions import actions_in, as_text
from jupyter_toolmaker.sandbox.environments.requirements import parse_requirement
from jupyter_toolmaker.sources.address import parse_address
from jupyter_toolmaker.sources.archives import unpack

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")

TASK = """name: count
repo: {url: "https://example.org/lab/rows", commit: 0123456, env: {TOKEN: "${env:MINE}"}}
papers: [one]
description: Count the rows.
arguments:
  - {name: table, type: str}
  - {name: levels, type: dict}
returns:
  rows: {type: int}
example:
  arguments: {table: a.csv, levels: {1: [0.5, no]}}
  mount: [{source: small.csv, target: a.csv}]
"""
DECLARATIONS = {
    "requirements.txt": "six>=1.0 # why\n-r requirements.txt\ngit+https://example.org/a/b.git#egg=b\nattrs[x]==1; os_name=='a'",
    "environment.yml": "dependencies:\n  - python=3.8\n  - conda-forge::six=1.16=py_0\n  - pip:\n    - attrs==21\n",
    "Pipfile": '[packages]\nsix = "*"\nattrs = {version = "==21"}\n[requires]\npython_version = "3.8"\n',
    "Pipfile.lock": '{"default": {"six": {"version": "==1.16"}}}',
    "poetry.lock": '[[package]]\nname = "six"\nversion = "1.16"\n',
    "pyproject.toml": '[project]\nname = "lab"\nrequires-python = ">=3.8"\ndependencies = ["six"]\n[build-system]\nrequires = []\n',
    "setup.py": "from setuptools import setup\nsetup(name='lab', install_requires=['six'], python_requires='>=3.7')\n",
    "README.md": "pip install six==1.16 'attrs>=21'\nconda create -n a python=3.9\n",
    ".travis.yml": "python:\n  - 3.6\n  - '3.7'\n",
    "a.ipynb": '{"cells": [{"cell_type": "code", "source": ["!pip install six==1.15.0"]}], "metadata": {}}',
}
ODD = (
    *"\n\r\t\0 \xa0\ufeff\"'\\#@:=/[]{}()<>*&!|~%-.,;",
    "..",
    "é",
    "1",
    "0x",
    "null",
    "<<: ",
    "!!int ",
    "!!set ",
    "```",
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
DATA = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=4), inner), max_leaves=4)


@st.composite
def mistyped(draw, *samples, odd=ODD):
    """A good sample with a few slips, which gets further into a parser than noise does."""
    text = draw(st.sampled_from(samples))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + draw(st.sampled_from((text[:0], *odd))) + text[start + draw(st.integers(0, 6)) :]
    return text


@st.composite
def reshaped(draw, document):
    """A good document with anything at all in one place."""
    if not isinstance(document, dict | list) or not document or not draw(st.integers(0, 5)):
        return draw(DATA)
    key = draw(st.sampled_from(list(document) if isinstance(document, dict) else range(len(document))))
    changed = document.copy()
    changed[key] = draw(reshaped(document[key]))
    return changed


def parsed_by(parse, refusal, inputs):
    """Makes a test of a check on each input that `parse` accepts. It must accept some, and refuse the rest with `refusal`."""

    def decorate(check):
        def test():
            accepted = []

            @given(inputs)
            def attempt(value):
                try:
                    parsed = parse(value)
                except refusal:
                    accepted.append(False)
                else:
                    accepted.append(True)
                    check(value, parsed)

            attempt()
            assert set(accepted) == {True, False}

        return test

    return decorate


def can_be_stored(spec):
    assert digest(msgspec.json.decode(msgspec.json.encode(spec), type=Spec)) == digest(spec)


ADDRESSES = {
    "https://example.org/a/b/tree/v1/c": ("git", "https://example.org/a/b", "v1/c"),
    "git@example.org:a/b.git@v1": ("git", "git@example.org:a/b.git", "v1"),
    "pypi:six==1.0": ("pypi", "six", "1.0"),
}
BODIES = {STUB: "stub", RIGHT: "function", TASK: "task", "The variance of a list.": "words"}


@pytest.mark.parametrize("text", ADDRESSES)
def test_an_address_with_no_slip_is_understood(text):
    address = parse_address(text)
    assert (address.kind, address.location, address.ref) == ADDRESSES[text]


@parsed_by(parse_address, SourceError, mistyped(*ADDRESSES, "~/a@b", "./a.zip"))
def test_an_address_names_a_folder_and_no_option_of_git(_, address):
    assert msgspec.convert(address.name, FileName) and not address.ref.startswith("-")


@pytest.mark.parametrize("text", BODIES, ids=BODIES.get)
def test_a_body_with_no_slip_is_understood(text):
    assert parse_body(text, Options()).spec.form == BODIES[text]


@parsed_by(lambda text: parse_body(text, Options()), SpecError, mistyped(*BODIES, odd=(*ODD, "\ud800")))
def test_a_body_is_understood_the_same_however_it_was_saved(text, request):
    can_be_stored(request.spec)
    if not {"\r", "\ufeff"} & set(text):
        assert parse_body("\ufeff" + text.replace("\n", "\r\n") + "\r\n", Options()) == request


def test_a_task_with_no_slip_is_understood():
    task = parse_task(TASK)
    assert (task.source, task.spec.name) == ("https://example.org/lab/rows@0123456", "count")
    assert task.spec.invocation.mounts == (("small.csv", "a.csv"),)


@parsed_by(parse_task, SpecError, mistyped(TASK) | reshaped(yaml.safe_load(TASK)).map(yaml.safe_dump))
def test_a_task_is_storable_and_mounts_only_its_own_data(_, task):
    can_be_stored(task.spec)
    assert digest(task.source, task.workspace, task.variables, task.tests, task.papers)
    mounts = task.spec.invocation.mounts if task.spec.invocation else ()
    assert not any(source.startswith(("/", "../")) for source, _ in mounts)


def planned(files):
    with tempfile.TemporaryDirectory() as folder:
        tree = write(folder, {name: text.encode() for name, text in files} | {"lab.py": "import six"})
        found = survey(Source("folder", folder, "lab", "ab", "2024-03-01"), tree)
        return plan(found, "import lab", Options(), "linux-64").recipe


@pytest.mark.parametrize("name", DECLARATIONS)
def test_a_file_with_no_slip_changes_the_plan(name):
    assert planned([(name, DECLARATIONS[name])]) != planned([])


def declarations(name):
    slips = mistyped(DECLARATIONS[name])
    if name.endswith((".yml", ".ipynb", "Pipfile.lock")):
        slips |= reshaped(yaml.safe_load(DECLARATIONS[name])).map(json.dumps)
    if name.endswith(".toml"):
        fields = ("project", "build-system", "tool", "tool.poetry", "project.dependencies", "project.name")
        slips |= st.builds(
            "# setuptools\n{} = {}".format, st.sampled_from(fields), st.sampled_from(("1", "[1]", "'a'"))
        )
    return st.tuples(st.just(name), slips)


@given(st.lists(st.sampled_from(sorted(DECLARATIONS)).flatmap(declarations), min_size=1, max_size=4))
def test_no_file_of_a_repository_stops_the_plan(files):
    recipe = planned(files)
    assert all(map(parse_requirement, (*recipe.requirements, *recipe.constraints)))
    assert not any("\n" in line or line.startswith("-") for line in (*recipe.requirements, *recipe.constraints))


@given(st.lists(st.builds(Note, st.text(), st.text()) | st.builds(Output, st.text())), st.integers(0, 500))
def test_a_journal_that_is_cut_anywhere_gives_its_whole_lines(events, cut):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "journal.jsonl")).touch()
        journal = Journal(path, [], str)
        for event in events:
            journal.emit(event)
        assert [entry.event for entry in read_journal(path)] == events
        path.write_bytes(left := path.read_bytes()[:cut])
        read = [entry.event for entry in read_journal(path)]
    assert read == events[: len(read)] and len(read) >= left.count(b"\n")


@given(st.dictionaries(st.text(), DATA.filter(lambda value: value == value)), st.text("ab {}\n`"))
def test_an_action_written_as_text_is_read_back(arguments, prose):
    call = {"function": {"name": "read", "arguments": json.dumps(arguments)}}
    [message] = as_text([{"role": "assistant", "content": "", "tool_calls": [call]}], [])
    [action] = actions_in(prose + message["content"] + prose, [call])
    assert (action.name, action.arguments) == ("read", json.dumps(arguments))


CALL = {"id": "1", "function": {"name": "read", "arguments": "{}"}}
USAGE = {"prompt_tokens": 5, "completion_tokens": 1, "cost": None, "prompt_tokens_details": {"cached_tokens": 1}}
COMPLETION = {"choices": [{"message": {"content": "a", "tool_calls": [CALL]}}], "usage": USAGE}


def test_a_completion_with_no_slip_is_understood():
    reply = read_completion(COMPLETION, "gpt-4o", 400)
    assert (reply.text, [call.name for call in reply.calls], reply.tokens) == ("a", ["read"], 6)


@parsed_by(lambda answer: read_completion(answer, "gpt-4o", 400), ValueError, reshaped(COMPLETION))
def test_a_completion_is_a_reply_that_counts_against_the_budget(_, reply):
    assert msgspec.json.decode(msgspec.json.encode(reply), type=type(reply)).as_message() == reply.as_message()
    assert reply.tokens > 0 and (reply.cost or 0) >= 0


def _archives():
    zipped, tarred = io.BytesIO(), io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as one, tarfile.open(fileobj=tarred, mode="w:bz2") as other:
        for name in ("lab/a.py", "lab/b/c.py"):
            one.writestr(zipfile.ZipInfo(name), "x = 1\n" * 9, zipfile.ZIP_DEFLATED)
            other.addfile(tarfile.TarInfo(name))
    return zipped.getvalue(), tarred.getvalue()


@pytest.mark.parametrize("content", _archives(), ids=["zip", "tar"])
def test_a_whole_archive_is_unpacked(content):
    unpack(write(".", {"lab.zip": content}) / "lab.zip", tree := Path("tree").absolute())
    assert sorted(str(path.relative_to(tree)) for path in tree.rglob("*.py")) == ["lab/a.py", "lab/b/c.py"]


@given(mistyped(*_archives(), odd=(b"\0", b"\xff", b"../")))
def test_a_damaged_archive_is_refused_or_stays_in_its_folder(content):
    with tempfile.TemporaryDirectory() as folder:
        with suppress(SourceError):
            unpack(write(folder, {"lab.zip": content}) / "lab.zip", Path(folder, "tree"))
        assert {path.name for path in Path(folder).iterdir()} == {"lab.zip", "tree"}
