"""GitHub's API, doi.org, publishers and arXiv, with the oddities of their real replies. The model is scripted."""

import json

import pytest
from support.model import act, choose
from support.repositories import STUB

from jupyter_toolmaker import make
from jupyter_toolmaker.core import refusals
from jupyter_toolmaker.core.papers import paper_named
from jupyter_toolmaker.errors import MakeError, SpecError
from jupyter_toolmaker.making.agent.papers import paper_text
from jupyter_toolmaker.making.discovery.addresses import Addresses, addresses_in

HTML = {"Content-Type": "text/html; charset=utf-8"}
SEARCH = act("search_github", query="deviation")
DOI = "10.1016/S0140-6736(20)30183-5"
AT_RESOLVER = "/doi/10.1016/S0140-6736%2820%2930183-5"
PROSE = "<p>We measured the samples in triplicate.</p>" * 400


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(refusals, "sleep", (pauses := []).append)
    return pauses


def searching(model, *actions, spec=STUB, **options):
    """What the web agent is told for each action, and then what the user is told when it gives up."""
    model.replies = [*actions, act("give_up", reason="Nothing fits.")]
    with pytest.raises(MakeError, match="No source was found") as raised:
        make(None, spec, **options)
    return [*(model.last_heard(number) for number in range(1, len(actions) + 1)), str(raised.value)]


def error(status, message, headers=(), **more):
    counted = {"X-RateLimit-Limit": 30, "X-RateLimit-Remaining": 14, "X-RateLimit-Reset": 1767225640}
    body = {"message": message, "documentation_url": "https://docs.github.com/rest", "status": str(status), **more}
    return status, counted | {"Content-Type": "application/json; charset=utf-8"} | dict(headers), body


SECONDARY = error(403, "You have exceeded a secondary rate limit. Please wait a few minutes before you try again.")


def test_a_secondary_limit_is_waited_out_for_a_minute(model, search, pauses, capsys):
    search.offer("lab/stats", "deviation")
    search.refusals = [SECONDARY]
    assert "lab/stats" in searching(model, SEARCH)[0]
    assert pauses == [60] and "Waiting 60 s" in capsys.readouterr().err


def test_if_it_lasts_github_is_left_alone_and_the_user_is_told(model, search, pauses, monkeypatch):
    monkeypatch.delenv("GITHUB_TOKEN", raising=False)
    search.refusals = [SECONDARY] * 5
    for text in searching(model, SEARCH, act("search_github", query="spread")):
        assert "secondary rate limit is reached. Wait 5 minutes" in text and "token in GITHUB_TOKEN" in text
    assert pauses == [60] and len(search.visits) == 2


def test_the_end_of_a_limit_is_counted_by_githubs_clock():
    headers = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1767225640", "date": "Thu, 01 Jan 2026 00:00:00 GMT"}
    assert refusals._asked_wait(headers) == 41


@pytest.mark.parametrize("token", ["ghp_expired", "ghp_pasted\u200bfrom a page"])
def test_a_bad_token_is_named_and_never_shown(model, search, pauses, monkeypatch, token):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    search.refusals = [error(401, "Bad credentials")]
    for text in searching(model, SEARCH):
        assert "Put a new token in GITHUB_TOKEN, or unset it" in text and "ghp_" not in text
    assert not pauses


def test_a_bad_query_gets_githubs_reason_and_the_next_one_works(model, search, pauses):
    search.offer("lab/stats", "deviation", license={"key": "other", "spdx_id": "NOASSERTION", "url": None})
    search.offer("lab/empty", "deviation", language=None, pushed_at=None, homepage=None)
    reason = {"message": "The listed users cannot be searched.", "resource": "Search", "field": "q", "code": "invalid"}
    timed_out = {"total_count": 0, "incomplete_results": True, "items": []}
    search.refusals = [error(422, "Validation Failed", errors=[reason]), timed_out]
    bad, slow, found, end = searching(
        model, act("search_github", query="user:x"), act("search_github", query="a"), SEARCH
    )
    assert "does not accept the query (Validation Failed: The listed users cannot be searched)" in bad
    assert "timed out" in slow and "lab/stats" in found and "lab/empty" in found and "NOASSERTION" not in found
    assert "GitHub" not in end and not pauses


def test_the_readme_of_a_renamed_repository_is_read_and_a_missing_one_is_explained(model, search):
    search.pages["/api/repos/lab/old/readme"] = error(
        301, "Moved Permanently", {"Location": "/api/repositories/7/readme"}
    )
    search.pages["/api/repositories/7/readme"] = "\ufeff# Spread in µM".encode()
    search.pages["/api/repos/lab/bare/readme"] = error(404, "Not Found")
    names = "https://github.com/lab/old", "lab/bare"
    renamed, bare, _ = searching(model, *(act("read_readme", repository=name) for name in names))
    assert "\n# Spread in µM" in renamed and "has no README" in bare


@pytest.mark.parametrize(
    ("meant", "forms"),
    [
        (f"doi:{DOI}", [
            DOI, f"doi:{DOI}", f"DOI: {DOI}.", f"https://doi.org/{DOI}", f"http://dx.doi.org/{DOI}", f"doi.org/{DOI}",
            f"doi: https://doi.org/{DOI}", "https://doi.org/10.1016%2FS0140-6736%2820%2930183-5?utm_source=mail",
        ]),
        ("doi:10.1002/(SICI)1097-0258(19980430)17:8<857::AID-SIM777>3.0.CO;2-E", [
            "10.1002/(SICI)1097-0258(19980430)17:8<857::AID-SIM777>3.0.CO;2-E",
        ]),
        ("arXiv:2505.20286v2", [
            "arXiv:2505.20286v2 [cs.AI]", "arxiv 2505.20286v2", "https://arxiv.org/abs/2505.20286v2?context=cs",
            "arxiv.org/pdf/2505.20286v2.pdf", "https://www.arxiv.org/html/2505.20286v2#S3",
            "https://doi.org/10.48550/arXiv.2505.20286v2",
        ]),
        ("arXiv:q-bio/0601001", ["arXiv:q-bio/0601001", "http://arxiv.org/abs/q-bio/0601001"]),
    ],
)  # fmt: skip
def test_a_paper_is_known_in_each_form_alone_and_in_a_sentence(meant, forms):
    for form in forms:
        assert str(paper_named(form)) == meant, form
        for sentence in (f"As in {form}, please.", f"The method ({form}) on my data.", f"See [it]({form})"):
            assert [str(paper_named(found)) for found in addresses_in(sentence)] == [meant], sentence


def test_a_repository_counts_as_named_in_any_spelling_and_no_other_does():
    named = Addresses(
        addresses_in("Use www.github.com/lab/spread/tree/main/src, at 2505.20286 rpm (notgithub.com/a/b).")
    )
    assert "https://github.com/lab/spread" in named and "https://github.com/lab/spread.git" in named
    others = (
        "https://github.com/lab/spread?q=data",
        "https://github.com/lab/spread2",
        "arXiv:2505.20286",
        "github.com/a/b",
    )
    assert not [other for other in others if other in named]


def test_a_doi_leads_through_a_refresh_and_a_cookie_to_the_code_at_the_papers_end(model, search):
    refresh = """<meta HTTP-EQUIV="REFRESH" content="2; url='/select?Redirect=article&amp;key=1'"/><title>Redirecting</title>"""
    article = f'{PROSE}<h2>Code</h2><p><a href="https://github.com/lab/spread">https://github.com/lab/spread</a></p><p>References</p>'
    search.pages |= {
        AT_RESOLVER: (302, {"Location": "/retrieve/pii/S01"}, b""),
        "/retrieve/pii/S01": (200, HTML, refresh.encode()),
        "/select": (303, {"Location": "/article", "Set-Cookie": "seen=1; Path=/"}, b""),
        "/article": lambda request: (200, HTML, article.encode()) if request.headers["Cookie"] else (403, HTML, b""),
    }
    first, _ = searching(
        model, act("read_page", address=f"doi:{DOI.lower()}"), spec=f"The spread (https://doi.org/{DOI})."
    )
    assert "[part 1 of 3]\nIts links to code: https://github.com/lab/spread\n" in first
    assert "/select?Redirect=article&key=1" in search.visits


@pytest.mark.parametrize("status", [403, 200])
def test_where_the_publisher_admits_only_browsers_the_registry_gives_the_abstract(search, caplog, status):
    abstract = "<jats:title>Summary</jats:title><jats:p>In µM. Code: https://github.com/lab/spread</jats:p><jats:p>End</jats:p>"
    entry = {"title": "On <i>spread</i>", "container-title": [], "abstract": abstract, "author": [{"family": "A"}]}
    search.pages |= {
        AT_RESOLVER: lambda request: (302, {"Location": "/works" if "csl+json" in request.headers["Accept"] else "/article"}, b""),
        "/article": (status, HTML | {"cf-mitigated": "challenge"}, b"<title>Just a moment...</title>"),
        "/works": (200, {"Content-Type": "application/vnd.citationstyles.csl+json"}, json.dumps(entry).encode()),
    }  # fmt: skip
    text = paper_text(f"doi.org/{DOI}")
    assert "On spread" in text and "In µM." in text and addresses_in(text) == ["https://github.com/lab/spread"]
    assert "at most its abstract" in caplog.text


def test_a_preprint_is_read_whole_and_a_paper_that_does_not_exist_is_named(search):
    search.pages["/arxiv/pdf/2505.20286"] = 301, {"Location": "/arxiv/pdf/2505.20286v3"}, b""
    search.pages["/arxiv/pdf/2505.20286v3"] = b"All of the methods."
    assert paper_text("2505.20286") == paper_text("https://arxiv.org/abs/2505.20286") == "All of the methods."
    for missing in ("doi:10.1234/none", "arXiv:2505.00000"):
        with pytest.raises(SpecError, match=f"There is no paper {missing}"):
            paper_text(missing)


def test_a_preprints_page_gives_the_address_behind_this_https_url(model, search):
    source = search.offer("lab/spread", "deviation")
    link = f'<a href="{source}#readme" rel="external noopener nofollow" class="link-external link-https">this https URL</a>'
    page = f'<a href="#content">Skip</a><table><tr><td class="tablecell label">Comments:</td><td>Code at {link}.</td></tr></table>'
    search.pages |= {"/arxiv/abs/2505.20286": (200, HTML, page.encode()), "/arxiv/pdf/2505.20286": b"The paper."}
    model.replies = [act("read_page", address="https://arxiv.org/abs/2505.20286"), choose(source)]
    with pytest.raises(MakeError, match=f"The search chose {source}, which you did not name"):
        make(None, STUB, paper="2505.20286")
    assert "The user mentioned: arXiv:2505.20286" in model.last_heard(0) and "Skip <" not in model.last_heard(1)
