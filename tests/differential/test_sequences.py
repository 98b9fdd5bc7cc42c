"""Calls of one warm worker, beside a fresh process for each."""

import random
import textwrap
from contextlib import closing

import pytest

QUICK = ["bubblewrap-new"]
# Each is the body of `run(n)`. The modules are in `subject/quirks`.
STEADY = {
    "a setting before the import": "from quirks import config\nconfig.RATE = n\nfrom quirks import model\nreturn model.run()",
    "a script run by its import": "import sys\nsys.argv = ['script', str(n)]\nfrom quirks import script\nreturn script.RESULT",
    "an import on some calls": "from quirks import config\nif n % 2:\n    from quirks import patching\nreturn config.RATE",
    "a name taken before another import changes it": "from quirks.config import RATE\nfrom quirks import patching\nreturn RATE * n",
    "a seed before an import that draws": "import random\nrandom.seed(n)\nfrom quirks import drawn\nreturn drawn.WEIGHT",
    "a variable that a library reads": "import os\nif n > 6:\n    os.environ['OPENBLAS_NUM_THREADS'] = '1'\nimport numpy\nimport quirks.threads\nreturn quirks.threads.of_blas()",
    "a file opened on import": "from quirks import table\nreturn table.total(n)",
    "a database opened on import": "from quirks import database\nreturn database.add(n)",
    "shared memory made on import": "from quirks import shared\nreturn shared.add(n)",
    "a thread and a socket made on import": "from quirks import server\nreturn server.ask(n)",
    "scratch made on import": "from quirks import scratch\nreturn scratch.add(n)",
    "a folder entered on import": "from quirks import entering\nreturn entering.here() + [n]",
    "generators seeded on import": "from quirks import seeded\nreturn seeded.draw(n)",
    "settings before the imports": "import os, sys\nhome = os.path.join(os.environ['TOOLMAKER_REPO'], 'quirks')\nsys.path.insert(0, home)\nos.environ['MODE'] = 'a'\nimport config\nconfig.RATE += n\nreturn [config.RATE, sys.path.count(home), run(0)[:2] if n else None]",
    "a check before the import": "if n == 0:\n    raise ValueError(n)\nscale = float(n)\nfrom quirks.config import RATE\nreturn RATE * scale",
    "the local time": "import time\nreturn time.strftime('%d %H %Z', time.localtime(n * 10**7))",
}  # fmt: skip
RANDOM = {
    "generators made on import": "from quirks import unseeded\nreturn unseeded.draw()",
    "a number drawn on import": "from quirks import drawn\nreturn [drawn.WEIGHT]",
    "a number drawn on import and hidden": "from quirks import hidden\nreturn [next(hidden.WEIGHTS)]",
    "the time of the import": "from quirks import stamped\nreturn [stamped.STARTED]",
}


def code_of(body):
    return "def run(n):\n" + textwrap.indent(body, "    ")


@pytest.mark.parametrize("name", STEADY)
def test_each_call_is_a_fresh_process(subject, seed, name):
    code, draw = code_of(STEADY[name]), random.Random(seed)
    inputs = [5, 5, *draw.sample(range(1, 10), 2), 8]
    native = {n: subject.natively(code, f"run({n})")[0]["result"] for n in set(inputs)}
    with closing(subject.tool(code).with_options(timeout=30)) as tool:
        assert [tool(n) for n in inputs] == [native[n] for n in inputs]


@pytest.mark.parametrize("name", RANDOM)
def test_what_differs_between_processes_differs_between_calls(subject, name):
    code = code_of(RANDOM[name])
    first, second = (subject.natively(code, "run(0)")[0]["result"] for _ in range(2))
    assert all(one != other for one, other in zip(first, second, strict=True))
    with closing(subject.tool(code)) as tool:
        assert [len(set(column)) for column in zip(*(tool(0) for _ in range(5)), strict=True)] == [5] * len(first)
