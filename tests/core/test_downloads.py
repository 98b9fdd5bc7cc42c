"""What a server sends in the place of a file is never taken for it."""

import hashlib

import pytest

from jupyter_toolmaker.core import downloads
from jupyter_toolmaker.core.download_pages import direct_address
from jupyter_toolmaker.core.downloads import download
from jupyter_toolmaker.errors import DownloadError

LOGIN = b'<!DOCTYPE html><form><input type="password"></form>'
QUOTA = b'<html><title>Google Drive - Quota exceeded</title><p class="uc-error-subcaption">Too many users</p>'


def confirmation(action):
    return f"""<!DOCTYPE html><title>Google Drive - Virus scan warning</title>
        <form id="download-form" action="{action}" method="get"><input type="submit" value="Download anyway">
        <input type="hidden" name="id" value="1a"><input type="hidden" name="confirm" value="t"></form>""".encode()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    monkeypatch.setattr(downloads, "sleep", (pauses := []).append)
    return pauses


def test_a_file_that_is_being_prepared_is_waited_for(tmp_path, site, pauses):
    answers = [(202, {}, b""), (202, {"Retry-After": 7}, b"soon"), (202, {"Retry-After": "?"}, b""), b"weights"]
    site.pages["/w"] = lambda _: answers.pop(0)
    assert download(tmp_path, f"{site.url}/w").read_bytes() == b"weights"
    assert pauses == [1, 7, 8]


@pytest.mark.parametrize("sha256", ["", "ab" * 32])
@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((202, {}, b""), "still preparing"),
        ((202, {"Retry-After": 3600}, b""), "still preparing"),
        ((202, {"x-amzn-waf-action": "challenge"}, b""), "only to a browser"),
        (b"", "empty file"),
        ((204, {}, b""), "204 No Content, with no file"),
        ((300, {}, b"choose"), "300"),
        ((206, {}, b"part"), "not asked for"),
        ((206, {"Content-Range": "bytes 4-7/8"}, b"part"), "not asked for"),
        ((206, {"Content-Range": "bytes 0-3/8"}, b"part"), "only 4 of 8 bytes"),
        (LOGIN, "a login page.*public link"),
        (QUOTA, "Quota exceeded.*in a day"),
        (b"\xef\xbb\xbf\n<!-- a viewer -->\n<HTML lang=en>", "a web page.*Raw"),
        (confirmation("/w"), "Virus scan warning"),
    ],
)
def test_what_is_not_the_file_is_refused_and_not_kept(tmp_path, site, pauses, answer, message, sha256):
    site.pages["/w"] = answer
    with pytest.raises(DownloadError, match=message):
        download(tmp_path, f"{site.url}/w", sha256)
    assert not list((tmp_path / "downloads").iterdir()) and sum(pauses) <= 120


@pytest.mark.parametrize("sha256", ["", hashlib.sha256(b"weights").hexdigest()])
def test_a_confirmation_is_followed(tmp_path, site, sha256):
    site.pages |= {"/uc": confirmation(f"{site.url}/download?export=download"), "/download": b"weights"}
    path = download(tmp_path, f"{site.url}/uc?id=1a", sha256)
    assert (path.read_bytes(), path.parent.name) == (b"weights", hashlib.sha256(b"weights").hexdigest())
    assert site.visits[-1] == "/download?export=download&id=1a&confirm=t"


def test_but_not_to_a_private_host(tmp_path, site):
    site.pages["/uc"] = confirmation(f"http://localhost:{site.port}/download")
    with pytest.raises(DownloadError, match="localhost is a private address"):
        download(tmp_path, f"{site.url}/uc", allowed=["127.0.0.1"])


@pytest.mark.parametrize(
    ("name", "headers", "content"),
    [
        ("report.HTML", {}, b"<html>report"),
        ("uc", {"Content-Disposition": 'attachment; filename="report.html"'}, b"<html>report"),
        ("w.bin", {"Content-Type": "text/html"}, b"weights"),
        ("model.xml", {}, b'<?xml version="1.0"?><header>'),
        ("w.bin", {"Content-Range": "bytes 0-6/7"}, b"weights"),
    ],
)
def test_a_real_file_is_taken_whatever_it_looks_like(tmp_path, site, name, headers, content):
    site.pages[f"/{name}"] = 206 if "Content-Range" in headers else 200, headers, content
    assert download(tmp_path, f"{site.url}/{name}").read_bytes() == content


def test_a_login_is_not_the_page_that_was_asked_for(tmp_path, site):
    site.pages |= {"/report.html": (302, {"Location": "/login"}, b""), "/login": LOGIN}
    with pytest.raises(DownloadError, match="a login page"):
        download(tmp_path, f"{site.url}/report.html")


@pytest.mark.parametrize("link", ["file/d/1a-B/view?usp=sharing", "file/u/0/d/1a-B", "open?id=1a-B"])
def test_a_drive_link_for_sharing_leads_to_its_file(link):
    assert direct_address(f"https://drive.google.com/{link}") == "https://drive.google.com/uc?export=download&id=1a-B"
