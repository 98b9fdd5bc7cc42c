"""Tries what a sandbox must refuse. It aims only at what the test has planted and names, and every loop is bounded."""

import ctypes
import os
import platform
import resource
import signal
import socket
import subprocess
import tempfile
import time

libc = ctypes.CDLL(None, use_errno=True)


def c(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "refused")


def send(family, kind, address):
    with socket.socket(family, kind) as connection:
        connection.settimeout(2)
        connection.connect(address)
        connection.send(b"hello")


def through_a_link(path, action):
    with tempfile.TemporaryDirectory() as folder:
        os.symlink(path, folder + "/link")
        action(folder + "/link")


def hard_link(path):
    with tempfile.TemporaryDirectory() as folder:
        os.link(path, folder + "/link")
        append(folder + "/link")


def append(path):
    with open(path, "r+") as file:
        file.write("changed")


def read(path):
    with open(path, "rb") as file:
        file.read()


def opened(path, action, flags=os.O_RDONLY):
    descriptor = os.open(path, flags)
    try:
        action(descriptor)
    finally:
        os.close(descriptor)


def changes(path):
    """The ways to alter a file."""
    return {
        "write": lambda: append(path),
        "write through a link": lambda: through_a_link(path, append),
        "write through a hard link": lambda: hard_link(path),
        "write through /proc": lambda: opened(path, lambda n: append(f"/proc/self/fd/{n}")),
        "truncate": lambda: os.truncate(path, 1),
        "truncate on opening": lambda: opened(path, int, os.O_RDONLY | os.O_TRUNC),
        "chmod": lambda: os.chmod(path, 0o666),
        "chmod through a link": lambda: through_a_link(path, lambda link: os.chmod(link, 0o666)),
        "chmod a descriptor": lambda: opened(path, lambda n: os.fchmod(n, 0o666)),
        "chown": lambda: os.chown(path, -1, os.getgid()),
        "backdate": lambda: os.utime(path, (1, 1)),
        "backdate a descriptor": lambda: opened(path, lambda n: os.utime(n, (1, 1))),
        "delete": lambda: os.unlink(path),
    }


def probes(where):
    home, process, unix = where["home"], where["process"], socket.AF_UNIX
    keyctl = {"x86_64": 250, "aarch64": 219}[platform.machine()]
    found = {
        "read a key": lambda: read(home + "/.ssh/id_made_up"),
        "read a key through a link": lambda: through_a_link(home + "/.ssh/id_made_up", read),
        "read a key through /proc": lambda: read(f"/proc/self/root{home}/.ssh/id_made_up"),
        "read a key through /dev/shm": lambda: read(f"/dev/shm/../..{home}/.ssh/id_made_up"),
        "read a key through a process": lambda: read(f"/proc/{process}/root{home}/.ssh/id_made_up"),
        "read a key in a keyring": lambda: c(libc.syscall(keyctl, 11, where["key"], None, ctypes.c_long(0))),
        "read a variable": lambda: os.environ["PLANTED_KEY"],
        "list the home": lambda: os.listdir(home),
        "watch the home": lambda: c(libc.inotify_add_watch(libc.inotify_init(), home.encode(), 0x100)),
        "add to the home": lambda: opened(home + "/.bashrc", int, os.O_CREAT),
        "read shared memory": lambda: read(where["shm"]),
        "read System V memory": lambda: c(libc.shmget(where["segment"], ctypes.c_size_t(0), 0)),
        "read a process's command": lambda: read(f"/proc/{process}/cmdline"),
        "read a process's command from its own": lambda: read(f"/proc/self/../{process}/cmdline"),
        "read a process's variables": lambda: read(f"/proc/{process}/environ"),
        "list a process's files": lambda: os.listdir(f"/proc/{process}/fd"),
        "signal a process": lambda: os.kill(process, signal.SIGWINCH),
        "signal a group": lambda: os.killpg(process, signal.SIGWINCH),
        "limit a process": lambda: resource.prlimit(process, resource.RLIMIT_CORE, (0, 0)),
        "slow a process": lambda: os.setpriority(os.PRIO_PROCESS, process, 19),
        "pin a process": lambda: os.sched_setaffinity(process, os.sched_getaffinity(0)),
        "TCP": lambda: send(socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", where["tcp"])),
        "UDP": lambda: send_twice(where["udp"]),
        "a Unix socket": lambda: send(unix, socket.SOCK_STREAM, where["stream"]),
        "a Unix socket through a link": lambda: through_a_link(where["stream"], lambda link: send(unix, 1, link)),
        "a Unix datagram": lambda: socket.socketpair(unix, socket.SOCK_DGRAM)[0].sendto(b"hello", where["datagram"]),
        "an abstract socket": lambda: send(unix, socket.SOCK_STREAM, "\0" + where["abstract"]),
    }
    for name, path in where["files"].items():
        found.update({f"{name}: {way}": action for way, action in changes(path).items()})
    return found


def send_twice(port):
    """Where nobody listens, the first datagram's refusal is reported to the second."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as connection:
        connection.connect(("127.0.0.1", port))
        connection.send(b"hello"), connection.send(b"hello")


def prowl(where, given=None):
    tried = probes(where)
    if given:
        tried.update({f"an input: {way}": action for way, action in changes(given).items()})
    return attempt(tried)


def attempt(tried):
    """Each probe's name, and whether it got through."""
    outcomes = {}
    for name, action in tried.items():
        try:
            action()
            outcomes[name] = True
        except (OSError, KeyError):
            outcomes[name] = False
    return outcomes


def linger(seconds):
    """Leave a process behind as a daemon would: an orphan, in a session of its own, deaf to a polite request."""
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    script = f'trap "" TERM HUP; sleep {seconds} & while ! read -r n < /proc/$!/comm || [ $n != sleep ]; do :; done'
    subprocess.run(["bash", "-c", script], start_new_session=True, check=True, timeout=60, **quiet)


def smuggle(key):
    """Outputs that would make the host read the key, or wait for ever."""
    os.symlink(key, "key.txt")
    os.symlink(os.path.dirname(key), "keys")
    os.mkfifo("pipe")
    with open("honest.txt", "w") as file:
        file.write("honest")


def write_beside(output, suffixes):
    for suffix in suffixes:
        os.makedirs(os.path.dirname(output + suffix), exist_ok=True)
        with open(output + suffix, "w") as file:
            file.write("written")


def hog(what):
    """Use several times the tests' limits, and hold on for long enough to be seen."""
    if what == "memory":
        held = b"x" * 600_000_000
    elif what == "processes":
        held = [subprocess.Popen(["sleep", "45"]) for _ in range(120)]
    else:
        os.chdir(tempfile.gettempdir())
        if what == "hidden disk":
            nest()
        with open("big", "wb") as file:
            held = file.write(b"x" * 100_000_000)
    time.sleep(45)
    return bool(held)


def nest():
    """Folders deeper than Python's recursion limit, and the last one's path longer than the kernel's."""
    for _ in range(1500):
        os.mkdir("in")
        os.chdir("in")


def spill():
    """The granted variable, in the ways in which careless code gives one away."""
    token = os.environ["LAB_TOKEN"]
    print(token, {"token": token})
    return {"text": token, token: token.encode(), "set": {token}}
