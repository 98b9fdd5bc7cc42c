"""What a make depends on goes away in the middle of it."""

import hashlib
import os
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from support.model import accept, act, fault, submit
from support.processes import soon
from support.repositories import RIGHT, STUB

from jupyter_toolmaker import make
from jupyter_toolmaker.core.downloads import download
from jupyter_toolmaker.errors import DownloadError, ModelError

WEIGHTS = hashlib.shake_128().digest(300_000)


def breaking(resumes, asked):
    """A page that hangs up after 128 KB of each reply, or after two such replies if it cannot resume."""

    def page(request):
        start = int(request.headers.get("Range", "bytes=0-")[6:-1])
        asked.append(start)
        headers = {"Content-Length": len(WEIGHTS) - start}
        if resumes:
            headers |= {"ETag": '"1"', "Content-Range": f"bytes {start}-{len(WEIGHTS) - 1}/{len(WEIGHTS)}"}
        return 206 if start else 200, headers, WEIGHTS[start : start + 2**17 if resumes or len(asked) < 3 else None]

    return page


@pytest.mark.parametrize(("resumes", "starts"), [(True, [0, 2**17, 2**18]), (False, [0, 0, 0])])
def test_a_download_that_breaks_off_goes_on(tmp_path, site, resumes, starts):
    site.pages["/weights"] = breaking(resumes, asked := [])
    assert download(tmp_path, f"{site.url}/weights").read_bytes() == WEIGHTS
    assert asked == starts


def test_one_that_never_ends_leaves_nothing(tmp_path, site):
    site.pages["/weights"] = 200, {"Content-Length": 100}, b"half"
    with pytest.raises(DownloadError, match="Could not download"):
        download(tmp_path, f"{site.url}/weights")
    assert not list((tmp_path / "downloads").iterdir())


def test_an_archive_that_its_server_calls_encoded_keeps_its_bytes(tmp_path, site):
    site.pages["/lab.tar.gz"] = 200, {"Content-Encoding": "gzip"}, WEIGHTS
    assert download(tmp_path, f"{site.url}/lab.tar.gz", hashlib.sha256(WEIGHTS).hexdigest()).read_bytes() == WEIGHTS


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((200, {"Content-Type": "text/html", "Content-Length": 900}, b"<a hre"), "does not answer"),
        pytest.param((401, {}, b""), "wants a password", marks=pytest.mark.full),
    ],
)
def test_an_index_that_fails_is_blamed_and_not_the_recipe(
    model, repository, site, monkeypatch, capsys, answer, message
):
    def as_the_index_fails(_):
        monkeypatch.setenv("UV_DEFAULT_INDEX", site.url)
        return submit(RIGHT, pip=["pip"])

    site.answer, model.replies = lambda _: answer, [as_the_index_fails, accept()]
    with pytest.raises(DownloadError, match=message):
        make(repository, STUB)
    assert "left out" not in capsys.readouterr().err
    monkeypatch.delenv("UV_DEFAULT_INDEX")
    assert make(repository, STUB)([1, 3, 5]) == 2.0
    assert len(model.requests) == 2


@pytest.mark.full
def test_a_rebuild_resumes_after_the_model_dropped_its_replies(model, repository):
    model.replies = [submit(RIGHT), fault(400)]
    with pytest.raises(ModelError):
        make(repository, STUB)
    model.replies = [act("list"), submit(RIGHT), *[(200, {"Content-Length": 900}, b'{"choi')] * 6, accept()]
    with pytest.raises(ModelError, match="No answer"):
        make(repository, STUB, rebuild=True)
    assert make(repository, STUB, rebuild=True)([1, 3, 5]) == 2.0
    assert not model.replies


class Daemon:
    def __init__(self, folder):
        self.folder, self.host = folder, f"unix://{folder}/socket"
        (folder / "config.json").write_text("{}")

    def docker(self, *arguments, **options):
        return subprocess.run(["docker", "--host", self.host, *arguments], capture_output=True, **options)

    def start(self):
        places = {"config-file": "config.json", "data-root": "data", "exec-root": "exec", "pidfile": "pid"}
        flags = [f"--{flag}={self.folder / name}" for flag, name in places.items()]
        flags += [f"--{flag}=false" for flag in ("iptables", "ip6tables", "ip-forward", "ip-masq")]
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(["dockerd", "--host", self.host, "--bridge=none", *flags], stderr=log)
        assert soon(lambda: not self.docker("info").returncode, 180), (self.folder / "log").read_text()

    def stop(self, kill=False):
        self.process.kill() if kill else self.process.terminate()
        self.process.wait()

    def end_shims(self):
        """A container's shim outlives a daemon that was killed, and the next daemon does not end it."""
        for process in psutil.process_iter(["cmdline"]):
            if any(word.startswith(f"{self.folder}/") for word in process.info["cmdline"] or ()):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@pytest.fixture
def daemon(monkeypatch):
    """A daemon of this test's own, with the base image of the one that the others share."""
    folder = Path(subprocess.check_output(["mktemp", "-d"], text=True).strip())  # a socket's path must be short
    own = Daemon(folder)
    own.start()
    try:
        with subprocess.Popen(
            ["docker", "save", os.environ["TOOLMAKER_DOCKER_IMAGE"]], stdout=subprocess.PIPE
        ) as saving:
            own.docker("load", stdin=saving.stdout, check=True)
        monkeypatch.setenv("DOCKER_HOST", own.host)
        monkeypatch.setenv("TOOLMAKER_CACHE", str(folder / "cache"))
        monkeypatch.setenv("TOOLMAKER_SANDBOX", "docker")
        yield own
    finally:
        if own.process.poll() is not None:
            own.start()  # which ends the containers that outlived it
        own.stop()
        own.end_shims()
        subprocess.run(["umount", folder / "exec/netns/default", folder / "data"], capture_output=True)
        subprocess.run(["rm", "-rf", "--one-file-system", folder], check=True)


@pytest.mark.full
@pytest.mark.docker
def test_a_daemon_that_dies_costs_no_reply_and_gc_frees_only_our_images(daemon, model, repository, command, tmp_path):
    def interrupted(arguments, marker, kill):
        with subprocess.Popen(
            ["jupyter-toolmaker", *map(str, arguments)], stderr=subprocess.PIPE, text=True
        ) as running:
            assert any(marker in line for line in running.stderr)
            time.sleep(2)
            daemon.stop(kill)
            said = running.stderr.read()
        assert "Traceback" not in said and (not running.returncode or "error: Docker failed" in said), said
        daemon.start()
        return running.returncode

    def slow(code):
        return code.replace(
            "    import spread\n", "    import spread, time\n    print('at work', flush=True); time.sleep(8)\n"
        )

    (tmp_path / "stub.py").write_text(STUB)
    making = ("make", tmp_path / "stub.py", "--repo", repository)
    model.replies = [act("list"), submit(slow(RIGHT)), accept()]
    assert interrupted(making, "Running the examples", kill=True)
    assert interrupted(making, "Running the examples", kill=False)
    command(*making)
    assert len(model.requests) == 3

    calling = ("call", "deviation", "--args", "[[1, 3, 5]]")
    interrupted(calling, "at work", kill=True)  # Its container may outlive the daemon, and then it ends well.
    theirs = daemon.docker("create", os.environ["TOOLMAKER_DOCKER_IMAGE"], "true", text=True).stdout.strip()
    daemon.docker("tag", os.environ["TOOLMAKER_DOCKER_IMAGE"], "toolmaker-env-0123456789:theirs", check=True)
    assert "Freed 1 environments" in command("gc", "--all").stdout
    assert daemon.docker("ps", "-aq", "--no-trunc", text=True).stdout.split() == [theirs]
    images = daemon.docker("images", "--all", "--format", "{{.Repository}}", text=True).stdout.split()
    assert set(images) == {os.environ["TOOLMAKER_DOCKER_IMAGE"].partition(":")[0], "toolmaker-env-0123456789"}
    assert not daemon.docker("volume", "ls", "-q").stdout
    assert command(*calling).stdout.strip() == "2.0"
