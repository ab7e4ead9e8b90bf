"""Hosts as programs name them and as people allow them. Pure."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self
from urllib.parse import urlsplit

WEB_PORTS = {"http": 80, "https": 443}

# Resolvers read a name that ends in a number, such as `0x7f.1`, as an address.
_NAME = re.compile(r"(?=.{1,253}\Z)([a-z0-9_-]{1,63}\.)*(?![0-9]+\Z|0x)[a-z0-9_-]{1,63}")


@dataclass(frozen=True)
class Address:
    host: str
    """A name of lower-case letters, digits, `-`, `_` and dots, or an IP address."""
    port: int

    @classmethod
    def of(cls, url: str) -> Self:
        """Raises `ValueError` unless it is an http:// or https:// URL of a well-formed host."""
        parts = urlsplit(url)
        if parts.scheme not in WEB_PORTS or parts.port == 0:
            raise ValueError("not a web address")
        return cls(_host(parts.hostname or ""), parts.port or WEB_PORTS[parts.scheme])

    @property
    def is_numeric(self) -> bool:
        return not _NAME.fullmatch(self.host)

    @property
    def rule(self) -> str:
        """The narrowest rule that allows it."""
        return str(self).rpartition(":")[0] if self.port in WEB_PORTS.values() else str(self)

    def matches(self, rules: Iterable[str]) -> bool:
        own = self.rule
        return any(
            rule in (own, str(self))
            or (rule.startswith("*.") and (own.endswith(rule[1:]) or str(self).endswith(rule[1:])))
            for rule in rules
        )

    def is_named_in(self, rules: Iterable[str]) -> bool:
        return self.matches(rule for rule in rules if not rule.startswith("*"))

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


def host_rule(typed: str) -> str:
    """`name`, `*.name` or either with `:port`, from that or from a pasted URL."""
    text = typed.strip()
    url = text if "://" in text else f"https://{text}"
    wild = "*." if "://*." in url else ""
    with suppress(ValueError):
        address = Address.of(url.replace("://*.", "://", 1))
        if not (wild and address.is_numeric):
            return wild + (str(address) if urlsplit(url).port else address.rule)
    raise ValueError("write a host like `example.com`, `*.example.com` or `example.com:8443`")


def _host(text: str) -> str:
    name = text.encode("idna").decode().lower().removesuffix(".")
    if _NAME.fullmatch(name):
        return name
    if "%" in name:  # The zone of an IPv6 address may be any text.
        raise ValueError("not a host")
    return str(ip_address(name))
