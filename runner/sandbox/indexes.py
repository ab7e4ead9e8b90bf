"""Points a sandbox's package managers at the indexes that this machine's use.

Their files are read, since asking the programs takes seconds. Only addresses cross, and they go
where each manager looks last, so a repository's own choice still wins.
"""

import os
import re
import tomllib
from collections.abc import Iterable
from configparser import Error, RawConfigParser
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from crewline.runner.sandbox.dialling import LOOPBACK

VARIABLES = (
    *("PIP_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_CONFIG_FILE", "UV_DEFAULT_INDEX"),
    *("NPM_CONFIG_REGISTRY", "npm_config_registry", "GOPROXY", "CARGO_HOME"),
)
ETC = Path("/etc")

_PLAIN_URL = re.compile(r"(?:sparse\+)?https?://[\w.:\[\]-]+(?:/[\w./@+~%-]*)?", re.ASCII)
# Some hosted indexes take their token as a part of the path.
_TOKEN = re.compile(r"(?=\w*\d)\w{16,}|[0-9a-f-]{36}|(?=[\w-]*[A-Z])[\w-]{16,}")


@dataclass(frozen=True)
class Indexes:
    files: dict[str, str] = field(default_factory=dict)
    """Text by its path in the sandbox."""
    env: dict[str, str] = field(default_factory=dict)


def machine_indexes() -> Indexes:
    found, pip = Indexes(), _pip_options()
    if url := address_of(pip.get("index-url", "")):
        site = urlsplit(url)
        trusted = {site.netloc, site.hostname} & set(pip.get("trusted-host", "").split())
        trust = f"trusted-host = {site.netloc}\n" if trusted else ""
        found.files["/etc/pip.conf"] = f"[global]\nindex-url = {url}\n{trust}"
    if url := address_of(_uv_index()):
        found.files["/etc/uv/uv.toml"] = f'[[index]]\nurl = "{url}"\ndefault = true\n'
    if url := address_of(_npm_registry()):
        found.files["/.npmrc"] = f"registry={url}\n"
        found.env["npm_config_globalconfig"] = "/.npmrc"
    if url := address_of(_cargo_registry()):
        found.files["/.cargo/config.toml"] = (
            f'[source.crates-io]\nreplace-with = "machine"\n[source.machine]\nregistry = "{url}"\n'
        )
    if proxies := _go_proxies():
        found.env["GOPROXY"] = proxies
    return found


def address_of(url: str) -> str | None:
    """Without user, password and query. None if a sandbox cannot or must not be given it."""
    with suppress(ValueError):
        parts = urlsplit(url.strip().strip("\"'"))
        plain = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"
        if _PLAIN_URL.fullmatch(plain) and not _TOKEN.search(parts.path):
            return None if parts.hostname in LOOPBACK else plain
    return None


def cargo_home() -> Path:
    return Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")


def _pip_options() -> dict[str, str]:
    files = [ETC / "xdg/pip/pip.conf", ETC / "pip.conf", Path.home() / ".pip/pip.conf"]
    files += [_config_home() / "pip/pip.conf", Path(os.environ.get("PIP_CONFIG_FILE", ""))]
    options: dict[str, str] = {}
    for text in map(_text, files):
        with suppress(Error):
            (parser := RawConfigParser(strict=False)).read_string(text)
            for section in filter(parser.has_section, ("global", "install")):
                options |= {name.replace("_", "-"): value for name, value in parser.items(section)}
    given = {"index-url": "PIP_INDEX_URL", "trusted-host": "PIP_TRUSTED_HOST"}
    return options | {name: os.environ[each] for name, each in given.items() if each in os.environ}


def _uv_index() -> str:
    urls = [os.environ.get("UV_DEFAULT_INDEX", "")]
    for file in (_config_home() / "uv/uv.toml", ETC / "uv/uv.toml"):
        with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
            options = tomllib.loads(_text(file))
            urls += [each["url"] for each in options.get("index", ()) if each.get("default")]
            urls += [options["index-url"]]
    return _first(urls)


def _npm_registry() -> str:
    given = (os.environ.get(name, "") for name in ("npm_config_registry", "NPM_CONFIG_REGISTRY"))
    files = (Path.home() / ".npmrc", ETC / "npmrc")
    return _first([*given, *(_assigned("registry", file) for file in files)])


def _cargo_registry() -> str:
    with suppress(tomllib.TOMLDecodeError, KeyError, TypeError, AttributeError):
        options = tomllib.loads(_text(cargo_home() / "config.toml"))
        name = options["source"]["crates-io"]["replace-with"]
        source = options["source"].get(name)
        return str(source["registry"] if source else options["registries"][name]["index"])
    return ""


def _go_proxies() -> str | None:
    listed = os.environ.get("GOPROXY") or _assigned("GOPROXY", _config_home() / "go/env")
    pieces = [
        each if each in (",", "|", "direct", "off") else address_of(each)
        for each in re.split("([,|])", listed)
    ]
    return "".join(filter(None, pieces)) if all(pieces) else None


def _assigned(name: str, file: Path) -> str:
    return _first(reversed(re.findall(rf"(?m)^[ \t]*{name}[ \t]*=[ \t]*(\S+)", _text(file))))


def _first(values: Iterable[object]) -> str:
    return str(next(filter(None, values), ""))


def _config_home() -> Path:
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""
