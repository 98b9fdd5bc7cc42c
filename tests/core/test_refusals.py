"""Each refusal of a server has its own cause and next step, and a rate limit is waited for."""

import pytest

from jupyter_toolmaker.core import refusals
from jupyter_toolmaker.core.downloads import download
from jupyter_toolmaker.core.settings import Toolmaker
from jupyter_toolmaker.errors import DownloadError
from jupyter_toolmaker.sandbox.environments.assets import resolve_asset
from jupyter_toolmaker.sources.index import releases

LISTING, FILE = "/api/models/lab/net/revision/main", "/lab/net/resolve/ab/model.safetensors"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(refusals, "sleep", (pauses := []).append)
    return pauses


@pytest.fixture
def hub(site, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_ENDPOINT", site.url)
    site.pages |= {LISTING: {"sha": "ab", "siblings": [{"rfilename": "model.safetensors"}]}, FILE: b"weights"}
    return lambda **secrets: resolve_asset(Toolmaker(cache=str(tmp_path / "cache")), "hf:lab/net", secrets)


def in_turn(*answers):
    answers = list(answers)
    return lambda _: answers.pop(0)


def spent(bucket, seconds):
    headers = {"RateLimit": f'"{bucket}";r=0;t={seconds}', "RateLimit-Policy": f'"fixed window";"{bucket}";q=500;w=300'}
    return 429, headers, {"error": "Too many requests from this address."}


def test_the_hub_is_asked_again_when_its_window_has_ended_and_no_sooner(hub, site, pauses, caplog):
    site.pages[LISTING] = in_turn(spent("api", 41), site.pages[LISTING])
    site.pages[FILE] = in_turn(spent("resolvers", 299), b"weights")
    assert [(file.path, file.size) for file in hub().files] == [("model.safetensors", 7)]
    assert pauses == [42, 300] and site.visits == [LISTING, LISTING, FILE, FILE]
    assert "Waiting 42 s" in caplog.text and "Waiting 5 minutes" in caplog.text


def test_a_limit_that_does_not_end_is_named_with_its_time(hub, site, pauses):
    site.pages[FILE] = spent("resolvers", 200)
    with pytest.raises(DownloadError, match=r"rate limit.*in 4 minutes.*higher: add --env HF_TOKEN") as raised:
        hub()
    assert pauses == [201] and "gated" not in str(raised.value)


@pytest.mark.parametrize(
    ("page", "status", "code", "token", "step"),
    [
        (LISTING, 401, "", False, "Check the model's name. If the model is gated"),
        (LISTING, 401, "", True, "does not accept the token in HF_TOKEN"),
        (LISTING, 404, "RevisionNotFound", False, "what follows the @"),
        (FILE, 401, "GatedRepo", False, "is gated. Accept its terms.*--env HF_TOKEN"),
        (FILE, 403, "GatedRepo", True, "is gated. Accept its terms.*owner of HF_TOKEN"),
        (FILE, 404, "EntryNotFound", False, "the file's name"),
    ],
)
def test_each_refusal_of_the_hub_has_its_step(hub, site, pauses, page, status, code, token, step):
    headers = {"RateLimit": '"api";r=498;t=12', "X-Error-Message": "Its own words."} | (
        {"X-Error-Code": code} if code else {}
    )
    site.pages[page] = status, headers, {"error": "Its own words."}
    with pytest.raises(DownloadError, match=rf"\(Its own words\)\. .*{step}"):
        hub(**{"HF_TOKEN": "hf_made_up"} if token else {})
    assert not pauses


@pytest.mark.parametrize(
    ("answer", "message", "waited"),
    [
        ((404, {}, b""), "Check the address", []),
        ((401, {}, b""), "wants a login", []),
        ((403, {}, ["no object"]), r"Forbidden\. It denies access", []),
        ((403, {"Content-Type": "application/json"}, b"{"), "denies access", []),
        ((429, {"Retry-After": "soon", "RateLimit": "?"}, b""), "rate limit.*later", [0.3, 0.6, 1.2]),
        ((429, {"Retry-After": 3600}, b""), "in 60 minutes", []),
    ],
)
def test_any_other_server_too(site, tmp_path, pauses, answer, message, waited):
    site.pages["/w"] = answer
    with pytest.raises(DownloadError, match=message):
        download(tmp_path, f"{site.url}/w")
    assert pauses == waited


def test_an_index_that_limits_its_rate_is_not_taken_to_lack_the_package(site, monkeypatch):
    monkeypatch.setenv("UV_DEFAULT_INDEX", site.url)
    site.pages["/spread/"] = 403, {"Retry-After": 3600}, b""
    with pytest.raises(DownloadError, match="rate limit"):
        releases("spread")
