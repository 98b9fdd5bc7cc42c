"""Both official clients call published packages through the server, and get the tasks' expected values."""

import base64
import json
from pathlib import Path

import pytest
from support.serving import connected, from_typescript, install_typescript, launch, listening

from jupyter_toolmaker import make
from jupyter_toolmaker.cli.benchmark import differences

pytestmark = [pytest.mark.full, pytest.mark.anyio]
CORPUS = Path(__file__).parents[2] / "benchmarks/corpus"
TASKS = sorted(path.parent.name for path in CORPUS.glob("*/task.yaml"))
DRAWING = {"krige_field_samples", "motif_information_logo"}


@pytest.fixture(scope="module")
def corpus(cache, tmp_path_factory):
    """The toolbox, and each tool's example as a client would send it."""
    toolbox, calls = tmp_path_factory.mktemp("corpus"), []
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOOLMAKER_HOME", str(toolbox))
        for name in TASKS:
            tool = make(None, CORPUS / name / "task.yaml", implementation=CORPUS / name / "reference.py")
            text = json.dumps(tool.record.spec.invocation.arguments).replace("/mount/output/", f"{name}/")
            for source, target in tool.record.spec.invocation.mounts:
                text = text.replace(f"/mount/input/{target}", str(CORPUS / name / "data" / source))
            calls.append({"name": name, "arguments": json.loads(text)})
    return toolbox, calls


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("client", ["python", "typescript 1", "typescript 2"])
async def test_every_corpus_tool_gives_its_expected_result(corpus, client, transport, monkeypatch):
    toolbox, calls = corpus
    monkeypatch.setenv("TOOLMAKER_SHARED", str(toolbox))
    flags = ("--folder", Path.cwd(), "--read-only", CORPUS)
    install_typescript()
    if client == "python":
        async with connected(*flags, transport=transport) as python:
            got = (await python.list_tools()).model_dump(by_alias=True)
            got["results"] = [(await python.call_tool(**call)).model_dump(by_alias=True) for call in calls]
    elif transport == "stdio":
        got = from_typescript(int(client[-1]), launch(*flags), calls)
    else:
        with listening(*flags) as (url, token):
            got = from_typescript(int(client[-1]), {"url": url, "token": token}, calls)

    assert [tool["name"] for tool in got["tools"]] == TASKS
    for name, result in zip(TASKS, got["results"], strict=True):
        expected = json.loads((CORPUS / name / "expected.json").read_text())
        assert not result.get("isError"), result
        assert not differences(result["structuredContent"], expected["example"]["result"], expected.get("rtol", 1e-6))
        linked = {part["name"] for part in result["content"] if part["type"] == "resource_link"}
        assert linked >= {Path(file).name for file in expected["example"].get("files", ())}
        if name in DRAWING:
            image = next(part for part in result["content"] if part["type"] == "image")
            assert base64.b64decode(image["data"]) == next(Path(name).glob("*.png")).read_bytes()
