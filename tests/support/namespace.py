"""Running a command with loopback as its only network, and none of this machine's settings.

Inside, the user is not root whoever started it, and bubblewrap still works. Whatever the command
leaves running ends with it. By hand: `python -m tests.support.namespace COMMAND…`.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
from contextlib import contextmanager

USER_ID = 1000

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_AS_INIT = "--as-init"


@contextmanager
def start_offline(argv, *, env=None, **options):
    """Like `subprocess.Popen`. The environment is PATH, LANG, an empty HOME, and `env`."""
    unshare = ["unshare", "--user", "--map-root-user", "--net"]
    unshare += ["--pid", "--fork", "--kill-child", "--mount-proc"]
    with tempfile.TemporaryDirectory(prefix="home-") as home:
        clean = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": home}
        command = [*unshare, sys.executable, "-IS", __file__, _AS_INIT, *argv]
        with subprocess.Popen(command, env=clean | (env or {}), **options) as process:
            try:
                yield process
            finally:
                process.kill()


def _be_init(argv):
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    as_user = ["unshare", f"--map-user={USER_ID}", f"--map-group={USER_ID}"]
    command = subprocess.Popen([*as_user, *argv])
    while True:
        pid, status = os.wait()  # orphans come to process 1
        if pid == command.pid:
            return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    if sys.argv[1] == _AS_INIT:
        sys.exit(_be_init(sys.argv[2:]))
    with start_offline(sys.argv[1:]) as started:
        sys.exit(started.wait())
