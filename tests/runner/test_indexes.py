import pytest

from crewline.app.setup import package_hosts
from crewline.runner.sandbox import Confinement, Sandbox, indexes


@pytest.fixture
def home(short_path, monkeypatch):
    """A machine whose package managers all use mirrors, with credentials."""
    home = short_path / "home"
    for name in (*indexes.VARIABLES, "XDG_CONFIG_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(indexes, "ETC", home / "etc")
    for name, text in {
        "etc/pip.conf": "[global]\nindex-url = https://older.test/simple",
        ".config/pip/pip.conf": "[global]\nindex_url=http://a:CANARY@py.test:81/simple\n"
        "trusted-host = other.test py.test",
        ".config/uv/uv.toml": 'index-url = "https://uv.test/simple?key=CANARY"',
        ".npmrc": "; registry=x\nregistry = https://js.test/npm/\n//js.test/:_authToken=CANARY",
        ".config/go/env": "GOPROXY=https://a:CANARY@go.test,direct",
        ".cargo/config.toml": '[source.crates-io]\nreplace-with = "ours"\n'
        '[registries.ours]\nindex = "sparse+https://rs.test/index/"\ntoken = "CANARY"',
        ".cargo/registry/index/used.test-1949cf8c/config.json": '{"dl": "https://dl.test/crates"}',
    }.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text(text)
    return home


async def test_a_sandbox_gets_the_addresses_and_no_credential(home, short_path):
    work, sockets = short_path / "work", short_path / "sockets"
    work.mkdir(), sockets.mkdir()
    script = "cat /etc/pip.conf /etc/uv/uv.toml $npm_config_globalconfig /.cargo/config.toml; env"
    ran = await Sandbox(True, ()).run(["sh", "-c", script], Confinement(work, sockets=sockets))
    seen = ran.stdout.decode()
    assert "CANARY" not in seen
    assert {
        "index-url = http://py.test:81/simple",
        "trusted-host = py.test:81",
        'url = "https://uv.test/simple"',
        "registry=https://js.test/npm/",
        'registry = "sparse+https://rs.test/index/"',
        "GOPROXY=https://go.test,direct",
    } <= set(seen.splitlines())


@pytest.mark.parametrize(
    "url",
    [
        "",
        "file:///srv/wheels",
        "http://localhost:4873/",
        "https://[broken/",
        "https://a.test/${TOKEN}/",
        'https://a.test/"quoted"/x',
        "https://a.test/4fT9xKq2LmN8pZr1/team/simple/",
        "https://a.test/123e4567-e89b-12d3-a456-426614174000/",
    ],
)
def test_an_address_that_is_of_no_use_or_holds_a_token_stays_outside(url):
    assert indexes.address_of(url) is None


def test_set_up_offers_cargos_hosts(home):
    [cargo] = [each for each in package_hosts.QUESTIONS if each.manager == "cargo"]
    answer = 'http.proxy = "http://p.test"\nregistries.ours.index = "sparse+https://rs.test/index/"'
    assert package_hosts.hosts_in(cargo, answer) == ["rs.test"]
    assert package_hosts.cargo_has_used() == ["used.test", "dl.test"]
