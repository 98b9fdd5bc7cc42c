import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from support.jupyter import JupyterServer
from support.processes import ends, runs, soon
from support.repositories import RUN, SPREAD, commit
from support.stories import copy_of

from jupyter_toolmaker import make
from jupyter_toolmaker.toolbox.store import Toolbox

API = "toolmaker/api/"
ROUTES = [
    ("GET", "tools"),
    ("GET", "search?query=total"),
    ("GET", "tools/total"),
    ("GET", "tools/total/disk"),
    ("GET", "makes"),
    ("GET", "makes/0a-0b"),
    ("DELETE", "tools/total"),
    ("POST", "tools/total/inputs"),
    ("POST", "tools/total/call"),
    ("POST", "tools/total/run"),
    ("POST", "tools/total/export"),
    ("POST", "doctor"),
]
TOTAL = """def total(numbers: Path, output: Path, /) -> float:
    import spread

    mean = spread.mean([float(line) for line in numbers.read_text().split()])
    print("read them")
    output.write_text(str(mean))
    return mean
"""


@pytest.fixture(scope="module")
def server(cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with JupyterServer(folder) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLMAKER_HOME", str(server.home))
        make(commit(folder / "spread", SPREAD), TOTAL)
        yield server


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_every_route_needs_authentication(server, method, path):
    # With a cookie to match, so that it is not the XSRF check that refuses.
    forged = {"cookies": {"_xsrf": "abcd"}, "headers": {"X-XSRFToken": "abcd"}}
    assert requests.request(method, server.url + API + path, timeout=60, **forged).status_code == 403
    assert Toolbox(server.home).get("total")


def test_routes_are_only_under_the_base_url(server):
    assert server.url.endswith("/user/a/")
    assert server.ask("GET", API + "tools").ok
    assert server.ask("GET", f"../../{API}tools").status_code == 404


def test_a_user_who_may_only_read_can_neither_call_nor_delete(tmp_path):
    (tmp_path / "config").mkdir()
    (tmp_path / "config/jupyter_server_config.py").write_text(
        "from jupyter_server.auth import Authorizer\n"
        "class Reader(Authorizer):\n"
        "    def is_authorized(self, handler, user, action, resource):\n"
        "        return (action, resource) == ('read', 'toolmaker')\n"
        "c.ServerApp.authorizer_class = Reader\n"
    )
    with JupyterServer(tmp_path) as server:
        refused = [(method, path) for method, path in ROUTES if server.ask(method, API + path).status_code == 403]
    assert refused == [route for route in ROUTES if route[0] != "GET"]


def test_a_call_reads_and_writes_beside_the_notebook(server):
    (server.root / "study").mkdir()
    (server.root / "study/n.txt").write_text("1 2 6")
    form = {"values": {"numbers": "n.txt", "output": "mean.txt"}, "folder": "study"}
    outcome = server.ask("POST", API + "tools/total/call", json=form).json()
    assert (outcome["result"], outcome["printed"], outcome["files"]) == ("3.0", "read them\n", ["mean.txt"])
    assert (server.root / "study/mean.txt").read_text() == "3.0"


@pytest.mark.parametrize(
    ("path", "body", "status", "words"),
    [
        ("tools/totl/call", "{}", 404, "Did you mean total?"),
        ("tools/..%2F..%2Fnames%2Ftotal/call", "{}", 404, "has no tool"),
        ("tools/total@..%2F/call", "{}", 404, "does not name one version"),
        ("tools/total/call", "{", 400, "malformed"),
        ("tools/total/call", '{"values": {"numbers": 1}}', 400, "malformed"),
        ("tools/total/call", '{"folder": ".."}', 400, "not a folder of this server"),
        ("tools/total/call", '{"folder": "/"}', 400, "not a folder of this server"),
        ("tools/total/export", '{"format": "../x"}', 400, "malformed"),
        ("tools/total/export", '{"folder": ".."}', 400, "not a folder of this server"),
        ("tools/total/call", "{}", 200, "`numbers` has no default"),
    ],
)
def test_a_bad_call_is_told_why(server, path, body, status, words):
    answer = server.ask("POST", API + path, data=body)
    assert answer.status_code == status
    assert words in (answer.json().get("message") or answer.json()["error"])


def test_a_damaged_tool_hides_no_other_and_the_stamp_follows_the_list(server):
    toolbox, stamp = Toolbox(server.home), server.ask("GET", API + "makes").json()["stamp"]
    damaged = copy_of(toolbox, toolbox.get("total"), "damaged")
    (toolbox.folder(damaged.version) / "tool.json").write_text("{")
    assert [tool["name"] for tool in server.ask("GET", API + "tools").json()] == ["total"]
    assert server.ask("GET", API + "makes").json()["stamp"] != stamp
    assert "is damaged" in server.ask("GET", API + "tools/damaged").json()["message"]


def test_a_make_in_a_terminal_shows_as_running_until_its_process_is_killed(server, tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_HOME", str(server.home))
    (tmp_path / "slow.py").write_text(
        'def slow():\n    """\n    >>> slow()\n    """\n    import spread, time\n    time.sleep(600)\n'
    )
    command = ["-m", "jupyter_toolmaker", "make", tmp_path / "slow.py", "--repo", commit(tmp_path / "spread", SPREAD)]

    def makes():
        return [(row["state"], row["doing"]) for row in server.ask("GET", API + "makes").json()["makes"]]

    with subprocess.Popen([sys.executable, *command], stderr=subprocess.DEVNULL) as process:
        seen = soon(lambda: makes() == [("running", "Running the examples")], 300)
        process.kill()
    assert seen
    assert soon(lambda: makes() == [("failed", "The make's process ended. Run the cell again to resume.")])
    run = server.ask("GET", API + "makes").json()["makes"][0]["run"]
    assert "Stopped" in json.dumps(server.ask("GET", f"{API}makes/{run}").json()["cells"][0])


def test_a_call_ends_with_a_killed_server(tmp_path, home):
    make(None, RUN, python="3.12")
    with JupyterServer(tmp_path) as server, ThreadPoolExecutor() as threads:
        assert server.home == home
        body = {"values": {"code": "os.system('sleep 600.6161')"}}
        threads.submit(server.ask, "POST", API + "tools/run/call", json=body)
        began = soon(lambda: runs(r"^sleep 600\.6161"))
        server.kill()
    assert began and ends(r"^sleep 600\.6161")
