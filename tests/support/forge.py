"""GitHub as git sees it, on loopback: the smart protocol, redirects, and a request for a password in place of a 404."""

import gzip
import os
import re
import subprocess

import pytest

from .sites import Site


class Forge(Site):
    """`repositories` maps a path such as /lab/spread to a folder, and `moved` maps one to its new address."""

    def __init__(self, host="127.0.0.1"):
        super().__init__(host)
        self.repositories, self.moved = {}, {}

    def answer(self, request):
        path, _, query = request.path.partition("?")
        if not (asked := re.fullmatch(r"(.+?)(?:\.git)?/+(info/refs|git-upload-pack)", path)) or path in self.pages:
            return super().answer(request)
        if asked[1] in self.moved:
            return 301, {"Location": f"{self.moved[asked[1]]}/{asked[2]}?{query}"}, b""
        if asked[1] not in self.repositories:
            return 401, {"WWW-Authenticate": 'Basic realm="GitHub"'}, b"Repository not found."
        variables = {
            "GIT_PROJECT_ROOT": str(self.repositories[asked[1]]), "GIT_HTTP_EXPORT_ALL": "1", "PATH": os.environ["PATH"],
            "PATH_INFO": f"/.git/{asked[2]}", "QUERY_STRING": query, "REQUEST_METHOD": request.command,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""), "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }  # fmt: skip
        body = gzip.decompress(request.body) if request.headers.get("Content-Encoding") == "gzip" else request.body
        reply = subprocess.run(["git", "http-backend"], input=body, env=variables, capture_output=True, check=True)
        head, _, content = reply.stdout.partition(b"\r\n\r\n")
        return 200, dict(line.split(": ", 1) for line in head.decode().splitlines()), content


@pytest.fixture
def github(tmp_path, monkeypatch):
    """Sends git's every https address here, with the host as the first part of the path."""
    with Forge() as forge:
        (tmp_path / "gitconfig").write_text(f'[url "{forge.url}/"]\ninsteadOf = https://\ninsteadOf = http://\n')
        monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
        monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        for name in ("GIT_ASKPASS", "SSH_ASKPASS"):
            monkeypatch.delenv(name, raising=False)
        yield forge
