"""Only a wrapped program is called as one."""

import pytest
from support.repositories import commit

from jupyter_toolmaker import make
from jupyter_toolmaker.calling.commands import is_program


@pytest.mark.full
def test_a_function_with_a_stdin_parameter_is_no_program(tmp_path):
    code = "def echo(word: str, *, stdin: 'str | None' = None) -> dict:\n    return {'files': word}"
    source = commit(tmp_path / "lab", {"lab.py": code, "echo.sh": 'echo "$1"'})
    function, program = make(source, wrap="lab.echo"), make(source, wrap="echo.sh", name="shell_echo")
    assert (is_program(function.record.spec), is_program(program.record.spec)) == (False, True)
    assert function("POSCAR") == {"files": "POSCAR"} and program("POSCAR")["files"] == []
