import base64
import json
import socket
import subprocess
import uuid

import anyio
import httpx2
import pytest
from mcp import MCPError, types
from support.processes import ends, runs, soon
from support.repositories import RIGHT, SPREAD, commit
from support.serving import connected, from_typescript, install_typescript, launch, listening

from jupyter_toolmaker import load

pytestmark = pytest.mark.anyio
DRAW = {"numbers_file": "numbers.txt", "output_png": "figures/grey.png", "pause": 0.6}
HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
SLEEP = "def sleep(marker: str):\n    import subprocess\n    subprocess.run(['bash', '-c', 'echo asleep; sleep 600; : ' + marker])\n"
# Each transport, and each era of the protocol. The other two pairs only repeat what these show.
WAYS = [
    ("stdio", "legacy"),
    ("http", "auto"),
    pytest.param("stdio", "auto", marks=pytest.mark.full),
    pytest.param("http", "legacy", marks=pytest.mark.full),
]


def said(result):
    return "\n".join(part.text for part in result.content if part.type == "text")


async def names(client):
    return [tool.name for tool in (await client.list_tools()).tools]


async def refusal(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    assert result.is_error, result
    return said(result)


async def fall_asleep(client, tasks, marker):
    asleep = anyio.Event()

    async def hear(progress, total, message):
        if message == "asleep":
            asleep.set()

    tasks.start_soon(client.call_tool, "sleep", {"marker": marker}, None, hear)
    with anyio.fail_after(120):
        await asleep.wait()


@pytest.mark.parametrize(("transport", "mode"), WAYS)
async def test_the_python_client_lists_calls_cancels_and_hears_of_new_tools(add, data, transport, mode):
    changed, heard, strays = anyio.Event(), [], []

    async def on_message(message):
        if isinstance(message, types.ToolListChangedNotification):
            changed.set()
        elif isinstance(message, Exception):
            strays.append(message)

    async def hear(progress, total, message):
        heard.append((progress, message))

    async with connected("--folder", data, transport=transport, mode=mode, message_handler=on_message) as client:
        chart, deviation = (await client.list_tools()).tools
        assert (chart.name, chart.input_schema["required"]) == ("chart", ["numbers_file", "output_png"])
        assert deviation.input_schema["properties"] == {"values": {"type": "array", "items": {}}}
        assert str(data) in client.instructions and client.server_capabilities.tools.list_changed
        assert (await client.call_tool("deviation", {"values": [1, 3, 5]})).structured_content == {"result": 2.0}

        result = await client.call_tool("chart", DRAW, progress_callback=hear)
        figure = data / "figures/grey.png"
        assert result.structured_content == {"mean": 30, "nothing": None, "figure": str(figure)}
        assert json.loads(result.content[0].text) == result.structured_content and "not JSON" in said(result)
        assert "drawing" in dict(heard).values() and heard == sorted(heard)
        (image,) = (part for part in result.content if part.type == "image")
        assert (base64.b64decode(image.data), image.mime_type) == (figure.read_bytes(), "image/png")
        links = {part.name: part.uri for part in result.content if part.type == "resource_link"}
        assert (await client.read_resource(links["mean.txt"])).contents[0].text == "30.0"
        assert (await client.read_resource(links["grey.png"])).contents[0].blob == image.data
        assert {resource.uri for resource in (await client.list_resources()).resources} == set(links.values())

        with anyio.fail_after(60):
            if mode == "legacy":
                add(SLEEP)
                await changed.wait()
            else:
                async with client.listen(tools_list_changed=True) as changes:
                    add(SLEEP)
                    await anext(aiter(changes))
        assert await names(client) == ["chart", "deviation", "sleep"]

        marker = uuid.uuid4().hex
        async with anyio.create_task_group() as tasks:
            await fall_asleep(client, tasks, marker)
            assert not (await client.call_tool("deviation", {"values": [1, 3]})).is_error
            tasks.cancel_scope.cancel()
        assert await anyio.to_thread.run_sync(ends, marker)
        assert "ZeroDivisionError" in await refusal(client, "deviation", values=[1])
    assert not strays


@pytest.mark.parametrize(
    ("major", "transport"),
    [(2, "http"), *(pytest.param(*way, marks=pytest.mark.full) for way in ((1, "stdio"), (2, "stdio"), (1, "http")))],
)
def test_the_typescript_client_passes_a_file_and_gets_a_figure(add, data, major, transport):
    install_typescript()
    calls = [{"name": "chart", "arguments": DRAW}, {"name": "deviation", "arguments": {"values": [1, 3, 5]}}]
    if transport == "stdio":
        got = from_typescript(major, launch("--folder", data), calls)
    else:
        with listening("--folder", data) as (url, token):
            got = from_typescript(major, {"url": url, "token": token}, calls)
    assert [tool["name"] for tool in got["tools"]] == ["chart", "deviation"] and not got["errors"]
    chart, deviation = got["results"]
    assert (chart["structuredContent"]["mean"], deviation["structuredContent"]) == (30, {"result": 2})
    (image,) = (part["data"] for part in chart["content"] if part["type"] == "image")
    assert base64.b64decode(image) == (data / "figures/grey.png").read_bytes()
    assert got["files"]["grey.png"]["blob"] == image and "drawing" in got["progress"]


async def test_files_outside_the_named_folders_are_neither_read_nor_written(add, data, tmp_path, home):
    private, reference = tmp_path / "my data, private", tmp_path / "reference"
    for folder in (private, reference, data / "out"):
        folder.mkdir()
    for file in (private / "notes.txt", private / "notes", reference / "known.txt", data / "reads.bam"):
        file.write_text("7\n")
    (data / "link.txt").symlink_to(private / "notes.txt")
    (data / "dangling.png").symlink_to(private / "new.png")
    (data / "reads.bam.bai").symlink_to(private / "notes.txt")
    (data / "out/away").symlink_to(private)
    add("def peek(value):\n    import os\n    return open(value).read() if os.path.isfile(value) else 'no file'\n")
    add("def inside(folder: str):\n    import glob\n    return glob.glob(folder + '/*/*')\n")
    add("def rows(table: pd.DataFrame):\n    return len(table)\n")
    add(
        "def scatter(output_dir: str):\n    import os\n    os.makedirs(output_dir + '/away', exist_ok=True)\n"
        "    for name in ('/away/notes.txt', ', private.txt'):\n        open(output_dir + name, 'w').write('new')\n"
    )

    def state():
        return {path: path.read_text() for folder in (private, reference) for path in folder.iterdir()}

    before = state()
    async with connected("--folder", data, "--read-only", reference) as client:

        async def result(name, **arguments):
            return (await client.call_tool(name, arguments)).structured_content["result"]

        for path in (reference / "known.txt", (reference / "known.txt").as_uri()):
            assert await result("peek", value=str(path)) == "7\n"
        outside = [private / "notes.txt", private / "absent.txt", "../my data, private/notes.txt", "link.txt"]
        outside += ["out/away/notes.txt", "reads.bam", (private / "notes.txt").as_uri(), {"a": [["link.txt"]]}]
        for value in outside:
            given = value if isinstance(value, dict) else str(value)
            assert "--folder" in await refusal(client, "peek", value=given), value
        assert await result("peek", value=str(private / "notes")) == "no file"
        assert "out/away is a link that leaves" in await refusal(client, "inside", folder="out")
        assert "--folder" in await refusal(client, "inside", folder="..")
        assert "--folder" in await refusal(client, "rows", table=str(private / "notes.txt"))

        for path in (private / "new.png", reference / "known.txt", "dangling.png", "link.txt", "out/away/new.png"):
            assert "--folder" in await refusal(client, "chart", numbers_file="numbers.txt", output_png=str(path)), path
        assert "FileExistsError" in await refusal(client, "scatter", output_dir="out")
        await result("scatter", output_dir=str(data))
        assert [path.name for path in data.glob("toolmaker-output/**/*.txt")] == ["my data, private.txt"]
        assert not (tmp_path / "my data, private.txt").exists()
        for path in (private / "notes.txt", data / "numbers.txt"):
            with pytest.raises(MCPError, match="no file that a call wrote"):
                await client.read_resource(path.as_uri())
        assert "--allow-make" in await refusal(client, "make_tool", source=str(data))
    assert state() == before


async def test_a_large_toolbox_is_searched_and_every_result_reaches_the_client(add, tmp_path, home, monkeypatch):
    long = "a_very_long_name_" * 5
    add(f'def {long}x(α: int, /, *rest: int) -> int:\n    """Adds up marbles."""\n    return α + sum(rest)\n')
    add(f"def {long}y() -> list[int]:\n    return list(range(50_000))\n")
    add("def call_tool() -> int:\n    return 0.5\n")
    add("def theirs() -> str:\n    return 'shared'\n", toolbox=tmp_path / "lab")
    add("def online() -> str:\n    return 'shared'\n", toolbox=tmp_path / "lab", network=True)
    monkeypatch.setenv("TOOLMAKER_SHARED", "../lab")
    monkeypatch.setenv("TOOLMAKER_SEARCH_BY_MEANING", "0")
    async with connected("--max-listed", 6) as client:

        async def search(query):
            return (await client.call_tool("search_tools", {"query": query})).structured_content["tools"]

        async def call(name, **arguments):
            return await client.call_tool("call_tool", {"name": name, "arguments": arguments})

        assert await names(client) == ["search_tools", "call_tool"]
        (adder,) = await search("total the marbles")
        first, _ = adder["inputSchema"]["properties"]
        assert len(f"mcp__toolmaker__{adder['name']}") <= 64 and first.isascii()
        assert (await call(adder["name"], **{first: 1.0, "rest": [2, 3]})).structured_content == {"result": 6}

        large = await call(f"{long}y")
        assert len(said(large)) < 5000 and large.structured_content["result_file"].startswith(str(home / "mcp"))
        assert json.loads((await client.read_resource(large.content[-1].uri)).contents[0].text)[-1] == 49_999
        misfit = await call((await search("call_tool"))[0]["name"])
        assert misfit.is_error and said(misfit).endswith("0.5")

        assert (await call("theirs")).structured_content == {"result": "shared"}
        assert "only you can grant" in said(await call("online")) and not await search("online")
        assert "Did you mean deviation" in said(await call("deviaton"))
        assert "must be list" in said(await call("deviation", values=3))
        assert (await client.call_tool("search_tools", {"query": "mrables"})).structured_content[
            "did_you_mean"
        ] == "marbles"
        assert "Did you mean `query`" in await refusal(client, "search_tools", qeury="x")
        assert "`$.limit`" in await refusal(client, "search_tools", query="x", limit=0)
        # With no folder named, the user's working folder is no more open than any other.
        (tmp_path / "work/numbers.txt").write_text("1\n")
        assert "--folder" in said(await call("chart", **DRAW | {"numbers_file": str(tmp_path / "work/numbers.txt")}))


@pytest.mark.full
async def test_a_client_makes_tools_only_from_what_it_may_read(add, data, tmp_path, site):
    outside, inside = commit(tmp_path / "spread", SPREAD), commit(data / "spread", SPREAD)
    (tmp_path / "notes.txt").write_text("private")
    async with connected("--folder", data, "--allow-make") as client:
        made = await client.call_tool("make_tool", {"source": str(inside), "spec": RIGHT.replace("sample", "usual")})
        assert not made.is_error and made.structured_content["name"].startswith("deviation@"), made
        call = {"name": made.structured_content["name"], "arguments": {"values": [1, 3, 5]}}
        assert (await client.call_tool("call_tool", call)).structured_content == {"result": 2.0}
        assert load("deviation").record.code == RIGHT

        peek = f'def peek(path):\n    """\n    >>> peek("{tmp_path}/notes.txt")\n    1\n    """\n    return open(path).read()'
        assert "--folder" in await refusal(client, "make_tool", source="spread", spec=peek)
        assert "--folder" in await refusal(client, "make_tool", source=str(outside), spec=RIGHT)
        assert "kind of address" in await refusal(client, "make_tool", source=outside.as_uri(), spec=RIGHT)
        assert "private address" in await refusal(client, "make_tool", source=f"{site.url}/a.zip", spec=RIGHT)
        assert "unknown field `env`" in await refusal(client, "make_tool", source="spread", env=["HOME"])
        assert not site.visits


@pytest.mark.full
async def test_a_cancelled_make_ends_and_a_made_tool_is_listed(data):
    marker, source = uuid.uuid4().hex, str(commit(data / "spread", SPREAD))
    slow = SLEEP.replace("\n", f'\n    """\n    >>> sleep("{marker}")\n    """\n', 1)

    async with connected("--folder", data, "--allow-make") as client:
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(client.call_tool, "make_tool", {"source": source, "spec": slow})
            assert await anyio.to_thread.run_sync(soon, lambda: runs(marker), 300)
            tasks.cancel_scope.cancel()
        assert await anyio.to_thread.run_sync(ends, marker)
        made = await client.call_tool("make_tool", {"source": source, "wrap": "spread.mean"})
        assert made.structured_content["name"] == "mean" and (await names(client))[0] == "mean"
        assert (await client.call_tool("mean", {"values": [1, 2]})).structured_content == {"result": 1.5}


@pytest.mark.parametrize("ending", ["hang up", pytest.param("terminate", marks=pytest.mark.full)])
def test_the_server_ends_in_the_middle_of_a_call_and_leaves_nothing_running(add, ending):
    add(SLEEP)
    marker, command, pipe = uuid.uuid4().hex, launch(), subprocess.PIPE
    call = {"name": "sleep", "arguments": {"marker": marker}, "_meta": {"progressToken": 1}}
    with subprocess.Popen([command["command"], *command["args"]], stdin=pipe, stdout=pipe, text=True) as server:
        for message in (
            {"id": 1, "method": "initialize", "params": HELLO},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": call},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
        assert any(json.loads(line).get("params", {}).get("message") == "asleep" for line in server.stdout)
        server.terminate() if ending == "terminate" else server.stdin.close()
        assert server.wait(120) == 0 and ends(marker)


def test_http_needs_the_token_and_a_local_origin(home):
    with listening() as (url, token), httpx2.Client(trust_env=False, timeout=60) as http:

        def status(**headers):
            body = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}
            return http.post(url, json=body, headers={"Accept": "application/json, text/event-stream", **headers}).status_code  # fmt: skip

        assert url.startswith("http://127.0.0.1:") and (home / "mcp-token").stat().st_mode & 0o777 == 0o600
        right = f"Bearer {token}"
        assert (status(), status(Authorization=f"{right}x"), status(Authorization=right)) == (401, 401, 200)
        assert status(Authorization=right, Origin="http://example.org") == 403
        assert status(Authorization=right, Host="example.org") == 421


def test_bad_flags_are_named(command, monkeypatch, home):
    assert "is not a folder" in command("mcp", "--folder", "absent", ok=False).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in command("mcp", "--port", taken.getsockname()[1], ok=False).stderr
    assert "Give --folder another" in command("mcp", "--folder", home, ok=False).stderr
    monkeypatch.setenv("TOOLMAKER_MCP_TOKEN", "short")
    assert "is weak" in command("mcp", "--http", ok=False).stderr


async def test_a_client_is_told_of_a_change_in_place(add, data):
    add("def order(values: list):\n    values.sort()\n")
    async with connected("--folder", data) as client:
        assert "changed `values` in place" in said(await client.call_tool("order", {"values": [2, 1]}))
        assert "in place" not in said(await client.call_tool("order", {"values": [1, 2]}))
