"""Where `read_page` may connect: public addresses, and the hosts that the operator lists."""

import socket
from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Address, IPv6Network, ip_address

from ada_url import URL
from aiohttp import AddrInfoType

from agents.seam import SetupError

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NOT_PUBLIC = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))
"""Python counts these as global: IETF assignments (before 3.11.10), and Azure's host agent."""


class PrivateAddress(OSError):
    pass


def is_public(address: str) -> bool:
    ip = ip_address(address)
    if isinstance(ip, IPv6Address):
        carried = ip_address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour
        if carried:
            return is_public(str(carried))
        return ip in _GLOBAL_UNICAST and ip.is_global
    return ip.is_global and not ip.is_multicast and not any(ip in network for network in _NOT_PUBLIC)


def public_socket(target: AddrInfoType) -> socket.socket:
    """aiohttp asks for a socket with the very address it will connect to, so DNS cannot change its mind."""
    family, kind, protocol, _, address = target
    if not is_public(str(address[0])):
        raise PrivateAddress("not a public address")
    return socket.socket(family, kind, protocol)


class AllowList:
    """The hosts in THREADCREW_FETCH_ALLOW. One with no port is allowed on every port."""

    def __init__(self, entries: Iterable[str]) -> None:
        self._hosts = {_entry(entry.strip()) for entry in entries if entry.strip()}

    def __contains__(self, url: URL) -> bool:
        host, port = url.hostname.rstrip("."), url.port or ("443" if url.protocol == "https:" else "80")
        return not self._hosts.isdisjoint({(host, ""), (host, port)})


def _entry(entry: str) -> tuple[str, str]:
    host = entry.split("://")[-1].removesuffix("/")
    if host.count(":") > 1 and "[" not in host:
        host = f"[{host}]"
    try:
        # A scheme with no default port keeps `:80`; http gives the host the spelling that a URL's will have.
        url, port = URL(f"http://{host}"), URL(f"any://{host}").port
    except ValueError:
        url = None
    if url is None or url.pathname != "/" or "*" in host:
        raise SetupError(f"THREADCREW_FETCH_ALLOW has {entry!r}. Each entry is a host or host:port.")
    return url.hostname.rstrip("."), port
