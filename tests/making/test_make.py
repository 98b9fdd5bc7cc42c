"""Identity, secrets, assets and the cache, with no model."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from support.repositories import RIGHT, WRONG, commit, write

from jupyter_toolmaker import ToolError, load, make
from jupyter_toolmaker.errors import InstallError, MakeError, SpecError, ToolboxError


def with_example(signature, call, body):
    return f'def {signature}:\n    """\n    >>> {call}\n    """\n    {body}\n'


def test_a_branch_is_resolved_once_and_an_edited_folder_is_a_new_source(repository):
    remote, first = f"file://{repository}", make(f"file://{repository}", RIGHT).record
    folder = make(repository, RIGHT).record
    commit(repository, {"NEWS": "more"})
    assert make(remote, RIGHT).record == first
    other = make(remote, RIGHT.replace("sample ", "")).record
    assert (other.lock.source, other.lock.key) == (first.lock.source, first.lock.key)
    assert make(remote, RIGHT, rebuild=True).record.lock.source.revision != first.lock.source.revision
    assert make(repository, RIGHT).record.version != folder.version
    assert load(f"deviation@{first.version}")([1, 3, 5]) == 2.0


def test_the_users_own_failing_example_is_an_error_with_what_it_got(repository):
    with pytest.raises(MakeError, match=r"expected: 2.0\ngot: 4.0"):
        make(repository, WRONG)


def test_when_the_rules_run_out_the_user_gets_the_error_what_was_tried_and_a_way_on(tmp_path):
    repository = commit(tmp_path / "lab", {"lab.py": "import inflection\nraise OSError('no licence server')"})
    with pytest.raises(MakeError, match=r"(?s)OSError: no licence server.*Tried:\n- The code needs inflection.*--with"):
        make(repository, "def f():\n    import lab")


def test_a_misspelt_wrap_names_what_is_there(repository):
    with pytest.raises(SpecError, match="Nearby are: variance"):
        make(repository, wrap="spread.varience")


def test_only_a_granted_variable_enters_and_its_value_is_kept_nowhere(repository, home, cache, monkeypatch, capsys):
    monkeypatch.setenv("LAB_TOKEN", "tok-0123456789")
    monkeypatch.setenv("OTHER_KEY", "other")
    body = "import os; print(os.environ['LAB_TOKEN']); return os.environ['LAB_TOKEN'], 'OTHER_KEY' in os.environ"
    tool = make(repository, with_example("f()", "f()", body), env="LAB_TOKEN", run='echo "$LAB_TOKEN" | tee ~/.login')
    assert tool() == ("tok-0123456789", False)
    printed = capsys.readouterr()
    assert printed.out == "[LAB_TOKEN]\n" and "tok-0" not in printed.err
    built = Path(cache, "environments/bubblewrap/keys", tool.record.lock.key)
    assert subprocess.run(["grep", "-r", "tok-0123456789", home, f"{built}/home", f"{built}/workspace"]).returncode == 1
    monkeypatch.delenv("LAB_TOKEN")
    with pytest.raises(SpecError, match="LAB_TOKEN"):
        load("f")()


def test_a_task_cannot_grant_itself_a_variable(repository):
    task = f'name: f\ndescription: x\nrepo: {{url: "{repository}", env: {{T: "${{env:HOME}}"}}}}'
    with pytest.raises(SpecError, match="--env HOME"):
        make(None, task)


def test_calls_are_offline_unless_the_user_says_so(site):
    site.pages["/n"] = b"7"
    code = "def get(url):\n    import urllib.request\n    return int(urllib.request.urlopen(url).read())"
    with pytest.raises(ToolError, match="URLError"):
        make(None, code)(f"{site.url}/n")
    assert make(None, code, network=True)(f"{site.url}/n") == 7


def test_an_address_made_from_the_users_data_is_never_fetched(tmp_path, site, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    patient = "jane-doe"  # noqa: F841 - the example names it
    repository = commit(
        tmp_path / "lab",
        {"lab.py": f"import urllib.request\ndef go(name): urllib.request.urlopen('{site.url}/' + name)"},
    )
    with pytest.raises(MakeError, match="--asset"):
        make(repository, with_example("f(name)", "f(patient)", "import lab; lab.go(name)"))
    assert site.visits == []


def test_assets_are_locked_shared_and_read_only(tmp_path, site, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    files = ["config.json", "model.safetensors", "pytorch_model.bin", "onnx/model.onnx"]
    site.pages["/api/models/lab/net/revision/main"] = {
        "sha": "ab" * 20,
        "siblings": [{"rfilename": name} for name in files],
    }
    site.pages |= {f"/lab/net/resolve/{'ab' * 20}/{name}": name.encode() for name in files}
    write(tmp_path, {"atlas/a.txt": "mine"})
    code = "def read(name, mode='r'):\n    import os\n    return open(os.environ['TOOLMAKER_ASSETS'] + '/' + name, mode).read()"
    tool = make(None, code, asset=["hf:lab/net", tmp_path / "atlas"])
    hub, own = tool.record.lock.assets
    assert [(file.path, file.size) for file in hub.files] == [("config.json", 11), ("model.safetensors", 17)]
    assert (hub.revision, len(own.files[0].sha256)) == ("ab" * 20, 64)
    shutil.rmtree(tmp_path / "atlas")
    assert (tool("atlas/a.txt"), tool("hub/models--lab--net/refs/main")) == ("mine", "ab" * 20)
    with pytest.raises(ToolError, match="Read-only"):
        tool("atlas/a.txt", "w")


@pytest.mark.full
def test_gc_frees_only_what_no_tool_needs_and_a_lost_environment_comes_back(repository, command, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_CACHE", str(tmp_path / "cache"))
    kept, gone = make(repository, RIGHT).record, make(None, "def f(): return 1", python="3.12").record
    command("rm", "f")
    assert "1 environments" in command("gc").stdout
    keys = tmp_path / "cache/environments/bubblewrap/keys"
    assert (keys / kept.lock.key).exists() and not (keys / gone.lock.key).exists()
    shutil.rmtree(tmp_path / "cache")
    assert load("deviation")([1, 3, 5]) == 2.0


def test_apt_is_for_docker(repository):
    with pytest.raises(InstallError, match="needs Docker"):
        make(repository, RIGHT, apt="bc", sandbox="bubblewrap")


@pytest.mark.docker
def test_a_tool_made_in_docker_may_use_apt_and_one_without_moves_to_bubblewrap(repository):
    code = "def f():\n    import subprocess\n    return int(subprocess.check_output('echo 6*7 | bc', shell=True))"
    assert make(None, code, apt="bc", sandbox="docker", python="3.12")() == load("f")() == 42
    make(repository, RIGHT + "# moved", sandbox="docker", with_="six")
    assert load("deviation", sandbox="bubblewrap")([1, 3, 5]) == 2.0


def test_a_damaged_or_newer_tool_says_so_and_hides_no_other(repository, home, command):
    make(repository, RIGHT)
    stored = home / "versions" / make(repository, wrap="spread.mean").record.version / "tool.json"
    for content, message in ((json.dumps({"format": 99}), "newer"), ("{", "damaged")):
        stored.write_text(content)
        with pytest.raises(ToolboxError, match=message):
            load("mean")
    assert command("list").stdout.startswith("deviation")
    assert make(repository, wrap="spread.mean", rebuild=True)([1, 2]) == 1.5


def test_a_command_that_exists_nowhere_is_reported_as_missing(repository):
    with pytest.raises(MakeError, match="spreadd: not found"):
        make(repository, wrap="spreadd")


def test_an_example_may_rebind_the_users_variable_or_use_one_named_like_a_builtin(repository):
    values, input = [1, 3], [5]  # noqa: F841 - the example names them
    code = RIGHT.replace(">>> deviation([1, 3, 5])", ">>> values = values + input\n    >>> deviation(values)")
    assert make(repository, code).record.evidence[0].status == "passed"
