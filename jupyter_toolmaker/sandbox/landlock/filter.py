"""The seccomp filter: system calls that Landlock does not govern are refused here, or sent to the broker."""

import errno
import os
import socket
import struct

from .rules import SCOPED_SIGNALS, SCOPED_SOCKETS

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # AUDIT_ARCH_*
# A call's number on each of those.
_NUMBERS: dict[str, tuple[int, int | None]] = {
    "open": (2, None), "openat": (257, 56), "openat2": (437, 437), "link": (86, None), "linkat": (265, 37),
    "unlink": (87, None), "unlinkat": (263, 35), "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "chown": (92, None), "lchown": (94, None), "fchown": (93, 55), "fchownat": (260, 54), "utime": (132, None),
    "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88), "truncate": (76, 45), "kill": (62, 129),
    "tkill": (200, 130), "tgkill": (234, 131), "rt_sigqueueinfo": (129, 138), "rt_tgsigqueueinfo": (297, 240),
    "pidfd_send_signal": (424, 424), "prlimit64": (302, 261), "setpriority": (141, 140), "ioprio_set": (251, 30),
    "sched_setaffinity": (203, 122), "sched_setscheduler": (144, 119), "sched_setparam": (142, 118),
    "sched_setattr": (314, 274), "setsid": (112, 157), "setpgid": (109, 154), "socket": (41, 198),
    "socketpair": (53, 199), "connect": (42, 203), "ioctl": (16, 29), "fcntl": (72, 25), "seccomp": (317, 277),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7), "getxattr": (191, 8), "lgetxattr": (192, 9),
    "listxattr": (194, 11), "llistxattr": (195, 12), "removexattr": (197, 14), "lremovexattr": (198, 15),
    "fremovexattr": (199, 16), "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190),
    "semop": (65, 193), "semctl": (66, 191), "semtimedop": (220, 192), "msgget": (68, 186), "msgsnd": (69, 189),
    "msgrcv": (70, 188), "msgctl": (71, 187), "mq_open": (240, 180), "mq_unlink": (241, 181), "add_key": (248, 217),
    "request_key": (249, 218), "keyctl": (250, 219), "io_uring_setup": (425, 425), "bpf": (321, 280),
    "perf_event_open": (298, 241), "userfaultfd": (323, 282), "inotify_add_watch": (254, 27),
    "fanotify_init": (300, 262), "syslog": (103, 116), "unshare": (272, 97), "setns": (308, 268),
    "quotactl": (179, 60),
}  # fmt: skip
# Later calls have not been looked at. The C library does without them, as on an older kernel.
_NEWEST = 450
_ABSENT = """openat2 io_uring_setup shmget shmat shmctl semget semop semctl semtimedop msgget msgsnd msgrcv msgctl mq_open
mq_unlink add_key request_key keyctl bpf perf_event_open userfaultfd inotify_add_watch fanotify_init syslog unshare setns
quotactl"""
_BROKERED = """link linkat unlink unlinkat chmod fchmod fchmodat chown lchown fchown fchownat utime utimes futimesat
utimensat setsid setpgid setpriority ioprio_set"""
_ON_A_PROCESS = "prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr"
_SIGNALS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
# FS_IOC_SETFLAGS, _FSSETXATTR, _SETVERSION, _ENABLE_VERITY and _SET_ENCRYPTION_POLICY change a file opened for reading.
_FILE_IOCTLS = (0x40086602, 0x401C5820, 0x40087602, 0x40806685, 0x800C6613)
# FIOSETOWN and SIOCSPGRP, then F_SETOWN and F_SETOWN_EX, have the kernel signal a process of the caller's choice.
_OWNER_IOCTLS, _OWNER_FCNTLS = (0x8901, 0x8902), (8, 15)
_NEW_LISTENER = 8

Code = list[bytes]


def _step(operation: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, if_true, if_false, value)


def _verdict(action: int) -> Code:
    return [_step(0x06, action)]


def _fail(number: int) -> Code:
    return _verdict(0x50000 | number)


_ALLOW, _ASK, _REFUSE = _verdict(0x7FFF0000), _verdict(0x7FC00000), _fail(errno.EACCES)


def _choose(offset: int, cases: dict[int, Code], otherwise: Code, mask: int = 0xFFFFFFFF) -> Code:
    """Branch on a word of `struct seccomp_data`. Every branch ends in a verdict."""
    code = [_step(0x20, offset), *([_step(0x54, mask)] if mask != 0xFFFFFFFF else [])]
    for value, branch in cases.items():
        code += [_step(0x15, value, 0, len(branch)), *branch]
    return code + otherwise


def _argument(index: int, cases: dict[int, Code], otherwise: Code, mask: int = 0xFFFFFFFF) -> Code:
    return _choose(16 + 8 * index, cases, otherwise, mask)


def _sockets(version: int, network: bool) -> dict[str, Code]:
    routes = _argument(2, {0: _ALLOW}, _REFUSE)  # the resolver asks which addresses this machine has
    families: dict[int, Code] = {socket.AF_INET: _ALLOW, socket.AF_INET6: _ALLOW, 16: routes} if network else {}
    if version >= SCOPED_SOCKETS:
        unix = {"socketpair": _argument(0, {socket.AF_UNIX: _ALLOW}, _REFUSE)}
        families[socket.AF_UNIX] = _ALLOW
    else:
        # A datagram socket can send to any path. A stream must connect, which the broker can do for it only where
        # there are no other sockets: if it let any `connect` through, the caller could swap the address meanwhile.
        connected = _argument(1, {socket.SOCK_STREAM: _ALLOW, socket.SOCK_SEQPACKET: _ALLOW}, _REFUSE, mask=0xF)
        unix = {"socketpair": _argument(0, {socket.AF_UNIX: connected}, _REFUSE)}
        if not network:
            unix["connect"] = _ASK
            families[socket.AF_UNIX] = _argument(1, {socket.SOCK_STREAM: _ALLOW}, _REFUSE, mask=0xF)
    return unix | {"socket": _argument(0, families, _REFUSE if network else _fail(errno.ENETUNREACH))}


def _verdicts(version: int, network: bool) -> dict[str, Code]:
    signals = version < SCOPED_SIGNALS
    verdicts = {
        **dict.fromkeys(_ABSENT.split(), _fail(errno.ENOSYS)),
        **{name: _fail(errno.ENOTSUP) for name in _NUMBERS if name.endswith("xattr")},
        **dict.fromkeys(_BROKERED.split(), _ASK),
        **dict.fromkeys(_ON_A_PROCESS.split(), _argument(0, {0: _ALLOW}, _ASK)),
        **_sockets(version, network),
        "ioctl": _argument(1, dict.fromkeys(_FILE_IOCTLS + _OWNER_IOCTLS * signals, _REFUSE), _ALLOW),
        "seccomp": _argument(1, {_NEW_LISTENER: _REFUSE}, _ALLOW, mask=_NEW_LISTENER),
    }
    for name, flags in (("open", 1), ("openat", 2)):
        # Version 2 lets a file that is opened without write access be truncated.
        emptying = dict.fromkeys((os.O_TRUNC, os.O_TRUNC | os.O_ACCMODE), _REFUSE) if version < 3 else {}
        verdicts[name] = _argument(flags, emptying, _ASK, mask=os.O_TRUNC | os.O_ACCMODE)
    if version < 3:
        verdicts["truncate"] = _ASK
    if signals:
        verdicts |= dict.fromkeys(_SIGNALS.split(), _ASK)
        verdicts["pidfd_send_signal"] = _fail(errno.ENOSYS)
        verdicts["fcntl"] = _argument(1, dict.fromkeys(_OWNER_FCNTLS, _REFUSE), _ALLOW)
    return verdicts


def numbers(machine: str) -> dict[str, int]:
    column = list(MACHINES).index(machine)
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def program(machine: str, version: int, network: bool) -> bytes:
    """Classic BPF, for this version of Landlock. A 32-bit call has other numbers, and is refused."""
    known = numbers(machine)
    cases = {known[name]: code for name, code in _verdicts(version, network).items() if name in known}
    native = _choose(0, cases, [_step(0x25, _NEWEST, 0, 1), *_fail(errno.ENOSYS), *_ALLOW])
    return b"".join([_step(0x20, 4), _step(0x15, MACHINES[machine], 1, 0), *_fail(errno.ENOSYS), *native])
