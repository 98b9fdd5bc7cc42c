"""The parts of a cluster, each the real program: Apptainer, a shared disk, a compute node and SLURM."""

import ctypes
import os
import platform
import shlex
import socket
import struct
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from jupyter_toolmaker.core.settings import current_settings
from jupyter_toolmaker.sandbox.environments.programs import program
from jupyter_toolmaker.sandbox.platforms import host_target

from .processes import soon


def apptainer():
    return program(current_settings(), host_target(), "apptainer >=1.4") / "bin/apptainer"


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path.parent


@contextmanager
def module_loaded(sandbox, folder):
    """Put Apptainer on the PATH, as `module load` would, if that is the sandbox."""
    with pytest.MonkeyPatch.context() as patch:
        if sandbox == "apptainer":
            modules = script(folder / "modules/apptainer", f'exec {shlex.quote(str(apptainer()))} "$@"')
            patch.setenv("PATH", str(modules), prepend=os.pathsep)
        yield


@contextmanager
def daemon(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def shared_disk(folder, *names):
    """One folder under several FUSE mounts. As with Lustre's `localflock`, a lock binds only its own mount."""
    (folder / "disk").mkdir(exist_ok=True)
    with ExitStack() as stack:
        for name in names:
            (folder / name).mkdir()
            # As on NFS, a deleted file that is still open stays under a hidden name.
            fresh = "attr_timeout=0,entry_timeout=0,negative_timeout=0"
            stack.enter_context(daemon("bindfs", "-f", "--multithreaded", "-o", fresh, folder / "disk", folder / name))
            assert soon((folder / name).is_mount)
        yield [folder / name for name in names]


@contextmanager
def whole_seconds(folder):
    """A disk that keeps times in whole seconds, as Lustre does."""
    folder.mkdir()
    image = folder.with_suffix(".image")
    subprocess.run(["mkfs.ext4", "-q", "-I", "128", image, "2G"], check=True, capture_output=True)
    subprocess.run(["mount", "-o", "loop", image, folder], check=True)
    try:
        yield folder
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)
        image.unlink()


def without_flock(number):
    """For `preexec_fn`: the kernel answers every `flock` with this error, as Lustre does under `noflock`."""
    flock = {"x86_64": 73, "aarch64": 32}[platform.machine()]
    steps = [(0x20, 0, 0, 0), (0x15, 0, 1, flock), (0x06, 0, 0, 0x50000 | number), (0x06, 0, 0, 0x7FFF0000)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    prctl = ctypes.CDLL(None).prctl

    def install():
        assert not prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)

    return install


def compute_node(setup="true"):
    """The start of a command that runs with no network, another host name and process ids of its own."""
    namespaces = ["--net", "--uts", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    user = ["--map-root-user"] if os.getuid() else []
    return ["unshare", *user, *namespaces, "sh", "-c", f'hostname node17 && {setup} && "$@"', "sh"]


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@contextmanager
def slurm(folder):
    """A SLURM of one node, as root. Yields the path of its slurm.conf."""
    for name in ("state", "spool"):
        (folder / name).mkdir(parents=True)
    (key := folder / "munge.key").write_bytes(os.urandom(64))
    key.chmod(0o600)
    host = "localhost"  # the daemons listen at the address of the machine's name, so they are given this one
    named = ["unshare", "--uts", "sh", "-c", f'hostname {host} && exec "$@"', "sh"]
    (conf := folder / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={_free_port()}
SlurmdPort={_free_port()}
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
ReturnToService=2
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName=compute Nodes={host} Default=YES State=UP
""")
    files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "seed")]
    variables = os.environ | {"SLURM_CONF": str(conf)}

    def ask(*command):
        return subprocess.run(command, env=variables, capture_output=True, text=True).stdout.strip()

    with daemon("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files):
        assert soon(Path(folder, "munge.socket").exists)
        with (
            daemon(*named, "slurmctld", "-D", env=variables) as controller,
            daemon(*named, "slurmd", "-D", env=variables) as node,
        ):
            try:
                assert soon(lambda: ask("sinfo", "--noheader", "--format=%t") == "idle")
                sockets = [
                    *psutil.Process(controller.pid).net_connections(),
                    *psutil.Process(node.pid).net_connections(),
                ]
                assert {found.laddr.ip for found in sockets if found.status == "LISTEN"} == {"127.0.0.1"}
                yield conf
            finally:
                ask("scancel", "--partition=compute")
                assert soon(lambda: not ask("squeue", "--noheader"))
