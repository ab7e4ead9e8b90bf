"""The service as a process: its lock, its port, its signals and its end."""

import asyncio
import errno
import faulthandler
import logging
import resource
import signal
import socket
import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

import hypercorn.asyncio
import hypercorn.config

from crewline.app import parsing_lock
from crewline.app.config import ServerSettings, load_config
from crewline.app.home import Home
from crewline.app.lock import announced, sole_service
from crewline.app.logs import start_logging
from crewline.app.service import Service
from crewline.app.uptime import shutdown
from crewline.app.uptime.tether import Tether
from crewline.app.web import create_app, gate
from crewline.app.web.linger import lingering
from crewline.runner.errors import UserError
from crewline.runner.room import Room

log = logging.getLogger(__name__)

GRACE_SECONDS = 2
OPEN_FILES = 8192
BACKLOG = 512


def serve(home: Home, on_ready: Callable[[str], None], tether: Tether | None = None) -> None:
    """Run until SIGTERM or SIGINT. `on_ready` gets the URL once every part is open."""
    faulthandler.register(signal.SIGUSR1)
    _allow_more_open_files()
    parsing_lock.install()
    if home.restoring_file.exists():
        raise UserError(
            "A restore is under way, or was cut short. If so, run `crewline restore` again."
        )
    service = Service(home, load_config(home))
    home.token()  # A first start makes the home.
    Room(home.state).can_write()  # On a full disk, the reserve makes room for a start.
    start_logging(home, service.secrets)
    with sole_service(home), listen(service.config.server, home) as listener:
        url = url_of(listener)
        with announced(home, url):
            try:
                asyncio.run(_run(service, listener, lambda: on_ready(url), tether or Tether()))
            except Exception as error:
                raise _explained(error, home) from None


def _allow_more_open_files() -> None:
    """Each run takes a few, and many systems start a program with 1,024 or fewer."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def listen(settings: ServerSettings, home: Home) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server(
            (settings.host, settings.port), family=family, backlog=BACKLOG
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise UserError(
                f"Port {settings.port} is in use by another program, or by another home's Crewline."
                f"\nSet `server.port` in {home.config_file} to another (0 picks a free one)."
            ) from None
        raise UserError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}.\n"
            f"Check `server.host` and `server.port` in {home.config_file}."
        ) from None
    # Accepted sockets inherit this. Without it a response's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class _HttpConfig(hypercorn.config.Config):
    """Serves on our socket. Hypercorn's `fd://` would let every agent inherit it."""

    errorlog = logging.getLogger("hypercorn")
    graceful_timeout = GRACE_SECONDS
    include_server_header = False
    backlog = BACKLOG  # It listens on the socket again, with its own.
    h11_max_incomplete_size = gate.MAX_HEAD_BYTES
    websocket_max_message_size = gate.MAX_FRAME_BYTES

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def create_sockets(self) -> hypercorn.config.Sockets:
        return hypercorn.config.Sockets([], [self._listener], [])


async def _run(
    service: Service, listener: socket.socket, on_ready: Callable[[], None], tether: Tether
) -> None:
    stop = asyncio.Event()
    asyncio.get_running_loop().set_exception_handler(_report_unless_cancelled)
    shutdown.stop_on_signals(stop.set, tether)

    async def greet() -> None:
        await service.ready.wait()
        tether.tell("ready")
        on_ready()
        await stop.wait()

    app, config = lingering(create_app(service, stop)), _HttpConfig(listener)
    http = asyncio.create_task(hypercorn.asyncio.serve(app, config, shutdown_trigger=stop.wait))
    tasks = [asyncio.create_task(service.run()), asyncio.create_task(greet()), http]
    tasks.append(asyncio.create_task(service.watchdog.run(tether)))
    signalled = asyncio.create_task(stop.wait())
    await asyncio.wait([signalled, *tasks], return_when=asyncio.FIRST_COMPLETED)
    was_asked = stop.is_set()
    stop.set()
    # HTTP ends first, so that a webhook in flight still finds the database open. The limit is ours
    # because, from Python 3.12, Hypercorn waits for a stalled client without one.
    await asyncio.wait([http], timeout=GRACE_SECONDS + 1)
    if was_asked and not service.watchdog.wedged:
        await shutdown.drain()
    for task in tasks:
        task.cancel()
    for outcome in await asyncio.gather(*tasks, return_exceptions=True):
        if isinstance(outcome, Exception):
            raise outcome
    if not was_asked:
        raise RuntimeError("A part of the service ended without being asked to.")
    log.info("Stopped. Agents keep running.")


def _report_unless_cancelled(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    # Python 3.11 reports each connection that is still open at a stop as a fault.
    if not isinstance(context.get("exception"), asyncio.CancelledError):
        loop.default_exception_handler(context)


def _explained(error: Exception, home: Home) -> UserError:
    first = next(_leaves(error))
    if isinstance(first, UserError):
        return first
    if type(first) is sqlite3.DatabaseError:
        return UserError(f"{home.database} is damaged: {first}. Restore it, or move it away.")
    log.critical("A part of the service crashed.", exc_info=error)
    return UserError(
        f"Crewline stopped on an internal error ({type(first).__name__}, logged above)."
        " Agents keep running, and the next start adopts them."
    )


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
