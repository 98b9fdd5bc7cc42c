"""What py-rattler leaves to us."""

import base64
import hashlib
import json

from support.repositories import tarred

from jupyter_toolmaker.core.settings import Toolmaker
from jupyter_toolmaker.sandbox.environments import conda
from jupyter_toolmaker.sandbox.protocol import Target

TARGET = Target("linux-64", "2.36")
FIELDS = {"name": "atlas", "version": "1", "build": "0", "build_number": 0, "depends": [], "subdir": "noarch"}


def package():
    files = {"info/index.json": json.dumps(FIELDS), "info/files": "share/atlas.txt\n", "share/atlas.txt": "regions"}
    return tarred(files, "bz2")


def test_a_private_channel_s_secrets_stay_out_of_the_lock_and_a_broken_reply_is_asked_for_again(site, tmp_path):
    content, logins = package(), []

    def file(request):
        logins.append(base64.b64decode(request.headers.get("Authorization", "Basic ")[6:]))
        return 200, {"Content-Length": len(content)}, content[: 50 if len(logins) == 1 else None]

    listed = FIELDS | {"sha256": hashlib.sha256(content).hexdigest()}
    site.pages["/t/a-token/lab/noarch/repodata.json"] = {"packages": {"atlas-1-0.tar.bz2": listed}}
    site.pages["/t/a-token/lab/noarch/atlas-1-0.tar.bz2"] = file
    settings = Toolmaker(cache=str(tmp_path), conda_channels=f"http://me:word@127.0.0.1:{site.port}/t/a-token/lab")
    packages = conda.solve(settings, TARGET, ["atlas"])
    assert [locked.url for locked in packages] == [f"{site.url}/lab/noarch/atlas-1-0.tar.bz2"]
    conda.install(settings, TARGET, packages, tmp_path / "env", "/opt/env")
    assert (tmp_path / "env/share/atlas.txt").read_text() == "regions"
    assert logins == [b"me:word"] * 2
