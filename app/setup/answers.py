"""Turning what people type or paste into clean values."""

import ipaddress
import re
import secrets
from collections.abc import Mapping

from pydantic import HttpUrl, ValidationError

from crewline.app.setup.manifest import Plan
from crewline.runner.errors import UserError
from crewline.runner.hosts import host_rule

MAX_NAME_LENGTH = 34

# Managed accounts end in `_shortcode`.
_LOGIN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,38}")
_HOST = re.compile(r"[a-z0-9._-]+|\[[0-9a-f:]+\]")


def suggested_name() -> str:
    """App names are unique across all of GitHub."""
    return f"crewline-{secrets.token_hex(3)}"


def plan(answers: Mapping[str, str]) -> Plan:
    given = {field: text.strip() for field, text in answers.items() if text.strip()}
    organisation, public = given.get("organisation"), given.get("public_url")
    return Plan(
        name=app_name(given.get("name", suggested_name())),
        github_url=github_url(given.get("github_url", "github.com")),
        organisation=login(organisation, "an organisation") if organisation else None,
        public_url=public_url(public) if public else None,
    )


def app_name(text: str) -> str:
    name = " ".join(text.split())
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(
            f"GitHub allows {MAX_NAME_LENGTH} characters in an App's name, and this one has"
            f" {len(name)}. Shorten it."
        )
    return name


def app_id(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text.strip()):
        raise UserError(
            "The App ID is a number near the top of the App's settings page. It is not the"
            " Client ID."
        )
    return int(text)


def login(text: str, of: str) -> str:
    """Takes `name`, `@name` or the address of the profile."""
    name = re.sub(r"^@|^(https?://[^/]+|github\.com)/(orgs/)?", "", text.strip()).rstrip("/")
    if not _LOGIN.fullmatch(name):
        raise UserError(
            f"“{text.strip()}” cannot be the name of {of} on GitHub. Type it as it stands in the"
            " address of the profile: letters, digits and hyphens."
        )
    return name


def hosts(text: str) -> list[str]:
    """From a list with spaces or commas."""
    rules = []
    for word in text.replace(",", " ").split():
        try:
            rules.append(host_rule(word))
        except ValueError as error:
            raise UserError(f"“{word}” is no host: {error}.") from None
    return list(dict.fromkeys(rules))


def github_url(text: str) -> str:
    url = _address(text, "https://github.example.com")
    if url.scheme != "https" and not _is_loopback(url):
        raise UserError("The App's key must not travel unencrypted. Use GitHub's https:// address.")
    if url.host in {"www.github.com", "api.github.com"}:
        return "https://github.com"
    return str(url).removesuffix(url.path or "")


def public_url(text: str) -> str:
    url = _address(text, "https://crew.example.com")
    if _is_loopback(url):
        raise UserError(
            f"GitHub cannot reach {url.host}. Give an address that leads here from outside, or"
            " leave the public URL empty: Crewline works without one."
        )
    return str(url).rstrip("/").removesuffix("/webhook")


def _address(text: str, example: str) -> HttpUrl:
    bad = UserError(f"“{text}” is not a plain web address. Write it like {example}.")
    try:
        url = HttpUrl(text if "://" in text else f"https://{text}")
    except ValidationError:
        raise bad from None
    extras = (url.username, url.password, url.query, url.fragment)
    # The host goes into a Content-Security-Policy header, where `;` and `*` have meanings.
    if any(part is not None for part in extras) or not _HOST.fullmatch(url.host or ""):
        raise bad
    return url


def _is_loopback(url: HttpUrl) -> bool:
    host = (url.host or "").strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return f".{host}".endswith(".localhost")
