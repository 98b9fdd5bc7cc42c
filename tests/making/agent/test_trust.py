"""What the agent's code must pass, and what the model gets to see."""

import json
from pathlib import Path

import pandas as pd
import pytest
from support.model import accept, act, fault, refuse, submit
from support.repositories import RIGHT, STUB

from jupyter_toolmaker import make
from jupyter_toolmaker.errors import SpecError

PRIVATE = '''def spread_of(table: pd.DataFrame, more_csv: str) -> float:
    """The variance of `dose` in both tables.

    >>> spread_of(patients, "more.csv") > 1e6
    True
    """
'''
BODY = """    import pandas as pd, spread
    doses = pd.concat([table, pd.read_csv(more_csv)]).dose
    print(table, doses)
    {}
    return spread.variance(list(doses))
"""


def test_a_look_alike_is_refused_and_the_review_tries_its_own_cases(model, repository, command):
    look_alike = STUB + "    import statistics\n    return statistics.stdev(values)"
    model.replies = [
        submit(look_alike),
        submit(RIGHT),
        act("try_cases", cases=["print(deviation([2, 2]))", "deviation([1])"]),
        refuse("It does not say that it divides by n - 1."),
        act("submit", reasoning="Say so.", code=RIGHT, choices=["It divides by n - 1."]),
        act("try_cases", cases=["print(deviation([0, 2]))"]),
        accept(),
    ]
    tool = make(repository, STUB)
    assert "none of the repository's functions" in model.last_heard(1)
    assert "--> 0.0" in model.last_heard(3) and "ZeroDivisionError" in model.last_heard(3)
    assert "ZeroDivisionError" in model.last_heard(4), "the author sees what the review tried"
    assert tool.__doc__.endswith("- It divides by n - 1.")
    assert "1 further example" in next(check.detail for check in tool.record.evidence if check.name == "review")
    sent = command("sent", "deviation").stdout
    assert all(message["content"] in sent for request in model.requests for message in request["messages"])


def test_private_values_never_reach_the_model_even_through_errors_or_its_shell(model, repository):
    patients = pd.DataFrame({"name": ["Zebulon", "Quentina"], "dose": [91237.5, 84611.25]})  # noqa: F841
    Path("more.csv").write_text("name,dose\nXanthippe,77319.5\n")
    model.replies = [
        act("shell", command="grep -r . $TOOLMAKER_INPUT"),
        submit(PRIVATE + BODY.format("if doses.max() > 1e4: raise KeyError(table.name[0])")),
        submit(PRIVATE + BODY.format("if doses.max() > 1e4: raise type(table.name[0], (Exception,), {})()")),
        submit(PRIVATE + BODY.format("doses = doses.clip(upper=100 + doses.min())")),
        submit(PRIVATE + BODY.format("")),
    ]
    model.replies[1:] = [reply for attempt in model.replies[1:] for reply in (attempt, accept())]
    tool = make(repository, PRIVATE, private=True)
    everything = json.dumps(model.requests)
    assert not [
        value for value in ("Zebulon", "Quentina", "Xanthippe", "91237", "84611", "77319") if value in everything
    ]
    assert "name,dose" in model.last_heard(1)
    assert "it raises KeyError." in model.last_heard(3) and "it raises an exception." in model.last_heard(5)
    assert "runs, but fails its checks" in model.last_heard(7)
    assert tool.record.evidence[0].detail.endswith("1 of them with an expected answer")


def test_where_no_stand_in_can_be_made_the_user_is_asked_for_one(model, repository):
    stub = 'def size(scan_path: str) -> float:\n    """\n    >>> size("scan.nii")\n    """'
    Path("scan.nii").write_bytes(b"Zebulon")
    with pytest.raises(SpecError, match=r"stand-in for scan\.nii.*--stand-in"):
        make(repository, stub, private=True)
    Path("phantom.nii").write_bytes(b"phantom")
    model.replies = [
        submit(stub + "\n    import spread\n    return spread.mean(open(scan_path, 'rb').read())"),
        accept(),
    ]
    make(repository, stub, private=True, stand_in="scan.nii=phantom.nii")
    assert "phantom" in model.last_heard(0) and "Zebulon" not in json.dumps(model.requests)


def test_a_server_with_no_tool_calling_and_no_eyes_is_spoken_to_in_text(model, repository):
    code = RIGHT.replace("    return", "    open('a.png', 'wb').write(b'\\x89PNG IEND')\n    return")
    model.replies = [
        fault(400, "registry/smol does not support tools"),
        'Let me look. {"name": "read", "arguments": {"path": "spread.py"}}',
        f"The root of the variance.\n```python\n{code}```",
        fault(400, "invalid content type: image_url"),
        '{"name": "judge", "arguments": {"reasons": "Fine.", "acceptable": true}}',
    ]
    assert make(repository, STUB)([1, 3, 5]) == 2.0
    assert not any("tools" in request for request in model.requests[1:])
    first, second = model.requests[1]["messages"], model.requests[2]["messages"]
    assert [message["role"] for message in second] == ["system", "user", "assistant", "user"]
    assert second[:2] == first, "a prompt begins as the one before did, so that a server can cache it"
    assert model.last_heard(3)[1]["image_url"]["url"].startswith("data:image/png;base64,")
