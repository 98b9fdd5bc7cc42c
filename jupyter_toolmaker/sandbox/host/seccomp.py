"""Assembling a seccomp filter, in classic BPF. See seccomp(2)."""

import errno
import json
import platform
import struct
from pathlib import Path
from typing import Any

from ...core.files import write_atomically
from ...core.lock import digest

MACHINES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}  # AUDIT_ARCH_*
# Each system call's number on those two machines.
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
    "quotactl": (179, 60), "ptrace": (101, 117),
}  # fmt: skip
# No namespace hides the kernel's keyrings, where a cluster keeps Kerberos tickets.
KEYRINGS = ("add_key", "request_key", "keyctl")
_NARROW_KEYRINGS = {"x86_64": 286, "aarch64": 309}  # where their numbers begin for a 32-bit program
_LOAD, _AND, _IF_EQUAL, _IF_ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_WHOLE = 0xFFFFFFFF

Code = list[bytes]


def _step(operation: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", operation, if_true, if_false, value)


ALLOW, ASK = [_step(_RETURN, 0x7FFF0000)], [_step(_RETURN, 0x7FC00000)]


def fail(number: int) -> Code:
    return [_step(_RETURN, 0x50000 | number)]


ABSENT = fail(errno.ENOSYS)


def _choose(offset: int, cases: dict[int, Code], otherwise: Code, mask: int = _WHOLE) -> Code:
    """Branch on a word of `struct seccomp_data`. Every branch ends in a verdict."""
    code = [_step(_LOAD, offset), *([_step(_AND, mask)] if mask != _WHOLE else [])]
    for value, branch in cases.items():
        code += [_step(_IF_EQUAL, value, 0, len(branch)), *branch]
    return code + otherwise


def by_argument(index: int, cases: dict[int, Code], otherwise: Code, mask: int = _WHOLE) -> Code:
    """Branch on an argument's lower 32 bits."""
    return _choose(16 + 8 * index, cases, otherwise, mask)


def numbers() -> dict[str, int]:
    column = list(MACHINES).index(platform.machine())
    return {name: number for name, row in _NUMBERS.items() if (number := row[column]) is not None}


def program(verdicts: dict[str, Code], newest: int = 2**16, narrow: Code = ABSENT) -> bytes:
    """Assemble a filter. Unlisted calls up to number `newest` are allowed. 32-bit programs' calls go to `narrow`."""
    known = numbers()
    cases = {known[name]: code for name, code in verdicts.items() if name in known}
    native = _choose(0, cases, [_step(_IF_ABOVE, newest, 0, 1), *ABSENT, *ALLOW])
    return b"".join([_step(_LOAD, 4), _step(_IF_EQUAL, MACHINES[platform.machine()], len(narrow), 0), *narrow, *native])


def without_keyrings() -> bytes:
    first = _NARROW_KEYRINGS[platform.machine()]
    narrow = _choose(0, dict.fromkeys(range(first, first + len(KEYRINGS)), ABSENT), ALLOW)
    return program(dict.fromkeys(KEYRINGS, ABSENT), narrow=narrow)


def profile_without_keyrings(folder: Path, base: Path | None = None) -> Path:
    """The same as a file for a container runtime, on top of the runtime's own profile if there is one."""
    pairs = (("X86_64", "X86"), ("AARCH64", "ARM"))
    machines = [{"architecture": f"SCMP_ARCH_{a}", "subArchitectures": [f"SCMP_ARCH_{b}"]} for a, b in pairs]
    bare = {"defaultAction": "SCMP_ACT_ALLOW", "archMap": machines, "syscalls": []}
    profile: dict[str, Any] = json.loads(base.read_bytes()) if base else bare
    rules = [rule | {"names": [n for n in rule["names"] if n not in KEYRINGS]} for rule in profile["syscalls"]]
    rules.append({"names": KEYRINGS, "action": "SCMP_ACT_ERRNO", "errnoRet": errno.ENOSYS})
    text = json.dumps(profile | {"syscalls": [rule for rule in rules if rule["names"]]})
    if not (path := folder / f"without-keyrings.{digest(text)[:12]}.json").exists():
        write_atomically(path, text.encode())
    return path
