"""Keeping an untrusted URL from reaching this machine's own network, or from holding a request open."""

import ipaddress
import socket
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

from ..errors import DownloadError

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):  # several kinds are only an IPv4 address in disguise
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    return address.is_global and not address.is_multicast


def _private(host: str) -> DownloadError:
    return DownloadError(f"{host} is a private address. If you trust it, add it to TOOLMAKER_ALLOWED_HOSTS.")


def refuse_private(url: str, allowed: Collection[str]) -> list[str]:
    """Raise if any IP address of the URL's host is private, unless the host is allowed. Returns those it checked."""
    host = urlsplit(url).hostname or ""
    if host in map(str.lower, allowed):
        return []
    try:
        addresses = list(dict.fromkeys(str(found[4][0]) for found in socket.getaddrinfo(host, None)))
    except (OSError, UnicodeError):
        return []  # Only a proxy can resolve it, or nobody: the request itself will tell.
    if not all(map(is_public, addresses)):
        raise _private(host)
    return addresses


class _Guard(HTTPAdapter):
    def __init__(self, allowed: Collection[str] | None, retries: Retry | int) -> None:
        super().__init__(max_retries=retries)
        self.timed_out = False
        self._allowed, self._sockets = allowed, list[socket.socket]()

    def get_connection_with_tls_context(self, request: Any, verify: Any, proxies: Any = None, cert: Any = None) -> Any:
        # The prepared address is the one that is connected to; parsers differ on the one that was written.
        if self._allowed is not None:
            refuse_private(request.url, self._allowed)
        pool: Any = super().get_connection_with_tls_context(request, verify, proxies, cert)
        host, base = urlsplit(request.url).hostname, type(pool).ConnectionCls
        trusted = self._allowed is None or host in map(str.lower, self._allowed) or pool.proxy is not None

        def connect(connection: Any) -> socket.socket:
            sock: socket.socket = base._new_conn(connection)
            self._sockets.append(sock.dup())  # TLS takes the original over
            # A name may resolve differently the second time, so what counts is who has answered.
            if not (trusted or is_public(sock.getpeername()[0])):
                sock.close()
                raise _private(host)
            if self.timed_out:
                self.hang_up()
            return sock

        pool.ConnectionCls = type(base.__name__, (base,), {"_new_conn": connect})
        return pool

    def hang_up(self) -> None:
        """Shut every connection. A read's own time-out restarts with each byte, so it never ends a very slow reply."""
        self.timed_out = True
        for sock in self._sockets:
            with suppress(OSError):
                sock.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        super().close()
        for sock in self._sockets:
            sock.close()


@contextmanager
def guarded(
    client: requests.Session, shown: str, allowed: Collection[str] | None, seconds: float | None
) -> Iterator[None]:
    """Within the block, keep `client` from private hosts that are not `allowed`, and to `seconds`. None is no limit."""
    # Even when it follows no redirect, requests reads the whole body of one.
    vars(client)["get_redirect_target"] = lambda _: None
    guard = _Guard(allowed, 0 if seconds else vars(client.get_adapter("https://"))["max_retries"])
    if seconds or allowed is not None:
        client.mount("http://", guard)
        client.mount("https://", guard)
    timer = threading.Timer(seconds or 0, guard.hang_up)
    timer.daemon = True
    if seconds:
        timer.start()
    try:
        yield
    except requests.RequestException:
        if not guard.timed_out:
            raise
    finally:
        timer.cancel()
    if guard.timed_out:
        raise DownloadError(f"{shown} took more than {seconds:g} s to arrive. Try again, or save it by hand.")
