"""A stranger's page is fetched within limits, and never from this machine's own network."""

import gzip
import socket
import threading
from contextlib import contextmanager, suppress

import pytest

from jupyter_toolmaker.core import private_hosts
from jupyter_toolmaker.errors import DownloadError
from jupyter_toolmaker.making.agent import pages
from jupyter_toolmaker.making.agent.pages import page_text

OURS = ["127.0.0.1"]


@contextmanager
def endless(start, piece, pause):
    """A server that sends `start` and then `piece` for as long as anyone listens."""
    over = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as client:
            client.recv(2**16)
            client.sendall(start)
            while not over.wait(pause):
                client.sendall(piece)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        finally:
            over.set()


def test_a_private_host_is_refused_unless_allowed_and_also_after_a_redirect(site):
    site.pages |= {"/inner": b"secret", "/on": (302, {"Location": f"http://localhost:{site.port}/inner"}, b"")}
    with pytest.raises(DownloadError, match=r"private address.*TOOLMAKER_ALLOWED_HOSTS"):
        page_text(f"{site.url}/inner", [])
    with pytest.raises(DownloadError, match="localhost is a private address"):
        page_text(f"{site.url}/on", OURS)
    with pytest.raises(DownloadError, match="localhost is a private address"):
        page_text(f"http://localhost:{site.port}\\@127.0.0.1:{site.port}/inner", OURS)
    assert site.visits == ["/on"]
    assert page_text(f"{site.url}/on", [*OURS, "LocalHost"]) == "secret"


def test_a_name_that_turns_private_after_its_check_is_sent_nothing(site, monkeypatch):
    monkeypatch.setattr(private_hosts, "refuse_private", lambda *_: None)
    with pytest.raises(DownloadError, match="private address"):
        page_text(f"http://localhost:{site.port}/", [])
    assert not site.visits


def test_which_addresses_count_as_private():
    private = "10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1 fd00::1"
    disguised = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert not list(filter(private_hosts.is_public, f"{private} {disguised}".split()))
    assert private_hosts.is_public("93.184.216.34") and private_hosts.is_public("2606:2800::1")


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nSlow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_drip_of_headers_or_of_the_body_is_ended(start, monkeypatch):
    monkeypatch.setattr(pages, "PAGE_SECONDS", 0.3)
    with endless(start, b"x", 0.02) as url, pytest.raises(DownloadError, match=r"took more than 0\.3 s"):
        page_text(url, OURS)


def test_size_is_bounded_whether_endless_packed_or_in_a_redirect(site):
    site.pages |= {"/packed": (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(2**23))), "/end": b"arrived"}
    with pytest.raises(DownloadError, match="larger than the limit"):
        page_text(f"{site.url}/packed", OURS)
    with endless(b"HTTP/1.0 200 OK\r\n\r\n", bytes(2**20), 0) as url, pytest.raises(DownloadError, match="larger"):
        page_text(url, OURS)
    with endless(f"HTTP/1.0 302 Found\r\nLocation: {site.url}/end\r\n\r\n".encode(), b"x", 0.02) as url:
        assert page_text(url, OURS) == "arrived"


def test_links_can_be_kept_with_their_addresses(site):
    site.pages["/a/b"] = 200, {"Content-Type": "text/html"}, b'<script>x</script>See <a href="../code">the code</a>.'
    assert page_text(f"{site.url}/a/b", OURS) == "See the code."
    assert page_text(f"{site.url}/a/b", OURS, links=True) == f"See the code <{site.url}/code>."
