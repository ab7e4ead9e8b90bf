"""The scripted model's HTTP server. It runs in threads, so it needs no event loop."""

import contextlib
import json
import threading
import uuid
from collections import deque
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from . import anthropic_messages, chat_completions, openai_responses
from .script import Conversation, Failure, next_move

_FORMATS = {wire.ROUTE: wire for wire in (anthropic_messages, openai_responses, chat_completions)}
_ERROR_TYPES = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


@dataclass
class Request(Conversation):
    """A recorded request. Header names match in any letter case."""

    headers: Message | None = None
    body: dict | None = None


class Model:
    """`with Model() as model:` serves at `model.url`, and records into `model.requests`."""

    def __init__(self):
        self.requests: list[Request] = []
        self.headers = {}  # of each answer
        self._failures = deque()
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def fail(self, status, *, times=1, message="Scripted failure", headers=None, error=None):
        """Answer the next `times` requests with an error, such as 401, 429 or 529."""
        self._failures.extend([Failure(status, message, headers or {}, error or {})] * times)

    def recover(self):
        self._failures.clear()

    def move_for(self, request):
        self.requests.append(request)
        if self._failures:
            return self._failures.popleft()
        return next_move(request, self._closing.wait)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # an interrupted CLI hangs up
            super().handle()

    def do_POST(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        wire = _FORMATS.get(urlsplit(self.path).path)
        if wire is None:
            return self._fail(Failure(404, f"No route {self.path}"))
        body = json.loads(content)
        request = Request(**vars(wire.read(body)), headers=self.headers, body=body)
        move = self.server.model.move_for(request)
        if isinstance(move, Failure):
            return self._fail(move)
        stream = "".join(map(_frame, wire.events(move, request.model, uuid.uuid4().hex)))
        return self._send(
            200, {"Content-Type": "text/event-stream", **self.server.model.headers}, stream
        )

    def _fail(self, failure):
        kind = _ERROR_TYPES.get(failure.status, "invalid_request_error")
        error = {"type": kind, "message": failure.message, **failure.error}
        body = json.dumps({"type": "error", "error": error})
        self._send(failure.status, {"Content-Type": "application/json", **failure.headers}, body)

    def _send(self, status, headers, text):
        content = text.encode()
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


def _frame(event):
    if isinstance(event, str):
        return f"data: {event}\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"
