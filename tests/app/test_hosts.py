import pytest

from tests.support.waiting import eventually

pytestmark = pytest.mark.offline


async def test_a_services_host_is_allowed_listed_and_revoked(crewline):
    service = {"command": "curl -sS https://docs.example/; sleep 1000"}
    crewline.configure(services={"web": service}, network={"allow": ["*.example.org"]})
    crewline.serve()
    with crewline.client() as client:
        await eventually(lambda: client.get("/api/decisions").json(), timeout=30, interval=0.05)
    shown = crewline.run("decisions").splitlines()
    assert shown[:2] == ["1. service web: wants to connect to", "  docs.example"]
    assert "  - for this service: crewline allow 1 --always" in shown
    assert crewline.run("allow", "1", "--everywhere").endswith("Allowed everywhere.\n")
    assert [line.split() for line in crewline.run("host", "list").splitlines()] == [
        ["*.example.org", "allowed", "everywhere", "in", "config.yaml"],
        ["docs.example", "allowed", "everywhere", "by", "operator"],
    ]
    assert "Remove it there" in crewline.run("host", "revoke", "*.example.org", status=1)
    assert crewline.run("host", "revoke", "https://Docs.example/a").startswith(
        "Forgot docs.example"
    )
