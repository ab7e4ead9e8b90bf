"""A service of its own, behind a real TLS proxy, which is restarted and signed out of."""

import re
import subprocess
import threading
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from playwright.sync_api import expect

from crewline.app.config import ServerSettings
from crewline.app.web.root import root_of
from tests.app.portal.browsing import Site
from tests.support.ports import reserved_port

TUNNEL = "hooks.example.com"


@pytest.fixture(scope="module")
def outside():
    """Chromium takes every name below `localhost` for loopback."""
    return f"https://crew.localhost:{reserved_port()}"


@pytest.fixture(scope="module")
def site(tmp_path_factory, standin_agent, outside):
    site = Site(tmp_path_factory.mktemp("access"))
    try:
        site.open(standin_agent, server={"public_url": f"https://{TUNNEL}", "portal_url": outside})
        yield site
    finally:
        site.close()
    assert "Traceback" not in site.home.log_file.read_text()


@pytest.fixture
def proxy(site, outside, tmp_path):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=crew")
    days = (datetime(year, 1, 1, tzinfo=UTC) for year in (2020, 2099))
    certificate = x509.CertificateBuilder(name, name, key.public_key(), 1, *days)
    pem, plain = serialization.Encoding.PEM, serialization.NoEncryption()
    (tmp_path / "tls.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, plain)
        + certificate.sign(key, hashes.SHA256()).public_bytes(pem)
    )
    listen = f"OPENSSL-LISTEN:{urlsplit(outside).port},bind=127.0.0.1,fork,cert=tls.pem,verify=0"
    argv = ["socat", "-d", "-d", f"{listen},reuseaddr", f"TCP:{urlsplit(site.url).netloc}"]
    with subprocess.Popen(argv, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("listening" in line for line in process.stderr)
        yield
        process.terminate()


@pytest.fixture
def neighbour():
    """Another server on 127.0.0.1: its address, and the headers that it has been sent."""
    heard = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(self.headers)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b'<link rel="icon" href="data:,"><h1>Next door</h1>')

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}", heard
        server.shutdown()


def root(site):
    return root_of(site.home.token())


def cookie_of(site, headers=None):
    link = site.link().replace("/sign-in", f"{root(site)}/sign-in")
    response = httpx.get(link, headers=headers, trust_env=False)
    return {"Cookie": response.headers["Set-Cookie"].partition(";")[0]}


def upgrade(site, headers):
    """The status with which a WebSocket is answered."""
    asking = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    asking["Sec-WebSocket-Key"] = "dGhlIHNhbXBsZSBub25jZQ=="
    with closing(HTTPConnection(urlsplit(site.url).netloc, timeout=10)) as link:
        link.request("GET", f"{root(site)}/live", headers=asking | headers)
        return link.getresponse().status


def another_server_learns_nothing(site, page, url, heard):
    page.evaluate("(url) => setTimeout(() => location.assign(url))", url)
    expect(page.get_by_role("heading")).to_have_text("Next door")
    assert page.evaluate("[document.cookie, document.referrer, localStorage.length]") == ["", "", 0]
    assert {(headers["Cookie"], headers["Referer"]) for headers in heard} == {(None, None)}

    # A cookie of its own does not displace ours, and a plain address finds the root.
    page.evaluate("document.cookie = 'crewline=theirs'")
    page.goto(f"{site.url}/tasks?open=1#main", wait_until="commit")
    expect(page.get_by_role("heading", level=1)).to_have_text("Tasks")
    assert page.url == f"{site.url}{root(site)}/tasks?open=1#main"


def test_a_page_outlasts_a_restart_and_ends_with_its_session(site, new_visit, neighbour):
    visit, elsewhere = new_visit(site), cookie_of(site)
    expect(visit.go("/").get_by_role("link", name="Connect GitHub")).to_be_visible()
    site.group("night", {"name": "owl", "integration": "echo"})
    page = visit.go("/groups/night/messages")
    page.get_by_label("Message", exact=True).fill("half a thought")
    site.run("stop")
    expect(page.locator("#offline")).to_be_visible()
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    site.start()
    site.api("POST", "/groups/night/messages", text="while you were away")
    expect(page.locator(".message")).to_contain_text("while you were away")
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.get_by_label("Message", exact=True)).to_have_value("half a thought")

    (cookie,) = visit.context.cookies()
    copied = {"Cookie": f"{cookie['name']}={cookie['value']}"}
    assert cookie["httpOnly"]
    with httpx.Client(base_url=site.url + root(site), trust_env=False) as client:
        other = visit.go("/", visit.context.new_page())
        another_server_learns_nothing(site, other, *neighbour)
        with client.stream("GET", "/api/events", headers=copied) as events:
            other.get_by_role("button", name="Sign out").click()
            with pytest.raises(httpx.RemoteProtocolError):
                events.read()
        expect(other.get_by_role("heading")).to_have_text("Signed out")
        expect(page.get_by_text("Sign in first")).to_be_visible()
        assert client.get("/", headers=copied).status_code == 401
        assert client.get("/", headers=elsewhere).status_code == 200


def test_behind_a_tls_proxy(site, browser, outside, proxy):
    site.group("far", {"name": "kite", "integration": "echo"})
    _, link = re.findall(r"https?://\S+", site.run("open", "kite"))
    assert link.startswith(outside)
    with browser.new_context(ignore_https_errors=True) as context:
        page = context.new_page()
        page.goto(link)
        assert page.url == f"{outside}{root(site)}/groups/far"
        assert context.cookies()[0]["secure"]
        page.get_by_role("button", name="Start kite").click()
        expect(page.get_by_role("button", name="Stop kite")).to_be_visible()
        site.api("PATCH", "/groups/far", title="Far away")
        expect(page.get_by_role("heading", level=1)).to_have_text("Far away")


def test_the_guards(site, outside):
    cookie, token = cookie_of(site), {"Authorization": f"Bearer {site.home.token()}"}
    ours, script = {"Origin": site.url}, {"Crewline-Script": "1"}
    neighbour, tunnel = {"Origin": "http://127.0.0.1:1"}, {"Host": TUNNEL}
    embedded = {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "image"}
    relayed = {"X-Forwarded-Host": urlsplit(outside).netloc, "Origin": outside}
    code = site.link().removeprefix(site.url)
    cases = [
        ("GET", "/", {}, 401),
        ("GET", "/static/0/portal.js", {}, 401),
        ("GET", "/", cookie | {"Host": "example.com"}, 403),
        ("GET", "/", cookie | embedded, 403),
        ("GET", "/", cookie_of(site, relayed) | relayed, 200),
        ("GET", "/", cookie | relayed, 401),
        ("GET", "/", cookie | {"Host": urlsplit(outside).netloc}, 401),
        ("GET", "/", cookie | {"X-Forwarded-For": "192.0.2.1"}, 401),
        ("POST", "/do/ListGroups", cookie | ours | script, 200),
        ("POST", "/do/ListGroups", cookie | ours, 403),
        ("POST", "/team/logins/codex", cookie | ours, 403),
        ("POST", "/do/ListGroups", cookie | neighbour | script, 403),
        ("POST", "/do/EndGroup", cookie | ours | script, 404),
        ("POST", "/sign-out", cookie | neighbour, 403),
        ("GET", "/", cookie | tunnel, 403),
        ("GET", "/", token | tunnel, 403),
        ("GET", "/", cookie | {"X-Forwarded-Host": TUNNEL}, 403),
        ("GET", "/setup", cookie | tunnel, 403),
        ("GET", "/api/groups", cookie | tunnel, 403),
        ("GET", "/api/groups", token | tunnel, 200),
        ("GET", "/health", tunnel, 200),
        ("GET", code, tunnel, 403),
        ("HEAD", code, {}, 200),
        ("GET", code, {}, 303),
        ("GET", code, {}, 401),
    ]
    with httpx.Client(base_url=site.url + root(site), trust_env=False) as client:
        for method, path, headers, status in cases:
            client.cookies.clear()
            assert client.request(method, path, headers=headers).status_code == status, headers
        assert "script-src 'self';" in site.http.get("/").headers["Content-Security-Policy"]
        for elsewhere in ("", "/~0123456789abcdef"):
            assert client.get(f"{site.url}{elsewhere}/", headers=cookie).status_code == 401
        landed = client.get(site.link("//example.com"), follow_redirects=True).url
        assert str(landed).removeprefix(site.url + root(site)) in ("/", "/setup")
        forged = {"group": "g", "text": "x", "sender": "kite"}
        refusal = site.http.post("/do/SendMessage", data=forged, headers=script).json()
        assert "cannot have `sender`" in refusal["error"]
    sockets = [cookie | ours, ours, cookie, cookie | neighbour, cookie | ours | tunnel]
    assert [upgrade(site, headers) for headers in sockets] == [101, 401, 403, 403, 403]


def test_open_hands_a_browser_a_link_that_signs_in(site, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > "$0.link"\n')
    browser.chmod(0o700)
    assert "code=" not in site.run("open", BROWSER=str(browser))
    link = (tmp_path / "browser.link").read_text().strip()
    assert "<h1>Home</h1>" in httpx.get(link, follow_redirects=True, trust_env=False).text


def test_the_outside_address_is_written_as_a_browser_does():
    assert (
        ServerSettings(portal_url="https://Crew.example:443/").portal_url == "https://crew.example"
    )
    with pytest.raises(ValueError, match="only a scheme and a host"):
        ServerSettings(portal_url="https://example.com/crew")
