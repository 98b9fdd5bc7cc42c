"""Code that exists only for x86, on an Arm machine: it runs under emulation as a departure, or is refused."""

import gzip
import hashlib
import json
import platform
import uuid
from dataclasses import replace

import docker
import pytest
from support.repositories import RIGHT, tarred, write

from jupyter_toolmaker import load, make
from jupyter_toolmaker.core.departures import departures
from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.core.lock import Source
from jupyter_toolmaker.core.recipe import Recipe
from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.errors import InstallError, SandboxError, ToolWarning
from jupyter_toolmaker.installing.survey import survey
from jupyter_toolmaker.installing.x86_only import NeedsX86, raise_if_built_for_x86, raise_if_only_for_x86
from jupyter_toolmaker.sandbox import platforms
from jupyter_toolmaker.sandbox.backends import none
from jupyter_toolmaker.sandbox.backends.docker.backend import Docker
from jupyter_toolmaker.sandbox.backends.docker.base_image import base_image
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.emulation import EMULATED
from jupyter_toolmaker.sandbox.environments.builder import Failed
from jupyter_toolmaker.sandbox.environments.failure import Failure
from jupyter_toolmaker.sandbox.protocol import Target

ARM_LINUX, X86_LINUX = Target("linux-aarch64", "2.36"), Target("linux-64", "2.36")


@pytest.mark.parametrize(
    ("system", "machine", "kernel", "version", "target"),
    [
        ("darwin", "arm64", "root:xnu/RELEASE_ARM64_T8112", "14.5", Target("osx-arm64", "14.5")),
        ("darwin", "x86_64", "root:xnu/RELEASE_ARM64_T8112", "10.16", Target("osx-64", "14.0", emulated=True)),
        ("darwin", "x86_64", "root:xnu/RELEASE_X86_64", "13.6", Target("osx-64", "13.6")),
        ("linux", "aarch64", "#1 SMP", "2.35", Target("linux-aarch64", "2.35")),
    ],
)
def test_the_platform_is_that_of_the_user_s_python(monkeypatch, system, machine, kernel, version, target):
    answers = {"machine": machine, "version": kernel, "mac_ver": (version,), "libc_ver": ("glibc", version)}
    with monkeypatch.context() as patch:
        for name, answer in answers.items():
            patch.setattr(platform, name, lambda answer=answer: answer)
        patch.setattr(platform, "release", lambda: "23.5.0")
        patch.setattr("sys.platform", system)
        found = platforms.host_target()
    assert found == target


def test_a_linux_without_glibc_is_sent_to_docker(monkeypatch):
    monkeypatch.setattr(platform, "libc_ver", lambda: ("", ""))
    with pytest.raises(SandboxError, match=r"no glibc.*--sandbox docker"):
        platforms.host_target()


def test_a_python_that_arm_never_had_is_refused_with_the_next_step(repository, monkeypatch):
    monkeypatch.setattr(none, "host_target", lambda: Target("osx-arm64", "14.5"))
    with pytest.raises(
        InstallError, match=r"(?s)Python 2.7 for x86, and not for osx-arm64.*--sandbox docker.*--python"
    ):
        make(repository, RIGHT, python="2.7", sandbox="none")


@pytest.mark.parametrize(
    ("stage", "log", "reason"),
    [
        ("setup", "gcc: error: unrecognized command-line option '-msse4.2'", "written for x86.*-msse4.2"),
        ("build", "align.c:3:10: fatal error: emmintrin.h: No such file or directory", "written for x86.*emmintrin"),
        ("setup", "clang: error: unsupported option '-mavx2' for target 'arm64-apple-darwin'", "written for x86"),
        ("dependency", "error: Failed to build `pysam @ file:///tmp/files/pysam-0.15.4.tar.gz`", "pysam 0.15.4 has"),
        ("resolve", "error: Failed to download and build `pysam==0.15.4`", "pysam 0.15.4 has wheels for x86"),
        ("dependency", "error: Failed to build `docopt==0.6.2`", None),
        ("setup", "gcc: error: unrecognized command-line option '-fpermisive'", None),
    ],
)
def test_a_failed_build_is_blamed_on_arm_only_if_x86_would_do(stage, log, reason):
    failed, found = Failed(Recipe("3.7"), None, Failure(stage, log)), survey(None, None, "")
    context = RunContext(current_settings(), None, X86_LINUX, ignore)
    raise_if_only_for_x86(failed, context, found)
    if not reason:
        return raise_if_only_for_x86(failed, replace(context, target=ARM_LINUX), found)
    with pytest.raises(NeedsX86, match=reason):
        raise_if_only_for_x86(failed, replace(context, target=ARM_LINUX), found)
    return None


def test_a_program_that_the_source_has_only_for_x86_is_named(tmp_path):
    header = b"\x7fELF\x02\x01\x01" + bytes(9) + b"\x02\x00"
    tree = write(tmp_path / "lab", {"bin/fold": header + b"\x3e\x00", "bin/dock": header + b"\xb7\x00"})
    found = survey(Source("folder", str(tree), "lab", "0", "2020-01-01"), tree, "")
    context = RunContext(current_settings(), None, ARM_LINUX, ignore)
    raise_if_built_for_x86(Failure("call", "OSError: [Errno 8] Exec format error: 'bin/dock'"), context, found)
    with pytest.raises(NeedsX86, match="bin/fold only as built for x86"):
        raise_if_built_for_x86(Failure("call", "OSError: [Errno 8] Exec format error: 'bin/fold'"), context, found)


def pretend_to_be_arm(monkeypatch):
    """The daemon says that it is an Arm one. Its x86 containers are real, and it starts no others."""
    info, start = docker.APIClient.info, Docker.start
    monkeypatch.setattr(platform, "machine", lambda: "arm64")
    monkeypatch.setattr(docker.APIClient, "info", lambda api: info(api) | {"Architecture": "aarch64"})
    monkeypatch.setattr(Docker, "start", lambda self: [ARM_LINUX, start(self)][bool(self._settings.docker_platform)])


@pytest.mark.docker
@pytest.mark.full
@pytest.mark.filterwarnings("error::jupyter_toolmaker.errors.ToolWarning")
def test_it_runs_in_docker_as_x86_and_says_so(repository, monkeypatch):
    make(repository, RIGHT, python="3.4", sandbox="docker", name="from_a_colleague")
    pretend_to_be_arm(monkeypatch)
    record = make(repository, RIGHT, python="3.4", sandbox="docker").record
    assert (record.lock.platform, record.lock.python[:3]) == ("linux-64", "3.4")
    assert EMULATED in departures(record)
    assert load("deviation")([2, 6, 10]) == 4
    with pytest.warns(ToolWarning, match=r"under emulation.*relock from_a_colleague"):
        assert load("from_a_colleague")([2, 6, 10]) == 4


def registry(site, name):
    """Serves an empty image for two platforms, and gives the digest of its list and each platform's id."""

    def served(kind, content, media):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest, media = f"sha256:{hashlib.sha256(content).hexdigest()}", f"application/vnd.docker.{media}"
        site.pages[f"/v2/{name}/{kind}/{digest}"] = 200, {"Content-Type": media}, content
        return {"mediaType": media, "size": len(content), "digest": digest}

    def manifest(kind, **fields):
        media = f"distribution.{kind}.v2+json"
        return served("manifests", {"schemaVersion": 2, "mediaType": f"application/vnd.docker.{media}"} | fields, media)

    images, ids, layer = [], {}, tarred({"name": name}, "")
    for architecture in ("amd64", "arm64"):
        where = {"os": "linux", "architecture": architecture}
        root = {"type": "layers", "diff_ids": [f"sha256:{hashlib.sha256(layer).hexdigest()}"]}
        config = served("blobs", where | {"rootfs": root, "config": {}}, "container.image.v1+json")
        layers = [served("blobs", gzip.compress(layer), "image.rootfs.diff.tar.gzip")]
        images.append(manifest("manifest", config=config, layers=layers) | {"platform": where})
        ids[architecture] = config["digest"]
    digest = manifest("manifest.list", manifests=images)["digest"]
    site.pages["/v2/"], site.pages[f"/v2/{name}/manifests/slim"] = {}, site.pages[f"/v2/{name}/manifests/{digest}"]
    return digest, ids


@pytest.mark.docker
@pytest.mark.full
@pytest.mark.parametrize("pinned", [True, False], ids=["by digest", "by tag"])
@pytest.mark.parametrize("order", [("", "linux/arm64"), ("linux/arm64", "")], ids=["native first", "other first"])
def test_one_name_serves_both_platforms(site, pinned, order):
    digest, ids = registry(site, repository := uuid.uuid4().hex)
    api, name = docker.from_env().api, f"127.0.0.1:{site.port}/{repository}:slim" + f"@{digest}" * pinned
    wanted = [ids["arm64" if chosen else "amd64"] for chosen in order]
    assert [base_image(api, name, chosen, "x86_64") for chosen in order] == wanted
    site.pages.clear()
    assert [base_image(api, name, chosen, "x86_64") for chosen in order] == wanted
