"""Locks for Arm, solved on this machine, and locks that still serve on an older system."""

import hashlib
import json
from contextlib import closing
from itertools import permutations

import pytest
from msgspec.structs import replace
from support.repositories import tarred

from jupyter_toolmaker.core.events import ignore
from jupyter_toolmaker.core.lock import Lock, Package
from jupyter_toolmaker.core.recipe import Recipe
from jupyter_toolmaker.core.settings import Toolmaker, current_settings
from jupyter_toolmaker.errors import InstallError
from jupyter_toolmaker.sandbox.context import RunContext
from jupyter_toolmaker.sandbox.environments import conda, old_pip, resolve
from jupyter_toolmaker.sandbox.environments.build_sandbox import BuildSandbox
from jupyter_toolmaker.sandbox.environments.failure import Failure
from jupyter_toolmaker.sandbox.environments.old_resolver import Resolver
from jupyter_toolmaker.sandbox.environments.x86_packages import OnlyForX86
from jupyter_toolmaker.sandbox.platforms import require_platform
from jupyter_toolmaker.sandbox.protocol import Target
from jupyter_toolmaker.sandbox.selection import choose_backend

DEBIAN, CENTOS7 = Target("linux-64", "2.36"), Target("linux-64", "2.17")


@pytest.fixture(scope="module")
def locked_for(cache):
    """Resolves in a sandbox of this machine, for any platform. Gives each package's file name."""
    settings = current_settings()
    context = RunContext(settings, *choose_backend(settings), ignore)
    lock = Lock(context.target.platform, "3.11.0", None, conda.solve(settings, context.target, ("python 3.11.*",)))
    with closing(BuildSandbox(context, lock, None)) as sandbox:
        sandbox.prepare()

        def files(platform, *requirements, python="3.11.0", date="2024-03-01"):
            sandbox.lock = replace(lock, platform=platform, python=python)
            recipe = Recipe(python, date, requirements=requirements, wheels_only=("numpy", "pillow"))
            packages = (old_pip if python < "3" else resolve).resolve_packages(recipe, sandbox)
            return {package.name: package.url.rpartition("/")[2] for package in packages}

        yield files


@pytest.mark.parametrize(
    ("platform", "tags"),
    [
        ("linux-64", "manylinux_2_17_x86_64.manylinux2014_x86_64"),
        ("linux-aarch64", "manylinux_2_17_aarch64.manylinux2014_aarch64"),
        ("osx-arm64", "macosx_11_0_arm64"),
    ],
)
def test_each_platform_gets_its_own_wheels_and_requirements(locked_for, platform, tags):
    files = locked_for(platform, "pillow", "appnope; sys_platform == 'darwin'")  # pillow has a manylinux_2_28 too
    assert files["pillow"] == f"pillow-10.2.0-cp311-cp311-{tags}.whl"
    assert ("appnope" in files) == (platform == "osx-arm64")


@pytest.mark.parametrize("target", [Target("linux-aarch64", "2.36"), Target("osx-arm64", "14.5")], ids=str)
def test_python_is_solved_for_arm(cache, target):
    packages = {package.name: package for package in conda.solve(current_settings(), target, ["python 3.11.*"])}
    assert packages["python"].url.split("/")[-2] == target.platform
    assert {package.url.split("/")[-2] for package in packages.values()} <= {target.platform, "noarch"}
    assert all(len(package.sha256) == 64 for package in packages.values())


def test_what_exists_only_for_x86_is_told_from_what_exists_nowhere(locked_for):
    with pytest.raises(OnlyForX86, match=r"for x86 and not for osx-arm64.*intel-cmplr-lic-rt"):
        locked_for("osx-arm64", "intel-cmplr-lic-rt==2023.2.0")
    with pytest.raises(Failure) as raised:
        locked_for("osx-arm64", "pillow==0.0.7")
    assert not isinstance(raised.value, OnlyForX86)


@pytest.mark.full
def test_python_2_on_arm_does_not_take_a_later_numpy_for_the_authors(locked_for):
    old = {"python": "2.7.15", "date": "2017-03-01"}
    assert locked_for("linux-aarch64", "six", **old) == {"six": "six-1.10.0-py2.py3-none-any.whl"}
    with pytest.raises(OnlyForX86, match="numpy"):
        locked_for("linux-aarch64", "numpy", **old)


def test_an_old_python_s_markers_are_the_sandbox_s_and_not_the_host_s(tmp_path):
    wanted = ["a; platform_system == 'Darwin'", "b; platform_machine == 'aarch64'", "c; platform_machine == 'x86_64'"]
    found = {
        platform: [r.name for r in Resolver(tmp_path, "2.7.15", platform, None).needed(wanted)]
        for platform in ("linux-64", "linux-aarch64", "osx-64")
    }
    assert found == {"linux-64": ["c"], "linux-aarch64": ["b"], "osx-64": ["a", "c"]}


@pytest.mark.parametrize(
    "best_first",
    [
        ["cp38-cp38-manylinux1_x86_64", "cp38-cp38-manylinux2010_x86_64", "cp38-cp38-manylinux_2_17_x86_64"],
        ["cp38-cp38-manylinux_2_5_x86_64", "cp36-abi3-manylinux2014_x86_64", "cp38-cp38-manylinux_2_28_x86_64"],
        ["cp38-cp38-manylinux_2_28_x86_64.manylinux_2_24_x86_64", "cp38-cp38-manylinux_2_26_x86_64", "py3-none-any"],
        ["cp38-cp38-manylinux_2_34_x86_64", "cp38-cp38-linux_x86_64", "py3-none-any"],
        ["cp38-cp38-macosx_10_9_universal2", "cp38-cp38-macosx_10_15_universal2", "cp38-cp38-macosx_14_0_arm64"],
        ["10-cp38-cp38-manylinux1_x86_64", "2-cp38-cp38-manylinux1_x86_64", "cp38-cp38-manylinux1_x86_64"],
    ],
)
def test_the_wheel_for_the_oldest_system_is_locked_whatever_its_address(best_first):
    for order in permutations(best_first):
        wheels = [{"url": f"https://files.example/{n}f/lab-1.0%2Bcpu-{tags}.whl"} for n, tags in enumerate(order)]
        locked = resolve._locked_package({"name": "lab", "version": "1.0", "wheels": wheels})
        assert locked.url.endswith(f"cpu-{best_first[0]}.whl")


def test_a_wheel_that_is_too_new_for_this_system_is_named():
    wheel = Package("lab", "1.0", "https://files.example/lab-1.0-cp311-cp311-manylinux_2_28_x86_64.whl")
    lock = Lock("linux-64", "3.11.0", None, (), (wheel,))
    require_platform(lock, Target("linux-64", "2.28"), "relock it")
    with pytest.raises(InstallError, match=r"lab 1.0 needs glibc 2.28, and the sandbox here has 2.17.*relock it"):
        require_platform(lock, CENTOS7, "relock it")


def channel(site, tmp_path, *builds):
    """Settings for a channel of these builds, each a name, a version, a build number and its requirements."""
    listed = {}
    for name, version, number, *depends in builds:
        fields = {"name": name, "version": version, "build": str(number), "build_number": number, "depends": depends}
        content = tarred({"info/index.json": json.dumps(fields), "info/files": f"{name}\n", name: version}, "bz2")
        listed[file := f"{name}-{version}-{number}.tar.bz2"] = fields | {"sha256": hashlib.sha256(content).hexdigest()}
        site.pages[f"/lab/noarch/{file}"] = content
    site.pages["/lab/noarch/repodata.json"] = {"packages": listed}
    return Toolmaker(cache=str(tmp_path / "cache"), conda_channels=f"{site.url}/lab")


def test_conda_takes_the_builds_for_the_oldest_glibc_but_no_older_version_of_what_was_named(site, tmp_path):
    settings = channel(
        site, tmp_path,
        ("fit", "1", 0, "blas"), ("blas", "1", 0, "__glibc >=2.17,<3.0.a0"), ("blas", "1", 1, "__glibc >=2.34,<3.0.a0"),
        ("align", "1", 0), ("align", "2", 0, "__glibc >=2.28"), ("align", "2", 1, "__glibc >=2.34"),
        ("fold", "1", 0), ("fold", "2", 0, "__glibc >=2.34"),
    )  # fmt: skip
    files = {
        name: [package.url.rpartition("/")[2] for package in conda.solve(settings, DEBIAN, [name])]
        for name in ("fit", "align", "fold")
    }
    assert files == {
        "fit": ["blas-1-0.tar.bz2", "fit-1-0.tar.bz2"],
        "align": ["align-2-0.tar.bz2"],
        "fold": ["fold-2-0.tar.bz2"],
    }
    conda.install(settings, CENTOS7, conda.solve(settings, DEBIAN, ["fit"]), tmp_path / "fit", "/opt/env")
    with pytest.raises(InstallError, match=r"align 2 needs glibc 2.28, and the sandbox here has 2.17.*relock"):
        conda.install(settings, CENTOS7, conda.solve(settings, DEBIAN, ["align"]), tmp_path / "align", "/opt/env")


@pytest.mark.full
def test_what_is_compiled_here_is_compiled_for_an_old_cluster(cache):
    packages = conda.solve(current_settings(), DEBIAN, ["python 3.11.*", "gcc"])
    assert [package.version for package in packages if package.name == "sysroot_linux-64"] == ["2.17"]
