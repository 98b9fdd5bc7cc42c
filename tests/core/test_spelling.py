"""What is misspelt gets "did you mean", and what is too long is cut between words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from IPython.core.interactiveshell import InteractiveShell
from support.repositories import STUB, commit

from jupyter_toolmaker import Tool, make, search_tools, solve
from jupyter_toolmaker.cli import _parser
from jupyter_toolmaker.core.spec.functions import function_spec
from jupyter_toolmaker.core.spec.signature import bind
from jupyter_toolmaker.core.texts import shortened
from jupyter_toolmaker.errors import ArgumentError, SpecError
from jupyter_toolmaker.jupyter.magics import ToolMagics


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("lsit", "list"), ("exprot x --json", "export"), ("--verison", "--version"), ("list --jsno", "--json"),
        ("call x --tiemout=3", "--timeout"), ("call --imput=data", "--input"), ("make --keep_state", "--keep-state"),
        ("make --net", "--network"), ("make t.py \u2014wrap f", "--wrap"), ("make -hint x", "--hint"), ("make --GPU", "--gpu"),
        ("make --colour", None), ("zzz", None), ("call --timeout 3", None),
    ],
)  # fmt: skip
def test_on_the_command_line(line, meant):
    with pytest.raises(SpecError) as raised:
        _parser().parse_args(line.split())
    assert f"Did you mean `{meant}`?" in str(raised.value) if meant else "Did you mean" not in str(raised.value)


@pytest.mark.parametrize(
    ("magic", "line", "meant"),
    [
        ("maketool", "--pyhton 3.9 .", "--python"),
        ("solve", "Why? --privat", "--private"),
        ("importtool", ". a --wiht b", "--with"),
    ],
)
def test_in_a_magic(magic, line, meant):
    with pytest.raises(SpecError, match=f"Did you mean `{meant}`"):
        getattr(ToolMagics(InteractiveShell()), magic)(line)


def test_in_python():
    with pytest.raises(SpecError, match="Did you mean `private`"):
        solve("Why?", privat=True)
    with pytest.raises(ArgumentError, match="Did you mean `timeout`"):
        Tool.with_options(None, timout=1)
    with pytest.raises(SpecError, match="Did you mean `network`"):
        make(".", STUB, netwrok=True)
    with pytest.raises(ArgumentError, match="Did you mean `limit`"):
        search_tools("x", limt=1)
    with pytest.raises(ArgumentError, match="Did you mean `values`"):
        bind(function_spec(STUB), (), {"valeus": [1]})


@pytest.mark.parametrize(
    ("text", "limit", "short"),
    [
        ("fits as it is", 13, "fits as it is"),
        ("the mean, and its deviation", 13, "the mean…"),
        ("the dose is 0.125 mg", 16, "the dose is…"),
        ("Run `fit --input reads.txt` first", 22, "Run `fit --input…`"),
        ("in /data/study/plate_12/reads.txt", 28, "in /data/study/plate_12…"),
        ("计算样本的标准差并返回结果", 6, "计算样本的…"),
    ],
)
def test_a_text_is_cut_between_words(text, limit, short):
    assert shortened(text, limit) == short


@given(st.lists(st.text("abµ", min_size=1, max_size=8), min_size=1), st.integers(10, 60))
def test_no_word_is_ever_broken(words, limit):
    short = shortened(" ".join(words), limit)
    kept = short.removesuffix("…").split()
    assert len(short) <= limit and kept == words[: len(kept)] and kept and (kept == words) != short.endswith("…")


def test_nor_in_a_suggestion(tmp_path):
    names, prose = (
        ", ".join(f"concentration_{n}" for n in range(30)),
        "Normalises immunofluorescence measurements " * 20,
    )
    script = f'import argparse\nargparse.ArgumentParser(description="Counts the user\'s reads. {prose}").parse_args()'
    files = {"lab.py": f'def fit({names}):\n    """{prose}"""', "count.py": script}
    script, function = make(commit(tmp_path / "lab", files), suggest=True)
    assert script.summary.startswith("Counts the user's reads.")
    for summary, cuts in ((script.summary, 1), (function.summary, 2)):
        last = [part.split()[-1] for part in summary.split("…")[:-1]]
        assert len(last) == cuts and set(last) <= {*prose.split(), *names.split(", ")}
