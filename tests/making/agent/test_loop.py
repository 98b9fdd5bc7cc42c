"""The agent against a scripted endpoint, in a real sandbox."""

import json
import textwrap

import msgspec
import pytest
from support.model import accept, act, fault, refuse, submit
from support.model_wire import chunk, piece, streamed
from support.repositories import RIGHT, SPREAD, STUB, WRONG, commit

from jupyter_toolmaker import load, make
from jupyter_toolmaker.errors import BudgetError, InstallError, MakeError, ModelError, SpecError
from jupyter_toolmaker.making.agent.actions import Changes


def pdf(text):
    stream = f"BT /F1 12 Tf 20 100 Td ({text}) Tj ET"
    page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 400 200]/Contents 4 0 R/Resources<</Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        page,
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
    ]
    return (
        "%PDF-1.4\n"
        + "".join(f"{n} 0 obj{body}\nendobj\n" for n, body in enumerate(objects, 1))
        + "trailer<</Root 1 0 R>>"
    ).encode()


def test_the_model_gets_the_map_and_the_paper_and_can_look_around(model, repository, site, monkeypatch):
    monkeypatch.setenv("TOOLMAKER_ALLOWED_HOSTS", "127.0.0.1")
    site.pages["/paper.pdf"] = pdf("The deviation follows Bessel.")
    site.pages["/docs"] = (200, {"Content-Type": "text/html"}, b"<script>noise</script><p>From the docs.</p>")
    site.pages["/away"] = (302, {"Location": f"http://localhost:{site.port}/docs"}, b"")
    looks = {
        "spread.py f": act("list"),
        "spread.py:1:def mean": act("search", pattern="def m.an"),
        "try.py": act("write", path="try.py", content="import spread; print(spread.mean([1, 'it''s' and 2]))"),
        "1.5": act("shell", command="python $TMPDIR/try.py"),
        "No such file": act("read", path="gone.py"),
        "From the docs.": act("fetch", url=f"{site.url}/docs"),
        "private address": act("fetch", url=f"{site.url}/away"),
    }
    model.replies = [*looks.values(), submit(RIGHT), accept()]
    tool = make(repository, STUB, paper=f"{site.url}/paper.pdf")

    assert "variance(values, ddof=1)" in model.last_heard(0) and "follows Bessel" in model.last_heard(0)
    for number, expected in enumerate(looks, 1):
        assert expected in model.last_heard(number)
    assert len(model.requests[-1]["messages"]) == 2, "the review has a context of its own"
    assert (tool([1, 3, 5]), tool.record.author, tool.record.usage.calls) == (2.0, "model", 9)


def test_a_diagnosis_may_change_the_environment(model, repository):
    code = RIGHT.replace("    import spread", "    import os, spread\n    os.environ['LAB_MODE']")
    model.replies = [
        submit(code),
        submit(code, "It needs a variable.", variables=["LAB_MODE=a=b"], pip=["six==1.15.0"]),
        accept(),
    ]
    tool = make(repository, STUB)
    assert "KeyError: 'LAB_MODE'" in model.last_heard(1)
    assert ("six", "1.15.0") in [(package.name, package.version) for package in tool.record.lock.pypi]
    earlier_form = msgspec.convert({"variables": {"LAB_MODE": "a=b"}}, Changes)
    assert earlier_form.applied_to(tool.record.recipe).variables == tool.record.recipe.variables
    assert dict(tool.record.recipe.variables)["LAB_MODE"] == "a=b"


def test_bad_replies_and_refusals_go_back_to_the_model(model, repository):
    broken = {"tool_calls": [{"id": "1", "type": "function", "function": {"name": "submit", "arguments": "{oops"}}]}
    answers = [
        ("I think so.", "Answer by calling"),
        (broken, "malformed"),
        (act("teleport"), "no action `teleport`"),
        (submit("def deviation(:"), "Syntax error"),
        (submit("def deviation(numbers): return 2.0"), "exactly the stub's parameters"),
        (submit(WRONG), "got: 4.0"),
        (submit(WRONG), "same as an earlier attempt"),
    ]
    model.replies = [
        *(reply for reply, _ in answers),
        submit(RIGHT),
        refuse("It ignores NaN."),
        submit(RIGHT + "# again"),
        accept(),
    ]
    assert make(repository, STUB).record.code.endswith("# again")
    for number, (_, expected) in enumerate(answers, 1):
        assert expected in model.last_heard(number)
    assert "It ignores NaN." in model.last_heard(-2) and "The attempts so far" in model.last_heard(-2)


def test_a_model_that_goes_in_circles_is_stopped(model, repository):
    model.replies = [act("list")] * 50
    with pytest.raises(ModelError, match="only repeated themselves"):
        make(repository, STUB)
    assert len(model.requests) == 5


def test_a_reply_cut_at_its_length_is_asked_for_once_more_and_the_make_resumes(model, repository):
    cut = streamed(piece("submit", json.dumps({"reasoning": "", "code": WRONG})), finish="length")
    model.replies = [cut, cut, cut, submit(RIGHT), accept()]
    with pytest.raises(ModelError, match="cut off twice at its length limit"):
        make(repository, STUB)
    assert [request.get("max_tokens") for request in model.requests] == [None, 16_000]
    assert "cut off" in model.last_heard()
    assert make(repository, STUB)([1, 3, 5]) == 2.0 and "got: 4.0" not in json.dumps(model.requests)


def test_an_exhausted_budget_keeps_the_trajectory_and_a_rerun_does_not_pay_again(model, repository, home):
    model.replies = [act("list"), submit(WRONG), submit(RIGHT), accept()]
    with pytest.raises(BudgetError, match="--max-cost"):
        make(repository, STUB, max_cost=0.005)
    assert len(model.requests) == 2
    assert "got: 4.0" in next(home.glob("makes/*.jsonl")).read_text()
    assert make(repository, STUB).record.usage.calls == 2
    assert len(model.requests) == 4


def test_a_failed_rebuild_leaves_the_working_tool_and_a_hint_goes_on_from_it(model, repository):
    model.replies = [submit(RIGHT), accept(), act("give_up", reason="It has no such method.")]
    version = make(repository, STUB).record.version
    with pytest.raises(MakeError, match="It has no such method"):
        make(repository, STUB, rebuild=True)
    assert load("deviation").record.version == version
    model.replies = [submit(RIGHT + "# hinted"), accept()]
    assert make(repository, STUB, hint="Say so in a comment.").record.version != version
    assert "Say so in a comment." in model.last_heard(3) and "** 0.5" in model.last_heard(3)
    assert load(f"deviation@{version[:6]}").record.code == RIGHT


def test_the_context_stays_within_a_window_that_turns_out_smaller(model, repository):
    def within(reply):
        def answer(request):
            if len(json.dumps(request)) < 20_000:
                return reply
            model.replies.insert(0, answer)
            return fault(400, "This model's maximum context length is 5000 tokens")

        return answer

    floods = [act("shell", command=f"seq {n} 9000") for n in range(6)]
    model.replies = list(map(within, [*floods, submit(RIGHT), accept()]))
    assert make(repository, STUB)([1, 3, 5]) == 2.0
    assert all("def deviation" in request["messages"][1]["content"] for request in model.requests)


def test_plain_words_become_a_stub_that_sees_only_what_the_user_named(model, repository, capsys):
    heights, password = [1, 3, 5], "hunter2"  # noqa: F841 - the make looks them up
    model.replies = [
        act("draft", stub=STUB.replace("[1, 3, 5]", "password")),
        act("draft", stub=STUB.replace("[1, 3, 5]", "heights")),
        submit(RIGHT),
        accept(),
    ]
    tool = make(repository, "the standard deviation of `heights`, with no password")
    assert "`password`, which is not defined" in model.last_heard(1)
    assert "hunter2" not in json.dumps(model.requests)
    story = capsys.readouterr().err
    assert story.index("that the AI model drafted") < story.index("Attempt 1")
    assert (tool.__name__, tool(heights)) == ("deviation", 2.0)


def test_the_model_mends_an_install_where_the_rules_end(model, tmp_path):
    repository = commit(
        tmp_path / "spread",
        {
            "spread.py": "assert 'UNLOCKED' in open(__file__[:-2] + 'cfg').read()\n"
            + textwrap.dedent(SPREAD["spread.py"]),
            "spread.cfg": "LOCKED\n",
        },
    )
    model.replies = [
        act("shell", command="cat spread.cfg; touch litter; ls $TOOLMAKER_INPUT"),
        act("change_recipe", diagnosis="A guess.", changes={"run": ["false"]}),
        act(
            "change_recipe",
            diagnosis="It is locked.",
            changes={"remove": ["false"], "run": ["test ! -e litter && echo UNLOCKED > spread.cfg"]},
        ),
    ]
    tool = make(repository, RIGHT)
    assert "AssertionError" in model.last_heard(0) and model.last_heard(1) == "LOCKED"
    assert len(tool.record.recipe.steps) == 1
    assert "-LOCKED\n+UNLOCKED" in tool.record.patch
    assert tool([1, 3, 5]) == 2.0

    model.replies = [act("give_up", reason="Your function divides by zero.")]
    with pytest.raises(InstallError, match="divides by zero"):
        make(None, 'def f():\n    """\n    >>> f()\n    """\n    return 1 / 0')


def test_a_wrong_key_or_paper_is_found_before_anything_is_fetched(model, repository, home, monkeypatch):
    with pytest.raises(SpecError, match="Cannot read the paper"):
        make(repository, STUB, paper="gone.pdf")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-wrong")
    with pytest.raises(ModelError, match="refused the key"):
        make(repository, STUB)
    assert not list(home.glob("makes/*"))


@pytest.mark.parametrize("window", [4096, 2048])
def test_ollama_s_window_is_learnt_from_a_prompt_that_it_cut(site, repository, monkeypatch, capsys, window):
    replies, whole = [submit(RIGHT), accept()], []

    def answer(request):
        tokens = len(request.body) // 4
        whole.append(tokens <= window)
        calls = (replies.pop(0) if whole[-1] else act("give_up", reason="I see no task."))["tool_calls"]
        return streamed(chunk(tool_calls=calls), read=min(tokens, window), system_fingerprint="fp_ollama")

    site.pages = {"/v1/chat/completions": answer, "/api/ps": {"models": [{"name": "small", "context_length": window}]}}
    monkeypatch.setenv("OPENAI_BASE_URL", f"{site.url}/v1")
    monkeypatch.setenv("TOOLMAKER_MODEL", "small")
    hint = "Mind the units. " * 900
    if window == 2048:
        with pytest.raises(ModelError, match="holds only 2,048 tokens"):
            make(repository, STUB, hint=hint)
    else:
        assert make(repository, STUB, hint=hint)([1, 3, 5]) == 2.0 and whole == [False, True, True]
    assert f"Ollama read only {window:,} tokens" in capsys.readouterr().err
