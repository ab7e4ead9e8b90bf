"""Several hosts on one machine: network namespaces on a switch, none of which needs root.

A network namespace belongs to a thread, so a host is a thread, and whatever that starts or
connects to is on the host. They all lie in a namespace of their own, apart from the machine's.
"""

import asyncio
import ctypes
import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pyroute2 import IPRoute

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_SWITCH = "switch"


class Lan:
    """Moves this process, for good, to a new network. It must have no other thread yet."""

    ADDRESS = "10.77.0.1"
    """This process's own. The hosts cannot reach what listens on its loopback."""

    def __init__(self):
        user, group = os.getuid(), os.getgid()
        _unshare(_CLONE_NEWUSER | _CLONE_NEWNET)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        self._wiring = ThreadPoolExecutor(1)  # pyroute2 wants a thread with no event loop.
        self._hosts = 0
        self._wiring.submit(self._make_switch).result()

    def add_host(self):
        self._hosts += 1
        host = Host(f"port{self._hosts}")
        thread = host.thread.submit(threading.get_native_id).result()
        self._link("add", host.port, kind="veth", peer={"ifname": "eth0", "net_ns_pid": thread})
        host.thread.submit(_bring_up, "eth0", f"10.77.0.{self._hosts + 1}").result()
        self.heal(host)
        return host

    def cut(self, host):
        """Its packets vanish both ways. Its cable stays in, so neither end is told."""
        self._link("set", host.port, master=0)

    def heal(self, host):
        self._link("set", host.port, master=self._switch, state="up")

    def _make_switch(self):
        with IPRoute() as ip:
            # A bridge otherwise takes the address of a port, and changes it when that one is cut.
            ip.link("add", ifname=_SWITCH, kind="bridge", address="02:00:00:00:00:01")
            [self._switch] = ip.link_lookup(ifname=_SWITCH)
        _bring_up(_SWITCH, self.ADDRESS)

    def _link(self, verb, name, **attributes):
        def change():
            with IPRoute() as ip:
                ip.link(verb, ifname=name, **attributes)

        self._wiring.submit(change).result()


class Host:
    def __init__(self, port):
        self.port = port
        self.thread = ThreadPoolExecutor(1, initializer=_unshare, initargs=[_CLONE_NEWNET])

    async def call(self, function, *arguments):
        return await asyncio.wrap_future(self.thread.submit(function, *arguments))


def _bring_up(device, address):
    with IPRoute() as ip:
        for name in ("lo", device):
            ip.link("set", ifname=name, state="up")
        ip.addr("add", index=ip.link_lookup(ifname=device)[0], address=address, prefixlen=24)


def _unshare(flags):
    if ctypes.CDLL(None, use_errno=True).unshare(flags):
        number = ctypes.get_errno()
        raise OSError(number, f"No namespace can be made: {os.strerror(number)}")
