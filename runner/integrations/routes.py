"""Takes credentials out of a launch. The CLI gets a stand-in for each, and a URL on loopback."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crewline.runner.errors import UserError
from crewline.runner.hosts import Address

FIRST_PORT = 18119

# CLIs tell a subscription's token from a key by how it starts.
_KIND = re.compile(r"(sk-ant-[a-z]{3}[0-9]{2}-)?")
_AUTHORITIES = ("NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "CODEX_CA_CERTIFICATE")


@dataclass(frozen=True)
class Route:
    url: str
    """The model's base URL."""
    port: int
    """Where it is on the sandbox's loopback."""
    credentials: dict[str, str] = field(repr=False)
    """Each real one, by its stand-in."""
    authorities: tuple[str, ...] = ()
    """Files of certificates that the CLI would have trusted."""

    @property
    def prefix(self) -> str:
        """Begins each path inside, since CLIs recognise a provider by its name in the URL."""
        return "/" + Address.of(self.url).host.replace(":", "-")


class Router:
    """Collects the routes of one launch, and rewrites its environment `env`."""

    def __init__(self, env: Mapping[str, str], service_env: Mapping[str, str]) -> None:
        self.env = dict(env)
        self.routes: list[Route] = []
        self._real = dict(env)
        self._numbers: dict[str, int] = {}
        files = ({**service_env, **env}.get(name) for name in _AUTHORITIES)
        self._authorities = tuple(filter(None, files))

    def by_variables(self, url: str, *names: str) -> str | None:
        """The URL to use instead. None if none of the variables is set."""
        if not (held := [name for name in names if self._real.get(name)]):
            return None
        inside, stand_ins = self.by_values(url, *(self._real[name] for name in held))
        self.env.update(zip(held, stand_ins, strict=True))
        return inside

    def by_values(self, url: str, *secrets: str) -> tuple[str, list[str]]:
        """The URL to use instead, and what to give for each secret."""
        model_address(url)
        stand_ins = [self._stand_in(secret) for secret in secrets]
        credentials = dict(zip(stand_ins, map(str.strip, secrets), strict=True))
        route = Route(url, FIRST_PORT + len(self.routes), credentials, self._authorities)
        self.routes.append(route)
        parts = urlsplit(url)
        inside = parts._replace(
            scheme="http", netloc=f"127.0.0.1:{route.port}", path=route.prefix + parts.path
        )
        return inside.geturl(), stand_ins

    def finished_env(self) -> dict[str, str]:
        """A secret that stood in a second variable too is gone from there as well."""
        stand_ins = {
            real: given for route in self.routes for given, real in route.credentials.items()
        }
        return {
            name: stand_ins.get(value, value) if len(value) >= 16 else value
            for name, value in self.env.items()
        }

    def _stand_in(self, secret: str) -> str:
        kind = _KIND.match(secret)
        number = self._numbers.setdefault(secret, len(self._numbers))
        return f"{kind[0] if kind else ''}crewline-adds-credential-{number}-outside-the-sandbox"


def model_address(url: str) -> Address:
    try:
        return Address.of(url)
    except ValueError:
        raise UserError(
            "The integration's model endpoint is not an http:// or https:// URL."
        ) from None
