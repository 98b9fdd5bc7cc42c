"""Scripts as papers have them: absl's flags, a library that is too new, a folder that git did not keep."""

import json

import pytest
from support.repositories import commit

from jupyter_toolmaker import make

pytestmark = pytest.mark.full


def test_absl_flags_are_read_without_running_the_script(tmp_path):
    script = """
        import json, sys
        from absl import flags
        flags.DEFINE_float("learning_rate", 0.01, "The step's size.")
        flags.DEFINE_boolean("early_stop", True, "Stop early.")
        flags.FLAGS(sys.argv, known_only=True)
        print(json.dumps({"rate": flags.FLAGS.learning_rate, "stop": flags.FLAGS.early_stop}))
    """
    tool = make(commit(tmp_path / "lab", {"train.py": script}, "2020-09-01"), wrap="train.py")
    assert "learning_rate: float = 0.01, early_stop: bool = True" in str(tool.__signature__)
    assert json.loads(tool(learning_rate=-0.5, early_stop=False)["stdout"]) == {"rate": -0.5, "stop": False}


def test_a_script_that_stops_at_a_removed_name_is_repaired_with_no_example(tmp_path):
    script = "import networkx\npath = networkx.path_graph(42)\nprint(len(path.node))"
    assert make(commit(tmp_path / "lab", {"size.py": script}, "2021-03-01"), wrap="size.py")()["stdout"] == "42\n"


def test_a_folder_for_results_that_git_did_not_keep_is_there(tmp_path):
    script = "open('results/{}.txt'.format('sum'), 'w').write(str(40 + 2))"
    [written] = make(commit(tmp_path / "lab", {"add.py": script}, "2024-03-01"), wrap="add.py")()["files"]
    assert written.parent.name == "results" and written.read_text() == "42"
