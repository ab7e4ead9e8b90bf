"""Ports for servers that must be told theirs before they start."""

import atexit
import socket
import sys


def reserved_port():
    """One that no other test is given, even while its server is down.

    Linux lets a server with `SO_REUSEADDR` listen beside a socket that is only bound, but picks
    that port for nobody else.
    """
    holder = socket.socket()
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    port = holder.getsockname()[1]
    if sys.platform == "linux":
        atexit.register(holder.close)
    else:
        holder.close()
    return port
