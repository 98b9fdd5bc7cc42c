"""A make in a kernel that no extension listens to: nbclient, papermill, VS Code."""

from contextlib import contextmanager
from itertools import count

from jupyter_client.manager import start_new_kernel
from support.kernels import run_cells, shown
from support.model import accept, submit
from support.processes import soon
from support.repositories import RIGHT, SPREAD, STUB, commit
from support.stories import Gate


@contextmanager
def attended():
    """A kernel as a front end with a user holds it. Gives a way to run a cell, and what is heard afterwards."""
    manager, client = start_new_kernel(startup_timeout=180)

    def run(code):
        heard = []
        client.execute_interactive(code, allow_stdin=True, output_hook=lambda m: heard.append(str(m["content"])))
        return "\n".join(heard)

    try:
        run("%load_ext jupyter_toolmaker")
        yield run, (str(client.get_iopub_msg(timeout=180)["content"]) for _ in count())
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def test_the_story_shows_once_and_background_blocks_where_nobody_attends(tmp_path):
    made, used = run_cells(
        f"%%maketool {commit(tmp_path / 'spread', SPREAD)} --background\n{RIGHT}", "deviation([0, 3, 6])"
    )
    assert len(made.outputs) == 1
    for kind in ("text/plain", "text/html"):
        assert shown(made, kind).count("Running the examples") == shown(made, kind).count("What was checked") == 1
    assert shown(used) == "3.0"


def test_a_background_make_sees_the_variables_as_they_were_and_is_not_started_twice(tmp_path, model):
    gate = Gate(submit(RIGHT))
    model.replies += [gate, accept()]
    stub = STUB.replace("[1, 3, 5]", "list(sample)").replace("The sample", "The lock-free")
    cell = f"%%maketool {commit(tmp_path / 'spread', SPREAD)} --background\n{stub}"
    with attended() as (run, _):
        run("import threading; sample, lock = (1, 3, 5), threading.Lock()")
        run(cell)
        assert "NameError" in run("sample = None; deviation")
        assert soon(lambda: gate.reached, 300)
        assert "HBox" in run(cell)
        gate.open()
        assert soon(lambda: "'3.0'" in run("deviation([0, 3, 6])"), 300)
        assert "HBox" not in run(cell)
    assert len(model.requests) == 2


def test_a_background_make_says_why_it_could_not_begin(tmp_path):
    with attended() as (run, heard):
        run(f"%%maketool {commit(tmp_path / 'spread', SPREAD)} --background\n{STUB}")
        assert any("needs an AI model" in text for text in heard)


def test_a_background_make_ends_with_its_kernel(tmp_path, model, home):
    gate = Gate(submit(RIGHT))
    model.replies.append(gate)
    with attended() as (run, _):
        run(f"%%maketool {commit(tmp_path / 'spread', SPREAD)} --background\n{STUB}")
        assert soon(lambda: gate.reached, 300)
    (journal,) = home.glob("makes/*.jsonl")
    assert soon(lambda: '"resumable":true' in journal.read_text())
    gate.open()
