"""Deliveries, their signatures and their log."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.standins.github.client import client
from tests.standins.github.webhooks import sign


@pytest.fixture
async def heard(github, issue):
    """The bodies of the comments that arrive."""
    bodies = []

    async def receive(headers, body):
        bodies.append(json.loads(body)["comment"]["body"])

    github.webhooks.send_to(receive)
    return bodies


def test_signing_matches_githubs_example():
    assert sign("It's a Secret to Everybody", b"Hello, World!") == (
        "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    )


async def test_a_delivery_is_signed_and_its_refusal_logged(github, issue):
    received = []

    class Refusing(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_error(503)

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        github.webhooks.send_to(f"http://127.0.0.1:{server.server_port}/webhook")
        await issue.comment("Grüße", by=github.bot)
        await github.webhooks.settled()

    [(headers, body)] = received
    assert headers["X-Hub-Signature-256"] == sign(github.app.webhook_secret, body)
    assert json.loads(body)["sender"]["login"] == "crewline-test[bot]"
    [logged] = github.webhooks.deliveries
    assert (logged.guid, logged.status_code) == (headers["X-GitHub-Delivery"], 503)


async def test_deliveries_can_be_dropped_doubled_and_reordered(github, issue, heard):
    github.webhooks.drop()
    await issue.comment("dropped")
    github.webhooks.double()
    await (await issue.comment("doubled")).react("+1")
    github.webhooks.hold()
    await issue.comment("early")
    await issue.comment("late")
    github.webhooks.release(reverse=True)
    github.webhooks.redeliver(github.webhooks.deliveries[0])
    await github.webhooks.settled()

    assert heard == ["doubled", "doubled", "late", "early", "dropped"]
    first, *_, again = github.webhooks.deliveries
    assert (again.guid, again.redelivery, again.status) == (first.guid, True, "OK")


async def test_the_log_pages_from_the_newest_and_expires(github, issue, heard):
    for body in "abc":
        await issue.comment(body)
    await github.webhooks.settled()

    app = client(github, github.app_jwt())
    page = app.get("/app/hook/deliveries?per_page=2")
    ids = [row["id"] for row in page.json() + app.get(page.links["next"]["url"]).json()]
    details = [app.get(f"/app/hook/deliveries/{id}").json() for id in ids]
    assert [each["request"]["payload"]["comment"]["body"] for each in details] == ["c", "b", "a"]
    assert all(int(float(id)) != id for id in ids)
    github.clock.advance(3 * 24 * 3600)
    assert client(github, github.app_jwt()).get("/app/hook/deliveries").json() == []


def test_an_app_without_a_hook_has_no_log(github):
    assert client(github, github.app_jwt()).get("/app/hook/deliveries").status_code == 404
