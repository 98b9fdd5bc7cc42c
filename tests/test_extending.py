"""Each thing that docs/architecture.md says takes one new file does, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support.repositories import write

import jupyter_toolmaker

FILES = {
    "installing/rules/lab_variable.py": """
        from .rule import RUNNING, Remedy, rule

        @rule(RUNNING, r"set (LAB_[A-Z]+) first")
        def lab_variable(case, match):
            return Remedy(case.recipe.adding(variables=[(match[1], "4")]), "It needs a variable.")
    """,
    "sandbox/guest/data_uuid.py": """
        import uuid

        def encode(encoder, value, where):
            return {"uuid.id": [value.hex]}

        def as_id(decoder, text):
            return uuid.UUID(text)
    """,
    "installing/languages/words.py": """
        from .interface import Description

        RANK, INTERPRETERS = 50, {}

        def detect(survey):
            return False

        def describe(target, repository, session):
            return Description(repository.text(target), (), "Its words.") if target.endswith("-words") else None

        def launch(name, description):
            return f"def {name}(): return {description.target.split()!r}"
    """,
    "sandbox/backends/renamed.py": """
        from .bubblewrap import Bubblewrap

        class create(Bubblewrap):
            name = "renamed"
    """,
}
TOOL = '''def following(value):
    """
    >>> _ = following(None)
    """
    import os, uuid
    assert "LAB_STEP" in os.environ, "set LAB_STEP first"
    return value and uuid.UUID(int=value.int + int(os.environ["LAB_STEP"]))
'''
PROGRAM = f"""
import uuid
from jupyter_toolmaker import make

tool = make(None, {TOOL!r}, python="3.12", sandbox="renamed")
print(repr(tool(uuid.UUID(int=1))), tool.record.sandbox, make("./lab", wrap="some-words", python="3.12")())
"""


def test_a_rule_a_data_type_a_language_and_a_sandbox_are_one_file_each(tmp_path):
    write(shutil.copytree(Path(jupyter_toolmaker.__file__).parent, tmp_path / "copy/jupyter_toolmaker"), FILES)
    write("lab", {"some-words": "one two"})
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "copy")}
    done = subprocess.run([sys.executable, "-c", PROGRAM], env=variables, capture_output=True, text=True)
    assert done.stdout == "UUID('00000000-0000-0000-0000-000000000005') renamed ['one', 'two']\n", done.stderr
