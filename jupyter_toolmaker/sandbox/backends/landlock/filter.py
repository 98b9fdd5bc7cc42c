"""The seccomp filter: system calls that Landlock does not govern are refused here, or sent to the broker."""

import errno
import os
import socket

from ...host.seccomp import ABSENT, ALLOW, ASK, KEYRINGS, Code, by_argument, fail, numbers, program
from .ruleset import SCOPED_SIGNALS, SCOPED_SOCKETS

# Later calls have not been looked at. The C library does without them, as on an older kernel.
_NEWEST = 450
_WITHHELD = """openat2 io_uring_setup shmget shmat shmctl semget semop semctl semtimedop msgget msgsnd msgrcv msgctl mq_open
mq_unlink bpf perf_event_open userfaultfd inotify_add_watch fanotify_init syslog unshare setns quotactl
ptrace"""
_BROKERED = """link linkat unlink unlinkat chmod fchmod fchmodat chown lchown fchown fchownat utime utimes futimesat
utimensat setsid setpgid setpriority ioprio_set"""
_ON_A_PROCESS = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
# FS_IOC_SETFLAGS, _FSSETXATTR, _SETVERSION, _ENABLE_VERITY and _SET_ENCRYPTION_POLICY change a file opened for reading.
_FILE_IOCTLS = (0x40086602, 0x401C5820, 0x40087602, 0x40806685, 0x800C6613)
# FIOSETOWN and SIOCSPGRP, then F_SETOWN and F_SETOWN_EX, have the kernel signal a process of the caller's choice.
_OWNER_IOCTLS, _OWNER_FCNTLS = (0x8901, 0x8902), (8, 15)
_NEW_LISTENER = 8
_REFUSE = fail(errno.EACCES)


def _sockets(version: int, network: bool) -> dict[str, Code]:
    routes = by_argument(2, {0: ALLOW}, _REFUSE)  # the resolver asks which addresses this machine has
    families: dict[int, Code] = {socket.AF_INET: ALLOW, socket.AF_INET6: ALLOW, 16: routes} if network else {}
    if version >= SCOPED_SOCKETS:
        unix = {"socketpair": by_argument(0, {socket.AF_UNIX: ALLOW}, _REFUSE)}
        families[socket.AF_UNIX] = ALLOW
    else:
        # A datagram socket can send to any path. A stream must connect, which the broker can do for it only where
        # there are no other sockets: if it let any `connect` through, the caller could swap the address meanwhile.
        connected = by_argument(1, {socket.SOCK_STREAM: ALLOW, socket.SOCK_SEQPACKET: ALLOW}, _REFUSE, mask=0xF)
        unix = {"socketpair": by_argument(0, {socket.AF_UNIX: connected}, _REFUSE)}
        if not network:
            unix["connect"] = ASK
            families[socket.AF_UNIX] = by_argument(1, {socket.SOCK_STREAM: ALLOW}, _REFUSE, mask=0xF)
    return unix | {"socket": by_argument(0, families, _REFUSE if network else fail(errno.ENETUNREACH))}


def landlock_filter(version: int, network: bool) -> bytes:
    signals = version < SCOPED_SIGNALS
    verdicts = {
        **dict.fromkeys((*_WITHHELD.split(), *KEYRINGS), ABSENT),
        **{name: fail(errno.ENOTSUP) for name in numbers() if name.endswith("xattr")},
        **dict.fromkeys(_BROKERED.split(), ASK),
        **dict.fromkeys(_ON_A_PROCESS.split(), by_argument(0, {0: ALLOW}, ASK)),
        **_sockets(version, network),
        "ioctl": by_argument(1, dict.fromkeys(_FILE_IOCTLS + (_OWNER_IOCTLS if signals else ()), _REFUSE), ALLOW),
        "seccomp": by_argument(1, {_NEW_LISTENER: _REFUSE}, ALLOW, mask=_NEW_LISTENER),
    }
    for name, flags in (("open", 1), ("openat", 2)):
        # Version 2 lets a file that is opened without write access be truncated.
        emptying = dict.fromkeys((os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE), _REFUSE) if version < 3 else {}
        verdicts[name] = by_argument(flags, emptying, ASK, mask=os.O_TRUNC | os.O_ACCMODE)
    if version < 3:
        verdicts["truncate"] = ASK
    if signals:
        verdicts |= dict.fromkeys(_SIGNALS.split(), ASK)
        verdicts["pidfd_send_signal"] = ABSENT
        verdicts["fcntl"] = by_argument(1, dict.fromkeys(_OWNER_FCNTLS, _REFUSE), ALLOW)
    return program(verdicts, _NEWEST)
