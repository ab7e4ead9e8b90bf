"""The service as a process: its lock, its port, its signals and its end."""

import asyncio
import errno
import logging
import signal
import socket
from collections.abc import Callable, Iterator

import hypercorn.asyncio
import hypercorn.config

from crewline.app.config import ServerSettings, load_config
from crewline.app.home import Home
from crewline.app.lock import announced, sole_service
from crewline.app.logs import log_to_stderr
from crewline.app.service import Service
from crewline.app.web import create_app
from crewline.app.web.linger import lingering
from crewline.runner.errors import UserError

log = logging.getLogger(__name__)

GRACE_SECONDS = 2


def serve(home: Home, on_ready: Callable[[str], None]) -> None:
    """Run until SIGTERM or SIGINT. `on_ready` gets the URL once every part is open."""
    service = Service(home, load_config(home))
    token = home.token()
    log_to_stderr(lambda: (token, *service.secrets()))
    with sole_service(home), listen(service.config.server, home) as listener:
        url = url_of(listener)
        with announced(home, url):
            try:
                asyncio.run(_run(service, listener, lambda: on_ready(url)))
            except ExceptionGroup as group:
                first = next(_leaves(group))
                if isinstance(first, UserError):
                    raise first from None
                log.critical("A part of the service crashed.", exc_info=group)
                raise UserError(
                    f"Crewline stopped on an internal error ({type(first).__name__}, logged"
                    " above). Agents keep running, and the next start adopts them."
                ) from None


def listen(settings: ServerSettings, home: Home) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=512)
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

    def __init__(self, listener: socket.socket) -> None:
        self._listener = listener

    def create_sockets(self) -> hypercorn.config.Sockets:
        return hypercorn.config.Sockets([], [self._listener], [])


async def _run(service: Service, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)

    async def greet() -> None:
        await service.ready.wait()
        on_ready()

    app = lingering(create_app(service))
    async with asyncio.TaskGroup() as tasks:
        background = [tasks.create_task(service.run()), tasks.create_task(greet())]
        # HTTP ends first, so that a webhook in flight still finds the database open.
        await hypercorn.asyncio.serve(app, _HttpConfig(listener), shutdown_trigger=stop.wait)
        for task in background:
            task.cancel()
    log.info("Stopped. Agents keep running.")


def _leaves(error: BaseException) -> Iterator[BaseException]:
    if isinstance(error, BaseExceptionGroup):
        for inner in error.exceptions:
            yield from _leaves(inner)
    else:
        yield error
