"""HTTP on a loopback port, a thread for each connection."""

import contextlib
import socket
import threading
import traceback
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from .dispatch import dispatch
from .wire import ApiError, Request

PROXIED_HOSTS = ("api.github.localhost", "github.localhost")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        hub = self.server.hub
        target = urlsplit(self.path)
        request = Request(
            method=self.command,
            path=target.path,
            query=dict(parse_qsl(target.query)),
            headers={name.lower(): value for name, value in self.headers.items()},
            body=self.read_body(),
            base=f"http://{self.headers['Host']}",
        )
        if target.netloc and target.netloc not in (*PROXIED_HOSTS, urlsplit(hub.url).netloc):
            return self.do_CONNECT()
        try:
            response = dispatch(hub, request)
        except Exception:
            hub.problems.append(f"{self.command} {self.path} crashed: {traceback.format_exc()}")
            response = ApiError(500, "The stand-in crashed").response()
        return self.send(response)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = serve

    def do_CONNECT(self):
        self.send(ApiError(403, "The stand-in leads to no other host").response())

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size))
            self.rfile.readline()
        self.rfile.readline()
        return b"".join(chunks)

    def send(self, response):
        if response is None:
            self.close_connection = True
            return
        headers = {"Date": formatdate(self.server.hub.clock.time(), usegmt=True)}
        if response.status not in (204, 304):
            headers["Content-Length"] = len(response.body)
        lines = [
            f"HTTP/1.1 {response.status} {self.responses[response.status][0]}",
            *(f"{name}: {value}" for name, value in (headers | response.headers).items()),
        ]
        self.wfile.write("\r\n".join([*lines, "", ""]).encode() + response.body)

    def handle(self):
        self.server.connections.add(self.connection)
        with contextlib.suppress(ConnectionError):  # tests kill clients on purpose
            super().handle()
        self.server.connections.discard(self.connection)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, hub, port):
        super().__init__(("127.0.0.1", port), Handler)
        self.hub = hub
        self.connections = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, name="github", daemon=True)
        self._thread.start()

    def server_bind(self):
        # The base class also looks the address up in DNS.
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()

    def _accept(self):
        # `serve_forever` polls, and each test would wait out its last interval.
        while not self._stopping:
            self.handle_request()

    def stop(self):
        self._stopping = True
        socket.create_connection(self.server_address).close()
        self._thread.join()
        self.server_close()
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
