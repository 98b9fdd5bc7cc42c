"""The make compares warm calls with a fresh process, and keeps the fast path only if they agree."""

import pytest
from msgspec.structs import replace
from support.repositories import write

from jupyter_toolmaker import load, make
from jupyter_toolmaker.calling.runner import context_for
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sharing.verification import verify

MODULES = {
    "tidy.py": "import tempfile\nnames = tempfile._RandomNameSequence()\nnext(names)\ndef value(n):\n    return n * 1.5\n",
    "table.py": "TABLE = open(__file__)\ndef value(n):\n    return n * len(TABLE.read())\n",
    # These two hide their state where a worker cannot see it.
    "memo.py": """
        import os
        PATH = os.path.expanduser("~/calls")
        SEEN = iter([os.path.exists(PATH)])
        def value(n):
            open(PATH, "w").close()
            return n + next(SEEN)
    """,
    "dice.py": """
        import ctypes, os
        libc = ctypes.CDLL(None)
        libc.srand(os.getpid() ^ int.from_bytes(os.urandom(3), "big"))
        def value(n):
            return n + libc.rand()
    """,
}


@pytest.fixture
def made(tmp_path):
    def tool(module):
        code = f'def value(n: int):\n    """\n    >>> _ = value(2)\n    """\n    import {module}\n    return {module}.value(n)'
        tool = make(write(tmp_path / "code", MODULES), code, python="3.12")
        return tool, next(check for check in tool.record.evidence if check.name == "repeatable")

    return tool


def test_a_tidy_tool_stays_warm(made):
    tool, check = made("tidy")
    assert check.detail.endswith("so do 4 warm calls, on 2 input(s)") and not tool.record.cold


def test_the_card_says_why_imports_are_not_kept(made):
    tool, check = made("table")
    assert check.status == "passed" and "imports afresh, since its imports leave a file" in check.detail
    assert {tool(1) for _ in range(4)} == {len(MODULES["table.py"])}


def test_a_tool_whose_warm_calls_differ_is_stored_to_start_afresh_and_verify_finds_one_that_is_not(made):
    tool, check = made("memo")
    assert load("value").record.cold and "each call is a fresh process" in check.detail
    checks = verify(replace(tool.record, cold=False), context_for(tool.record, current_settings(), None))
    assert [check.name for check in checks if check.status == "failed"] == ["repeatable"]


def test_a_generator_that_every_fork_would_share_is_found(made):
    tool, check = made("dice")
    assert tool.record.cold and "stochastic" in check.detail
    assert len({tool(0) for _ in range(5)}) == 5
