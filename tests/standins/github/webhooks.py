"""Signed deliveries, their log, and the ways in which they go astray."""

import asyncio
import hashlib
import hmac
import itertools
import json
import queue
import threading
import time
import urllib.error
import urllib.request
import uuid
from dataclasses import dataclass, field, replace
from http.client import HTTPException
from urllib.parse import urlencode

from . import shapes
from .model import App

TIMEOUT = 10
KEPT_FOR = 3 * 24 * 3600
UNREACHABLE = "failed to connect to host"
# Where hooks point when nothing is to be sent. Nothing ever connects to it.
NOWHERE = "https://hooks.invalid/webhook"


@dataclass
class Delivery:
    app: App = field(repr=False)
    event: str
    payload: dict = field(repr=False)
    guid: str = field(default_factory=lambda: str(uuid.uuid4()))
    redelivery: bool = False
    id: int = 0
    delivered_at: int = 0
    sent_at: float = 0.0  # time.time() just before sending
    duration: float = 0.0
    status: str = ""
    status_code: int = 0

    @property
    def action(self):
        return self.payload.get("action")

    @property
    def body(self):
        text = json.dumps(self.payload, separators=(",", ":"))
        form = self.app.hook_content_type == "form"
        return (urlencode({"payload": text}) if form else text).encode()

    @property
    def headers(self):
        form = self.app.hook_content_type == "form"
        headers = {
            "Content-Type": f"application/{'x-www-form-urlencoded' if form else 'json'}",
            "User-Agent": "GitHub-Hookshot/standin",
            "X-GitHub-Event": self.event,
            "X-GitHub-Delivery": self.guid,
            "X-GitHub-Hook-Installation-Target-ID": str(self.app.id),
            "X-GitHub-Hook-Installation-Target-Type": "integration",
        }
        if self.app.webhook_secret:
            headers["X-Hub-Signature-256"] = sign(self.app.webhook_secret, self.body)
        return headers


def sign(secret, body):
    return "sha256=" + hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()


class Webhooks:
    def __init__(self, hub):
        self.deliveries = []  # the log, oldest first
        self.held = []
        self._hub = hub
        self._ids = itertools.count(2**53 + 1, 2)  # odd, so that no float can hold one
        self._receiver = None
        self._holding = False
        self._drops = self._doubles = 0
        self._log_drops = True
        self._queue = queue.Queue()
        self._opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        threading.Thread(target=self._work, name="webhooks", daemon=True).start()

    def send_to(self, target=None):
        """Give the App a hook: a loopback URL, an async function, or None for a dead one."""
        self._receiver = (target, asyncio.get_running_loop()) if callable(target) else None
        self._hub.app.hook_url = target if isinstance(target, str) else NOWHERE

    def drop(self, times=1, *, logged=True):
        self._drops, self._log_drops = times, logged

    def double(self, times=1):
        self._doubles = times

    def hold(self):
        self._holding = True

    def release(self, *, reverse=False):
        with self._hub.lock:
            held, self.held, self._holding = self.held, [], False
            for delivery in reversed(held) if reverse else held:
                self._queue.put(delivery)

    def redeliver(self, delivery):
        self._queue.put(replace(delivery, redelivery=True))

    async def settled(self):
        """Wait until all that is neither held nor dropped has been answered."""
        await self._hub.until(lambda: not self._queue.unfinished_tasks, what="webhooks to settle")

    def log_of(self, app):
        oldest = self._hub.clock.now() - KEPT_FOR
        return [d for d in reversed(self.deliveries) if d.app is app and d.delivered_at > oldest]

    def announce(self, repo, event, action, sender, only=None, **subjects):
        """Tell every App that is installed on `repo` and subscribed, the sender's own included."""
        for installation in self._hub.installations.values():
            app = installation.app
            is_for_it = app is only if only else event in app.events
            listening = app.hook_url and is_for_it and not installation.suspended_at
            if listening and installation.covers(repo):
                about = {"repository": shapes.repository(repo), **subjects}
                about["installation"] = {"id": installation.id, "node_id": f"MDIz{installation.id}"}
                self.emit(app, event, action, sender, **about)

    def emit(self, app, event, action, sender, **subjects):
        if not app.hook_url:
            return
        named = {"action": action} if action else {}
        payload = {**named, **subjects, "sender": shapes.user(self._hub, sender)}
        delivery = Delivery(app, event, payload)
        if self._drops:
            self._drops -= 1
            if self._log_drops:
                self._record(delivery, UNREACHABLE, 502)
        elif self._holding:
            self.held.append(delivery)
        else:
            self._queue.put(delivery)
            if self._doubles:
                self._doubles -= 1
                self._queue.put(replace(delivery))

    def stop(self):
        self._queue.put(None)

    def _work(self):
        while delivery := self._queue.get():
            delivery.sent_at = time.time()
            status, code = self._send(delivery)
            delivery.duration = time.time() - delivery.sent_at
            self._record(delivery, status, code)
            self._queue.task_done()

    def _send(self, delivery):
        if self._receiver:
            return self._call(delivery, *self._receiver)
        url = delivery.app.hook_url
        if not url.startswith(("http://127.0.0.1:", "http://localhost:")):
            return UNREACHABLE, 502  # the stand-in never leaves the machine
        try:
            request = urllib.request.Request(url, delivery.body, delivery.headers)
            with self._opener.open(request, timeout=TIMEOUT) as response:
                return "OK", response.status
        except urllib.error.HTTPError as error:
            return f"Invalid HTTP Response: {error.code}", error.code
        except TimeoutError:
            return "timed out", 504
        except (OSError, HTTPException):
            return UNREACHABLE, 502

    def _call(self, delivery, receiver, loop):
        if loop.is_closed():
            return UNREACHABLE, 502
        receiving = receiver(delivery.headers, delivery.body)
        try:
            asyncio.run_coroutine_threadsafe(receiving, loop).result(TIMEOUT)
        except Exception as error:
            return f"Invalid HTTP Response: 500 ({error!r})", 500
        return "OK", 200

    def _record(self, delivery, status, code):
        with self._hub.lock:
            delivery.id, delivery.delivered_at = next(self._ids), self._hub.clock.now()
            delivery.status, delivery.status_code = status, code
            self.deliveries.append(delivery)
