"""Who may dial the hub, and the config of nats-server that follows from it."""

import ipaddress
import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from crewline.runner.cluster import codec
from crewline.runner.cluster.certificates import new_authority
from crewline.runner.cluster.channel import QUEUE_BYTES
from crewline.runner.cluster.dialling import user_of
from crewline.runner.cluster.parcels import BODIES, FILES, MIB
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file

MAX_RUNNERS = 200
_MEMORY_BYTES = 2 * QUEUE_BYTES + BODIES.max_bytes + MIB
_DISK_BYTES = FILES.max_bytes + MIB


def _new_secret() -> str:
    return secrets.token_hex(24)


@dataclass(frozen=True)
class Member:
    number: int
    secret: str = field(default_factory=_new_secret, repr=False)


@dataclass
class Keys:
    """All that a hub needs to keep its runners."""

    authority: str
    authority_key: str = field(repr=False)
    hub_secret: str = field(default_factory=_new_secret, repr=False)
    last_number: int = 0
    """A number is never given twice, since ids are made from it."""
    members: dict[str, Member] = field(default_factory=dict)

    @staticmethod
    def load(path: Path) -> "Keys":
        if not path.exists():
            Keys(*new_authority()).save(path)
        try:
            keys: Keys = codec.decode(Keys, path.read_bytes())
        except ValueError:
            raise UserError(
                f"{path} is damaged. Restore a backup, or delete it and invite each runner again."
            ) from None
        return keys

    def save(self, path: Path) -> None:
        replace_file(path, codec.encode(Keys, self))


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    @staticmethod
    def of(url: str) -> "Address":
        parts = urlsplit(url)
        return Address(parts.hostname or "", parts.port or 0)

    @property
    def url(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"tls://{host}:{self.port}"

    @property
    def listen(self) -> str:
        """A name may stand for a router in front of this machine, so it is not what is bound."""
        try:
            return self.host if ipaddress.ip_address(self.host).is_loopback else "0.0.0.0"
        except ValueError:
            return "127.0.0.1" if self.host == "localhost" else "0.0.0.0"

    @property
    def local(self) -> "Address":
        """Where the hub itself dials."""
        return Address("127.0.0.1" if self.listen == "0.0.0.0" else self.listen, self.port)


def account_of(number: int) -> str:
    return f"runner-{number}"


def render(keys: Keys, address: Address) -> str:
    """Its paths are relative to the folder that it lies in, where the broker runs."""
    accounts = {account_of(m.number): _account(m, keys.hub_secret) for m in keys.members.values()}
    # Without any user, nats-server would let everybody in.
    accounts["hub"] = {"users": [{"user": user_of("hub", 0), "password": keys.hub_secret}]}
    config = {
        "host": address.listen,
        "port": address.port,
        "tls": {"cert_file": "broker.pem", "key_file": "broker.pem", "timeout": 10},
        "authorization": {"timeout": 10},
        "ping_interval": "10s",
        "max_pending": 2 * QUEUE_BYTES,
        # Limits, not allocations. They cannot change in a reload, so they allow for every runner.
        "jetstream": {
            "store_dir": "store",
            "max_memory_store": MAX_RUNNERS * _MEMORY_BYTES,
            "max_file_store": MAX_RUNNERS * _DISK_BYTES,
        },
        "accounts": accounts,
    }
    return json.dumps(config, indent=1)


def _account(member: Member, hub_secret: str) -> dict[str, Any]:
    publish = ["to.hub", "beat.hub", "$JS.ACK.runner.>", "$JS.ACK.*.*.runner.>"]
    for bucket in (BODIES, FILES):
        verbs = ("DIRECT.GET", "STREAM.MSG.GET", "STREAM.PURGE")
        publish += [f"$O.{bucket.name}.>", *(f"$JS.API.{verb}.{bucket.stream}" for verb in verbs)]
    runner = {
        "user": user_of("runner", member.number),
        "password": member.secret,
        "permissions": {
            "publish": publish,
            "subscribe": ["for.runner", "beat.runner", "inbox.runner.>"],
        },
    }
    return {
        "users": [runner, {"user": user_of("hub", member.number), "password": hub_secret}],
        "limits": {"max_connections": 16, "max_subscriptions": 64},
        "jetstream": {"max_memory": _MEMORY_BYTES, "max_file": _DISK_BYTES, "max_streams": 4},
    }
