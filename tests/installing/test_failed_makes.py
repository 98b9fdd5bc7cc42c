"""A make that fails leads with the first real error, tries only what may mend it, and names the next step."""

import pytest
from support.repositories import commit, write

from jupyter_toolmaker import ToolmakerError, make
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.installing.plan import plan
from jupyter_toolmaker.installing.repairs import Repairs
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.making.failed_make import explained
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.environments.builder import Failed
from jupyter_toolmaker.sandbox.environments.failure import Failure
from jupyter_toolmaker.sandbox.selection import choose_backend

ANSWER = 'def answer():\n    """\n    >>> answer()\n    42\n    """\n    import lab\n    return lab.answer()'
FILES = {"lab.py": "", "typo.py": "def f(:", "new.py": "match 1:\n case 1: pass", "old.py": "f(async=True)"}
GAVE_UP = "\ncollect2: error: ld returned 1 exit status\nerror: command 'gcc' failed with exit status 1"


def raised(file, error):
    path = file if file.startswith(("/", "<")) else f"/workspace/lab/{file}"
    return f'Traceback (most recent call last):\n  File "{path}", line 3, in f\n    f()\n{error}'


@pytest.fixture
def outcome(cache, tmp_path):
    """Gives the rules a failure in a repository of 2021. Returns the next recipe, or else the user's message."""

    def outcome(stage, log):
        found = survey(Source("git", "lab", "lab", "0", "2021-02-11"), write(tmp_path / "lab", FILES))
        context = RunContext(current_settings(), *choose_backend(current_settings(), None), [].append)
        first = plan(found, "import lab", Options(), context.target.platform)
        repairs = Repairs(context, found, first, lambda *_: True)
        recipe = repairs.repair(Failed(first.recipe, None, Failure(stage, log)))
        return recipe or str(explained(repairs.unrepaired(), found))

    return outcome


@pytest.mark.parametrize(
    ("stage", "log", "cause", "advice"),
    [
        ("build", "/bin/ld: cannot find -lcore: No such file" + GAVE_UP, "cannot find -lcore", "library `core`"),
        ("build", "a.c:(.text+0x5): undefined reference to `fit'" + GAVE_UP, "undefined reference", "defines `fit`"),
        ("build", "a.c:2:1: warning: old\na.c:3:5: error: first\na.c:9:1: error: second", "first", "rejects a.c:3"),
        (
            "setup",
            "a.f90:1:2:\n\n 1 | x\nWarning: old\na.f90:4:2:\n\n 4 | y\n   | 1\nError: first\nError: second",
            "a.f90:4:2: Error: first",
            "rejects a.f90:4",
        ),
        ("build", "a.pyx:2:6: Syntax error in simple statement list\nCompileError: a.pyx", "a.pyx:2:6", "a.pyx:2"),
        ("setup", "make: *** No rule to make target 'a.h', needed by 'a'.  Stop.", "No rule", "lacks a.h"),
        ("build", "sh: /opt/x/frob: not found\nRuntimeError: configuring failed", "frob: not found", "`frob`"),
        ("metadata", raised("typo.py", "SyntaxError: invalid syntax"), "(typo.py, line 3)", "cannot read typo.py"),
        ("import", raised("typo.py", "SyntaxError: invalid syntax"), "SyntaxError", "cannot read typo.py, line 3"),
        ("import", raised("lab.py", "ImportError: libcore.so: cannot open shared object file"), "libcore", "`libcore`"),
        ("call", raised("lab.py", "ZeroDivisionError: division by zero"), "ZeroDivision", "lab.py, line 3"),
        ("call", raised("lab.py", "KeyError: 'LAB_HOME'"), "KeyError", "--env LAB_HOME"),
        (
            "dependency",
            "It used more than 1 GB and was stopped. TOOLMAKER_MAX_DISK sets that limit.",
            "1 GB",
            "MAX_DISK",
        ),
        ("call", raised("<tool>", "ValueError: too few"), "too few", "your function"),
    ],
)
def test_an_error_that_no_date_can_mend_is_reported_at_once(outcome, stage, log, cause, advice):
    first, *_, tried, next_step = outcome(stage, log).splitlines()
    assert cause in first and advice in next_step
    assert tried == "- Python 3.8 with the packages of 2021-03-13. No repair fits this error."


@pytest.mark.parametrize(
    ("stage", "log", "later"),
    [
        ("import", raised("new.py", "SyntaxError: invalid syntax"), True),
        ("import", raised("old.py", "SyntaxError: invalid syntax"), False),
        ("import", raised("/env/site-packages/other/a.py", "SyntaxError: invalid syntax"), True),
        ("call", raised("lab.py", "TypeError: f() got an unexpected keyword argument 'n'"), False),
        ("call", raised("/env/site-packages/other/a.py", "ValueError: no such mode"), True),
        ("build", "a.c:3:5: error: 'NPY_OWNDATA' undeclared" + GAVE_UP, True),
    ],
)
def test_one_that_a_date_can_mend_gets_another(outcome, stage, log, later):
    recipe = outcome(stage, log)
    assert recipe.date != "2021-03-13" and ((recipe.date or "9") > "2021-03-13") == later


@pytest.mark.full
@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"README": "f2py -c -m pairs pairs.f90", "pairs.f90": "subroutine a(x)\n  x = (1 +\nend\n"},
            r"^The install failed: \S*pairs.f90:2:\d+: Error.*\nTried:\n.*left out.*\nNext: `pairs` .*pairs.f90:2",
        ),
        (
            {
                "kinds.f90": "module kinds\n  use iso_fortran_env, only: wp => real64\nend module\n",
                "pairs.f90": "subroutine a(x)\n  use kinds\n  real(wp), intent(out) :: x\n  x = 42\nend\n",
            },
            r"^The install failed: .*precision of .*wp.* is not known(?s:.*)Next: .*f2py_f2cmap",
        ),
    ],
    ids=["a mistake in the source", "a precision that f2py would get wrong"],
)
def test_a_module_that_does_not_build_is_reported_with_the_builds_error(tmp_path, files, message):
    with pytest.raises(ToolmakerError, match=message):
        make(commit(tmp_path / "lab", {**files, "lab.py": "import pairs\nanswer = pairs.a"}, "2024-03-01"), ANSWER)
