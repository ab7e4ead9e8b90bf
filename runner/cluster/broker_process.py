"""The nats-server process of a hub. It outlives the service, which finds it by its pid file."""

import shutil
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from crewline.runner.errors import UserError
from crewline.runner.files import replace_file


def find_broker(folder: Path) -> psutil.Process | None:
    with suppress(OSError, ValueError, psutil.Error):
        pid, _, _ = (folder / "broker.pid").read_text().partition(" ")
        process = psutil.Process(int(pid))
        if process.cmdline()[-1:] == [str(_config(folder))]:  # or the pid has been given again
            return process
    return None


def listens_at(folder: Path) -> str:
    return (folder / "broker.pid").read_text().partition(" ")[2]


def require_port(host: str, port: int) -> None:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise UserError(
            f"The broker cannot listen on port {port}: {(error.strerror or '').split(' (')[0]}. "
            "Free it, or name another port in `cluster.url`."
        ) from None


def launch_broker(folder: Path, host: str, port: int) -> subprocess.Popen[bytes]:
    if not (program := shutil.which("nats-server")):
        raise UserError(
            "`cluster.url` needs nats-server, which is not on PATH. "
            "`crewline doctor --fix` installs it."
        )
    require_port(host, port)
    # Nothing in it outlives a connection.
    shutil.rmtree(folder / "store", ignore_errors=True)
    replace_file(folder / "broker.log", "")
    with (folder / "broker.log").open("ab") as log:
        process = subprocess.Popen(
            [program, "-c", _config(folder)],
            cwd=folder,
            env={},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
            umask=0o077,
        )
    replace_file(folder / "broker.pid", f"{process.pid} {host}:{port}")
    return process


def stop_broker(folder: Path) -> None:
    """It has nothing to save, so it is not asked."""
    if process := find_broker(folder):
        with suppress(psutil.NoSuchProcess):
            process.kill()
            deadline = time.monotonic() + 10
            # Its port is free only when its last thread has ended, and nobody may reap it.
            while process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1:
                if time.monotonic() > deadline:
                    break
                time.sleep(0.005)
    (folder / "broker.pid").unlink(missing_ok=True)


def _config(folder: Path) -> Path:
    return folder.resolve() / "broker.conf"
