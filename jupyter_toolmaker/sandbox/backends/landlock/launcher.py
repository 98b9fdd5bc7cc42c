"""Starts one command under a policy, as three processes.

The first is the host's handle, and only waits. The second is the broker, which adopts every orphan and ends them all
when the command or the first process ends, however that happens. The third restricts itself and becomes the command.
"""

import _signal  # type: ignore[import-not-found]  # `signal` and `socket` import `enum`, which would slow every start
import _socket
import ctypes
import marshal
import os
import resource
import select
import struct
import sys

from .broker import Broker
from .family import end_descendants
from .ruleset import checked, libc, restrict, syscall

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 36, 38
_SET_MODE_FILTER, _NEW_LISTENER, _WAIT_KILLABLE_RECV = 1, 8, 32


def _prctl(option: int, value: int) -> None:
    checked(libc.prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0))))


def _shell_status(status: int) -> int:
    code = os.waitstatus_to_exitcode(status)
    return 128 - code if code < 0 else code


def _detach_streams() -> None:
    """Close our copies of the standard streams, so that the host sees them end when the command closes them."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nowhere, stream)


def _cap_forks(processes: int) -> None:
    """Limit forks, which can outpace the meter. The kernel counts all the user's threads, so leave room for them."""
    with open("/proc/loadavg", "rb") as load:
        cap = int(load.read().split()[3].partition(b"/")[2]) + 4 * processes + 1024
    held = (cap if n == resource.RLIM_INFINITY else min(n, cap) for n in resource.getrlimit(resource.RLIMIT_NPROC))
    resource.setrlimit(resource.RLIMIT_NPROC, (next(held), next(held)))


def _install_filter(seccomp: int, program: bytes, to_broker: _socket.socket) -> None:
    code = ctypes.create_string_buffer(program)
    described = struct.pack("HP", len(program) // 8, ctypes.addressof(code))
    listener = syscall(seccomp, _SET_MODE_FILTER, _NEW_LISTENER | _WAIT_KILLABLE_RECV, described)
    to_broker.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, struct.pack("i", listener))])
    os.close(listener)


def _exec(command: list[str]) -> None:
    _signal.pthread_sigmask(_signal.SIG_SETMASK, [])
    for ignored_by_python in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(ignored_by_python, _signal.SIG_DFL)
    os.environ.pop("LD_LIBRARY_PATH", None)  # it was for the host's Python
    # Not `os.execvp`, which imports a module that can no longer be read.
    words = (ctypes.c_char_p * (len(command) + 1))(*map(os.fsencode, command))
    checked(libc.execvp(words[0], words))


def _serve(broker: Broker, child: int, lifeline: int) -> int:
    """Answer system calls until the command ends, and return its status."""
    children = checked(libc.signalfd(-1, struct.pack("Q120x", 1 << _signal.SIGCHLD - 1), 0))
    poller = select.poll()
    for descriptor in (broker.listener, children, lifeline):
        poller.register(descriptor, select.POLLIN)
    while True:
        for descriptor, events in poller.poll():
            if descriptor == lifeline:
                return 128 + int(_signal.SIGKILL)
            if descriptor == children:
                os.read(children, 4096)
                while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                    if ended[0] == child:
                        return _shell_status(ended[1])
            elif events & select.POLLIN:
                broker.answer()


def _supervise(path: str, command: list[str], lifeline: int) -> int:
    os.setsid()
    _prctl(_SET_CHILD_SUBREAPER, 1)
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGCHLD])
    with open(path, "rb") as file:
        policy = marshal.loads(file.read())
    ours, theirs = _socket.socketpair()
    if not (child := os.fork()):
        os.setsid()
        _cap_forks(policy["processes"])
        restrict(policy["version"], policy["readable"], policy["writable"], policy["devices"])
        _install_filter(policy["numbers"]["seccomp"], policy["filter"], theirs)
        _exec(command)
    try:
        theirs.close()
        _detach_streams()
        if not (sent := ours.recvmsg(1, _socket.CMSG_SPACE(4))[1]):
            return _shell_status(os.waitpid(child, 0)[1])
        listener = struct.unpack("i", sent[0][2])[0]
        broker = Broker(listener, policy["numbers"], policy["writable"], policy["shm"], policy["stand-ins"])
        return _serve(broker, child, lifeline)
    finally:
        end_descendants()


def _report(kind: type[BaseException], error: BaseException, _: object) -> None:
    os.write(2, f"{kind.__name__}: {error}\n".encode())
    os._exit(126)


def main(policy: str, command: list[str]) -> None:
    sys.excepthook = _report
    host = os.getppid()
    _prctl(_SET_PDEATHSIG, _signal.SIGKILL)
    if os.getppid() != host:
        return
    _prctl(_SET_NO_NEW_PRIVS, 1)
    checked(libc.capset(struct.pack("Ii", 0x20080522, 0), bytes(24)))  # root keeps its id, and none of its powers
    os.open(policy + ".brokers", os.O_RDWR)  # the host waits for its end
    lifeline, held = os.pipe()
    if not (broker := os.fork()):
        os.close(held)
        os._exit(_supervise(policy, command, lifeline))
    _detach_streams()
    os._exit(_shell_status(os.waitpid(broker, 0)[1]))
