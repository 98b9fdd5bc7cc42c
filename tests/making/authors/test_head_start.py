"""The authors' checks run beside a candidate's other checks, and the journal still tells one step at a time."""

import pytest
from support.planted import long_sleep
from support.processes import ends, runs, soon
from support.repositories import commit

from jupyter_toolmaker.core.events import Command, Exit, Output, ignore
from jupyter_toolmaker.core.options import Options
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.making.authors import head_start
from jupyter_toolmaker.making.entry import find_or_make
from jupyter_toolmaker.making.request import new_request

BODY = 'def codon(n: int):\n    """\n    >>> codon(6)\n    2\n    """\n    import lab\n    return lab.codon(n)'


@pytest.fixture(autouse=True)
def roomy_machine(monkeypatch):
    monkeypatch.setattr(head_start, "cores", lambda: 2)
    monkeypatch.setattr(head_start, "_LEAST_MEMORY", 0)


def made(tmp_path, first_line, on_event):
    files = {
        "lab.py": "def codon(n): return n // 3\n",
        "README.md": f">>> {first_line}\n>>> import lab\n>>> lab.codon(9)\n3\n",
    }
    source = commit(tmp_path / "lab", files, "2024-03-01")
    request = new_request(str(source), BODY, Options(python="3.12"), current_settings())
    return find_or_make(request, {}, lambda entry: on_event(entry.event), ignore)


def test_the_comparison_is_a_whole_step_after_the_evidence(tmp_path):
    events = []
    record = made(tmp_path, "pass", events.append)
    steps = [event for event in events if isinstance(event, Command | Exit)]
    assert [type(event) for event in steps] == [Command, Exit] * (len(steps) // 2)
    assert [step.title for step in steps[-4::2]] == ["Gathering evidence", "Comparing with the authors' stored results"]
    began, found = (event.text for event in events[events.index(steps[-2]) :] if isinstance(event, Output))
    assert "beside the other checks" in began
    assert found == record.evidence[-1].detail == "1 of 1 of the authors' stored results reproduced"


def test_an_interrupt_during_the_evidence_ends_the_comparison(tmp_path, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_AUTHORS_SECONDS", "600")
    marker = long_sleep()

    def interrupt(event):
        if isinstance(event, Command) and event.title == "Gathering evidence":
            assert soon(lambda: runs(marker))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        made(tmp_path, f"_ = __import__('os').system('sleep {marker}')", interrupt)
    assert ends(marker)
