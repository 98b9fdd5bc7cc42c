import ast
import json
import os
import re
import subprocess
import uuid
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.clusters import apptainer
from support.repositories import commit, write
from support.sharing import offline

from jupyter_toolmaker import ToolmakerError, make
from jupyter_toolmaker.sharing.exports.literals import text_literal
from jupyter_toolmaker.sharing.exports.provenance import provenance


def docker(*arguments, ok=True):
    done = subprocess.run(["docker", *map(str, arguments)], capture_output=True, text=True)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


@pytest.mark.docker
def test_the_context_builds_with_no_network_into_an_image_that_any_user_can_run(made):
    context, tag = made.export("context", "docker"), f"toolmaker-test-{uuid.uuid4().hex[:8]}"
    docker("build", "--force-rm", "--network", "none", "-t", tag, context)
    try:
        inputs = write(Path("input").absolute(), {"n.txt": "4"})
        run = ["run", "--rm", "--network", "none", "--user", "1234", "-v", f"{inputs}:/mount/input:ro", tag]
        done = docker(*run, '{"values": [2], "more": "/mount/input/n.txt"}')
        assert (json.loads(done.stdout)["variance"], done.stderr) == (2, "largest: 4.0\n")
        assert "are not JSON" in docker(*run, "{values}", ok=False).stderr
    finally:
        docker("rmi", tag)


@pytest.mark.full
@pytest.mark.docker
def test_a_python_2_tool_goes_into_an_image_a_notebook_and_an_offline_bundle(tmp_path):
    lab = "import numpy\ndef thirds(values):\n    print 'working'\n    return numpy.array(values) / 3"
    body = 'def thirds(values: list):\n    """\n    >>> len(thirds([4])["of é"])\n    1\n    """\n    import lab\n'
    tool = make(
        commit(tmp_path / "lab", {"lab.py": lab}, "2014-03-01"), body + '    return {"of é": lab.thirds(values)}'
    )
    tag = f"toolmaker-test-{uuid.uuid4().hex[:8]}"
    docker("build", "--force-rm", "--network", "none", "-t", tag, tool.export("context", "docker"))
    try:
        done = docker("run", "--rm", "--network", "none", tag, '{"values": [4, 8]}')
        assert (json.loads(done.stdout), done.stderr) == ({"of é": [1, 2]}, "working\n")
    finally:
        docker("rmi", tag)
    subprocess.run(["papermill", tool.export("thirds.ipynb"), "done.ipynb"], check=True)
    assert "1 of 1 recorded case(s) checked" in Path("done.ipynb").read_text()
    offline("import", tool.export("thirds.zip", offline=True), cache=tmp_path / "empty")
    assert json.loads(offline("call", "thirds", "--args", "[[5]]", cache=tmp_path / "empty")) == {"of é": [1]}


@pytest.mark.full
def test_the_definition_builds_from_a_local_base_and_runs_as_its_first_lines_say(made, tmp_path):
    context, base = made.export("context", "apptainer"), tmp_path / "base"
    base.mkdir()
    subprocess.run(
        ["tar", "-xf", os.environ["TEST_BASE_TAR"], "-C", base, "--no-same-owner", "--exclude=./dev/*"], check=True
    )
    variables = os.environ | {"PATH": f"{apptainer().parent}:{os.environ['PATH']}", "APPTAINER_TMPDIR": str(tmp_path)}

    def shell(script):
        command = ["unshare", "--map-root-user", "--net", "sh", "-c", script]  # as it builds for an ordinary user
        done = subprocess.run(command, cwd=context, env=variables, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    header = (context / "Apptainer.def").read_text().replace("\\\n#", "")
    build, run = re.findall(r"(?m)^#   (apptainer .*)", header)
    local = f"--build-arg BOOTSTRAP=localimage --build-arg BASE={base} --mksquashfs-args=-no-compression"
    shell(build.replace("build", f"build {local}", 1))
    write(context, {"input/$n.txt": "4", "output/.keep": ""})
    done = shell(run.replace('"NAME": VALUE', '"values": [2], "more": "/mount/input/$n.txt"'))
    assert json.loads(done.stdout)["variance"] == 2 and "largest: 4.0\n" in done.stderr


def test_toolarena_s_files_lie_beside_a_task_and_replace_only_their_own_kind(made):
    folder = write("task", {"task.yaml": "name: summary", "install.sh": "echo mine"})
    with pytest.raises(ToolmakerError, match="no export wrote it"):
        made.export(folder, "toolarena")
    (folder / "install.sh").unlink()
    for _ in range(2):
        made.export(folder, "toolarena")
    assert sorted(os.listdir(folder)) == ["implementation.py", "install.sh", "task.yaml"]
    subprocess.run(["bash", "-n", folder / "install.sh"], check=True)
    held = {}
    exec((folder / "implementation.py").read_text(), held)
    assert held["CODE"] == made.record.code and held["summary"].__doc__ == made.record.spec.doc


@pytest.mark.parametrize(
    ("to", "options", "words"),
    [
        ("a.txt", {"format": "docker"}, "is not a folder, as this format is"),
        ("a.txt/b.zip", {}, "not a folder that you can write in"),
        ("b", {"format": "singularity"}, "Choose one of: bundle, notebook"),
        ("b.ipynb", {"offline": True}, "Leave out --offline"),
    ],
)
def test_a_bad_request_is_told_why(made, to, options, words):
    Path("a.txt").write_text("mine")
    with pytest.raises(ToolmakerError, match=words):
        made.export(to, **options)
    assert (os.listdir(), Path("a.txt").read_text()) == (["a.txt"], "mine")


@given(st.text("'\"\\\n\r a\0\u2028é", max_size=12))
def test_any_text_is_written_as_a_literal_of_itself(text):
    assert ast.literal_eval(text_literal(text)) == text


def test_the_provenance_has_the_licence_the_citation_and_the_papers(made, tmp_path):
    readme = "[![DOI](https://doi.org/10.1234/ab.5.svg)](https://doi.org/10.1234/ab.5).\n\n@article{a,\n title={T}\n}\n"
    files = {"README.md": readme, "Licence.txt": "Use <b>it</b>.", "PKG-INFO": "Name: spread\nLicense: MIT | x\n"}
    text = provenance(made.record, write(tmp_path / "tree", files))
    assert "| Licence | MIT &#124; x |" in text and "| doi:10.1234/ab.5 |" in text
    assert "```text\nUse <b>it</b>.\n```" in text and "```text\n@article{a,\n title={T}\n}\n```" in text
    in_words = write(tmp_path / "other", {"README.rst": "Spread.\n\nPlease cite:\n\n- The paper\n\nInstalling\n"})
    assert "```text\nPlease cite:\n\n- The paper\n```" in provenance(made.record, in_words)
