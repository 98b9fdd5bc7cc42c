"""A `sitecustomize` that takes from a Linux Python what a Mac's lacks. It serves the host and the tool alike."""

import builtins
import errno
import fcntl
import importlib
import io
import mmap
import os
import platform
import resource
import select
import selectors
import shutil
import signal
import socket
import sys
import sysconfig
import tempfile
import urllib.request  # noqa: F401 (it would want a Mac's own module)

ABSENT = {
    os: "sched_getaffinity sched_setaffinity pidfd_open memfd_create eventfd pipe2 waitid fdatasync getresuid getxattr "
    "setxattr listxattr removexattr posix_fallocate posix_fadvise copy_file_range splice getrandom unshare setns "
    "O_PATH O_TMPFILE O_NOATIME O_DIRECT P_PIDFD",
    fcntl: "F_SETPIPE_SZ F_GETPIPE_SZ F_ADD_SEALS",
    mmap: "MADV_HUGEPAGE MAP_POPULATE",
    resource: "prlimit",
    select: "epoll",
    signal: "pidfd_send_signal sigtimedwait sigwaitinfo SIGRTMIN",
    socket: "SO_PEERCRED",
}
_LINUX_FUNCTIONS = ("prctl", "unshare", "capset", "syscall", "inotify_init", "inotify_init1", "umount2")


def _without_proc(function):
    def guarded(path=".", *more, **named):
        # On a Mac, psutil asks the kernel for what it reads from /proc here.
        hidden = isinstance(path, (str, os.PathLike)) and str(path).startswith(("/proc", "/sys/", "/dev/shm"))
        if hidden and not sys._getframe(1).f_globals["__name__"].startswith("psutil"):
            raise FileNotFoundError(errno.ENOENT, "No such file or directory", str(path))
        return function(path, *more, **named)

    for group in (os.supports_fd, os.supports_dir_fd, os.supports_follow_symlinks):
        group.update([guarded] if function in group else [])
    return guarded


def _audit(event, arguments):
    if event == "ctypes.dlsym" and arguments[1] in _LINUX_FUNCTIONS:
        raise AttributeError(f"symbol not found: {arguments[1]}")
    named = event in ("socket.bind", "socket.connect") and arguments[0].family == socket.AF_UNIX
    if named and (len(path := os.fsencode(arguments[1])) > 103 or path.startswith(b"\0")):
        raise OSError("AF_UNIX path too long, or abstract")


def _become_a_mac():
    sysconfig.get_config_vars()
    glibc = platform.libc_ver()[1]
    for module, names in ABSENT.items():
        for name in names.split():
            vars(module).pop(name, None)
    selectors.DefaultSelector = selectors.PollSelector
    for module in (shutil, tempfile):  # they have looked for some of those
        importlib.reload(module)
    for module, name in [(builtins, "open"), (io, "open"), *((os, n) for n in ("open", "stat", "listdir", "scandir"))]:
        setattr(module, name, _without_proc(getattr(module, name)))
    sys.addaudithook(_audit)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))  # as in a Mac's terminal
    sys.platform, platform.mac_ver = "darwin", lambda: (glibc, ("", "", ""), "")


if "TOOLMAKER_HOME" in os.environ:
    import psutil  # noqa: F401

    from jupyter_toolmaker.sandbox import platforms

    platforms.conda_platform = lambda *_: "linux-64"  # since only Linux's packages run here
    _become_a_mac()
elif "_toolmaker" in " ".join(sys.orig_argv):  # the worker, and not the build's tools
    _become_a_mac()
