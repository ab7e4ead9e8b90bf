"""One real service, asked over its real port."""

import hmac
import socket
from contextlib import closing
from http.client import HTTPConnection

import httpx
import pytest

from crewline.app import sign_in
from crewline.app.lock import running
from crewline.app.web.root import root_of
from crewline.app.web.webhook import MAX_BODY_BYTES
from crewline.bot.intake import MAX_WEBHOOK_BYTES
from tests.app.installation import API_KEY, Installation
from tests.standins.github import GitHubStandIn

PUBLIC = "crew.example.com"


@pytest.fixture(scope="module")
def crewline(tmp_path_factory):
    installation = Installation(tmp_path_factory.mktemp("web"))
    with GitHubStandIn(tmp_path_factory.mktemp("github")) as github:
        installation.connect(github.populate(), server={"public_url": f"https://{PUBLIC}"})
        with installation.detached():
            yield installation


@pytest.fixture
def owner(crewline):
    with crewline.client() as client:
        yield client


@pytest.fixture
def visitor(crewline):
    with httpx.Client(base_url=running(crewline.home).url, trust_env=False) as client:
        yield client


def signed(crewline, body):
    secret = (crewline.home.keys / "webhook-secret").read_bytes()
    return {
        "X-Hub-Signature-256": "sha256=" + hmac.new(secret, body, "sha256").hexdigest(),
        "X-GitHub-Event": "ping",
        "X-GitHub-Delivery": "1",
        "Content-Type": "application/json",
    }


@pytest.mark.parametrize("path", ["/", "/setup", "/api/groups", "/api/groups/x", "/nothing"])
def test_the_token_is_needed_even_on_loopback(crewline, visitor, path):
    assert visitor.get(path).status_code == 401
    assert visitor.get(path, params={"token": crewline.home.token()}).status_code == 401
    for wrong in (b"Bearer", b"Bearer wrong", b"Bearer caf\xe9"):
        assert visitor.get(path, headers={"Authorization": wrong}).status_code == 401


def test_a_link_leads_to_set_up_until_nothing_is_missing(crewline, visitor):
    root, visitor.follow_redirects = root_of(crewline.home.token()), True
    assert visitor.get(sign_in.new_link(crewline.home, "")).url.path == f"{root}/setup"
    assert "Connect GitHub" in visitor.get(f"{root}/").text
    crewline.run("auth", "claude-code", "--stdin", stdin=API_KEY)
    home = visitor.get(sign_in.new_link(crewline.home, ""))
    assert home.url.path == f"{root}/"
    assert "Connect GitHub" not in home.text


def test_a_proxy_that_hides_its_name_does_not_publish_the_portal(owner):
    relayed = {"X-Forwarded-For": "192.0.2.1"}
    assert "server.portal_url" in owner.get("/", headers=relayed).json()["error"]
    assert owner.get("/api/groups", headers=relayed).status_code == 200


def test_health_is_open(visitor):
    assert visitor.get("/health").json() == {"status": "ok"}


def test_the_api_answers_in_json(owner):
    assert owner.get("/api/groups").json() == []
    missing = owner.get("/api/groups/nobody", headers={"Accept": "text/html"})
    assert missing.status_code == 404
    assert "nobody" in missing.json()["error"]
    refused = owner.delete("/api/groups")
    assert (refused.status_code, list(refused.json())) == (405, ["error"])


def test_a_link_signs_one_browser_in(crewline, visitor):
    link, root = sign_in.new_link(crewline.home, ""), root_of(crewline.home.token())
    onward = visitor.get(link).headers["Location"]
    cookie = visitor.get(onward).headers["Set-Cookie"]
    assert "HttpOnly" in cookie
    assert "SameSite=Lax" in cookie
    assert crewline.home.token() not in cookie
    assert visitor.get(f"{root}/api/groups").status_code == 200
    assert visitor.get(root + link).status_code == 303
    renewed = visitor.get(sign_in.new_link(crewline.home, ""), follow_redirects=True)
    assert renewed.request.headers["Cookie"] == cookie.partition(";")[0]

    visitor.cookies.clear()
    assert visitor.get(onward).status_code == 401
    again = visitor.get(link, headers={"Accept": "text/html"})
    assert again.status_code == 401
    assert "<code>crewline link</code>" in again.text
    assert root not in again.text


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9999"}, 200),
        ({"Host": "[::1]:9999"}, 200),
        ({"Host": PUBLIC, "Origin": f"https://{PUBLIC}"}, 200),
        ({"Host": "localhost:9999", "Origin": "http://localhost:9999"}, 200),
        ({"Host": "localhost:9999", "Origin": "http://localhost:3000"}, 403),
        ({"Host": "localhost.example.com"}, 403),
        ({"Host": "[oops"}, 403),
        ({"Origin": "https://example.com"}, 403),
        ({"Origin": "null"}, 403),
    ],
    ids=str,
)
def test_host_and_origin_are_checked(owner, headers, status):
    assert owner.get("/api/groups", headers=headers).status_code == status


def test_a_webhook_is_accepted_under_a_tunnels_name(crewline, visitor):
    body = b'{"zen": "Keep it simple."}'
    headers = signed(crewline, body) | {"Host": "abc123.tunnel.example"}
    assert visitor.post("/webhook", content=body, headers=headers).status_code == 202


def test_a_bad_signature_gets_401(crewline, visitor):
    assert visitor.post("/webhook", content=b"{}").status_code == 401
    assert visitor.post("/webhook", content=b"{}", headers=signed(crewline, b"")).status_code == 401


@pytest.mark.parametrize("body", [b"{", b"", b"\xff", b"[]"])
def test_bad_json_gets_400(crewline, visitor, body):
    assert visitor.post("/webhook", content=body, headers=signed(crewline, body)).status_code == 400


def test_a_body_of_exactly_the_limit_is_read(crewline, visitor):
    body = b"{}".ljust(MAX_WEBHOOK_BYTES)
    assert visitor.post("/webhook", content=body, headers=signed(crewline, body)).status_code == 202


@pytest.mark.parametrize("chunked", [False, True], ids=["announced", "chunked"])
def test_an_oversized_body_gets_413_before_it_ends(visitor, chunked):
    size = MAX_BODY_BYTES + 1
    rest = b"Content-Length: %d\r\n\r\n" % size
    if chunked:
        rest = b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n" % (size, b" " * size)
    with socket.create_connection((visitor.base_url.host, visitor.base_url.port), 10) as raw:
        raw.sendall(b"POST /webhook HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert raw.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_sends_all_before_it_reads_gets_the_413_too(visitor):
    connection = HTTPConnection(visitor.base_url.host, visitor.base_url.port, timeout=10)
    with closing(connection):
        connection.request("POST", "/webhook", b" " * (MAX_BODY_BYTES + 2**23))
        assert connection.getresponse().status == 413
