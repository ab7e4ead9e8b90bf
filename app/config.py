"""`config.yaml` and the variables that override it, checked against the settings' models."""

import os
import re
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core import ErrorDetails

from crewline.app.config_checks import Fault, cross_faults, file_faults
from crewline.app.config_yaml import Document, Location, YamlProblem, read_yaml
from crewline.app.home import Home
from crewline.app.schedule_checks import schedule_faults
from crewline.app.token_checks import token_faults
from crewline.app.uptime.settings import UptimeSettings
from crewline.bot.plugins.settings import OtherPlugin, PluginsSettings, Switch, given
from crewline.bot.settings import GitHubSettings
from crewline.bot.triggers.settings import Schedule
from crewline.runner.errors import UserError
from crewline.runner.settings import AGENT_ID, GROUP_ID, Id, RunnerSettings, Section

MAX_CONFIG_BYTES = 256 * 1024
MAX_REPORTED = 10
OVERRIDE_PREFIX = "CREWLINE__"
_ID_RULES = {
    GROUP_ID: "use up to 64 lower-case letters, digits, `_` and `-`, and no `-` first",
    AGENT_ID: "use up to 128 lower-case letters, digits, `_`, `-` and `.`, and no `-` or `.` first",
}


class ServerSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    """The address to listen on. Crewline speaks plain HTTP, so keep it on loopback."""
    port: int = Field(default=7433, ge=0, le=65535)
    """With 0, a free port is chosen at each start."""
    public_url: str | None = None
    """Where a tunnel or proxy publishes the service, for webhooks. Polling needs none."""
    portal_url: str | None = None
    """Where a TLS proxy or a VPN publishes the portal. `public_url` alone does not publish it."""

    @field_validator("public_url", "portal_url")
    @classmethod
    def _is_url(cls, url: str | None) -> str | None:
        if not url:
            return None
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("should be a URL such as https://crew.example.com")
        return url.rstrip("/")

    @field_validator("portal_url")
    @classmethod
    def _is_origin(cls, url: str | None) -> str | None:
        """As a browser writes it in `Origin`."""
        if url is None:
            return None
        parts = urlsplit(url)
        if parts.path or parts.query or parts.fragment or parts.username:
            raise ValueError("should be only a scheme and a host, such as https://crew.example.com")
        usual_port = ":443" if parts.scheme == "https" else ":80"
        return f"{parts.scheme}://{parts.netloc.lower().removesuffix(usual_port)}"


class Config(RunnerSettings):
    server: ServerSettings = ServerSettings()
    """Where the service listens. A new `host` or `port` takes a restart."""
    uptime: UptimeSettings = UptimeSettings()
    """Alarms, keeping the machine awake, and when the service counts as wedged."""
    github: GitHubSettings | None = None
    """The GitHub App. Without one, Crewline is a local pool of agents."""
    schedules: dict[Id, Schedule] = {}
    """Requests that are made at set times, by id."""
    plugins: PluginsSettings = PluginsSettings()
    """By name. Crewline's own are on by default, and any other once it is named here."""


class ConfigError(UserError):
    """One line for each fault: where it is, and its cause."""

    def __init__(self, message: str, causes: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.causes = causes or (message,)
        """Without their places."""


def load_config(home: Home) -> Config:
    return check_config(read_config_text(home.config_file), home)


def check_config(text: str, home: Home) -> Config:
    """As `parse_config`, and the files and folders that it names must be usable too."""
    return parse_config(text, home.config_file, home=home)


def read_config_text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            content = stream.read(MAX_CONFIG_BYTES + 1)
    except FileNotFoundError:
        if file.is_symlink():
            raise ConfigError(f"{file}: is a link to {file.readlink()}, which is gone") from None
        return ""
    except OSError as error:
        raise ConfigError(f"{file}: cannot be read: {error.strerror}") from None
    if len(content) > MAX_CONFIG_BYTES:
        line = content.count(b"\n") + 1
        raise ConfigError(f"{file}:{line}: the file is larger than {MAX_CONFIG_BYTES // 1024} KiB")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ConfigError(f"{file}:{line}: not valid UTF-8: save the file as UTF-8") from None


def parse_config(
    text: str, file: Path, environ: Mapping[str, str] = os.environ, home: Home | None = None
) -> Config:
    try:
        return _parse(text, file, environ, home)
    except ConfigError as error:
        # They come with text copied from a page, look like spaces, and break some later line.
        if found := re.search(r"^[^#'\"\n]*\xa0", text, re.MULTILINE):
            line = text.count("\n", 0, found.end()) + 1
            cause = "YAML does not read a no-break space (U+00A0) as a space: type it again"
            raise ConfigError(f"{file}:{line}: {cause}\n{error}") from None
        raise


def _parse(text: str, file: Path, environ: Mapping[str, str], home: Home | None) -> Config:
    try:
        document = read_yaml(text)
    except YamlProblem as problem:
        raise ConfigError(f"{file}:{problem.line}: {problem}") from None
    if not isinstance(document.data, dict | None):
        raise ConfigError(
            f"{file}:{document.line(())}: the file should hold `name: value` lines,"
            " with a space after each colon"
        )
    data = _tidied(document.data or {}, Config)
    variables = _apply_overrides(data, environ)
    try:
        config = Config.model_validate(data)
    except ValidationError as error:
        faults = list(dict.fromkeys(map(_fault, error.errors())))
    else:
        faults = list(cross_faults(config, document))
        faults += schedule_faults(config.schedules, config.groups, config.github)
        faults += token_faults(config.roles, config.github)
        faults += [*file_faults(config, home), *_plugin_faults(config)] if home else []
        if not faults:
            return config
    faults.sort(key=lambda fault: document.line(fault.at))
    shown = faults[:MAX_REPORTED]
    lines = [f"{_source(at, file, document, variables)}: {cause}" for at, cause in shown]
    if len(faults) > MAX_REPORTED:
        lines.append(f"and {len(faults) - MAX_REPORTED} more")
    raise ConfigError("\n".join(lines), tuple(cause for _, cause in shown))


def plugin_settings(model: type[BaseModel], section: Switch) -> BaseModel:
    """Its section, read by the rules of the rest of the file. Raises `ValidationError`."""
    if isinstance(section, model):
        return section
    data = _tidied(given(section), model)
    return model.model_validate(data, extra=None if "extra" in model.model_config else "forbid")


def _plugin_faults(config: Config) -> Iterator[Fault]:
    for name, section in config.plugins.sections().items():
        if not (isinstance(section, OtherPlugin) and section.enabled):
            continue
        from crewline.app.plugins.loading import load

        try:
            model = load(name).Settings
            plugin_settings(model, section)
        except ValidationError as error:
            for each in error.errors():
                at = ("plugins", name, *each["loc"])
                yield Fault(at, _cause(each | {"loc": at}, model, 2))
        except Exception:
            continue  # The plugin's fault and not the file's. It is reported as the plugin starts.


def fields_of(kind: Any) -> dict[str, Any]:
    """The settings in a section, with their types. Empty for anything else."""
    if isinstance(kind, type) and issubclass(kind, BaseModel):
        return {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
    return {}


def kind_inside(kind: Any, key: str | int) -> Any:
    """The type that `key` has in a section, mapping or list of type `kind`, less its `| None`."""
    if get_origin(kind) is dict:
        inner = get_args(kind)[1]
    elif get_origin(kind) in (list, tuple):
        inner = get_args(kind)[0]
    else:
        inner = fields_of(kind).get(str(key), OtherPlugin if kind is PluginsSettings else None)
    if get_origin(inner) in (Union, UnionType):
        return next(option for option in get_args(inner) if option is not NoneType)
    return inner


def _tidied(data: Any, kind: Any) -> Any:
    """What is left empty keeps its default, and a choice has any case. Unknown keys stay."""
    if isinstance(data, str) and get_origin(kind) is Literal:
        return next((each for each in get_args(kind) if str(each).lower() == data.lower()), data)
    if isinstance(data, list):
        return [_tidied(item, kind_inside(kind, 0)) for item in data]
    if not isinstance(data, dict):
        return data
    if kind is OtherPlugin:  # The rest is tidied once its model is known.
        return {key: value for key, value in data.items() if (key, value) != ("enabled", None)}
    kept = {}
    for key, value in data.items():
        inner = kind_inside(kind, key)
        if value is None and key in fields_of(kind):
            continue
        if value is None:
            value = {} if fields_of(inner) else ""
        kept[key] = _tidied(value, inner)
    return kept


def _apply_overrides(data: dict[str, Any], environ: Mapping[str, str]) -> dict[Location, str]:
    """Returns the variable that each overridden or added location came from."""
    variables: dict[Location, str] = {}
    for name in sorted(name for name in environ if name.startswith(OVERRIDE_PREFIX)):
        location, kind = _override_location(name)
        section = data
        for depth, key in enumerate(location[:-1], 1):
            if not isinstance(section.get(key), dict):
                section[key] = {}
                variables[location[:depth]] = name
            section = section[key]
        try:
            is_compound = fields_of(kind) or get_origin(kind) in (dict, list, tuple)
            section[location[-1]] = read_yaml(environ[name]).data if is_compound else environ[name]
        except YamlProblem as problem:
            raise ConfigError(f"{name}: {problem}") from None
        variables[location] = name
    return variables


def _override_location(variable: str) -> tuple[tuple[str, ...], Any]:
    location: list[str] = []
    kind: Any = Config
    for part in variable.removeprefix(OVERRIDE_PREFIX).split("__"):
        if get_origin(kind) is not dict:
            part = part.lower()
        elif fields_of(kind_inside(kind, part)):
            # A shell cannot put `claude-code` in a variable's name.
            part = part.lower().replace("_", "-")
        location.append(part)
        kind = kind_inside(kind, part)
    return tuple(location), kind


def _source(at: Location, file: Path, document: Document, variables: dict[Location, str]) -> str:
    for depth in range(len(at), 0, -1):
        if at[:depth] in variables:
            return variables[at[:depth]]
    return f"{file}:{document.line(at)}"


def _fault(error: ErrorDetails) -> Fault:
    at = error["loc"]
    # pydantic names each form that a variable's value may have, and how it failed.
    if len(at) > 4 and (at[0], at[2]) == ("integrations", "env"):
        name = ".".join(map(str, at[:4]))
        return Fault(at[:4], f"`{name}` should be text, or `{{command: [...]}}`")
    return Fault(at, _cause(error))


def _cause(fault: ErrorDetails, root: Any = Config, depth: int = 0) -> str:
    """`root` is the model of what lies `depth` keys down the fault's location."""
    name = ".".join(map(str, fault["loc"]))
    match fault["type"]:
        case "extra_forbidden":
            return f"unknown setting `{name}`. {_suggestion(root, fault['loc'][depth:])}"
        case "missing":
            return f"`{name}` is required"
        case "model_type" | "dict_type":
            return f"`{name}` should be a section of indented `name: value` lines"
        case "list_type" | "tuple_type" | "frozen_set_type":
            return f"`{name}` should be a list, such as [one, two]"
        case "int_parsing" | "int_type":
            return f"`{name}` should be a whole number"
        case "float_parsing" | "float_type":
            return f"`{name}` should be a number"
        case "string_type":
            return f"`{name}` should be text"
        case "string_pattern_mismatch" if rule := _ID_RULES.get(fault["ctx"]["pattern"]):
            return f"`{name.removesuffix('.[key]')}` is not a valid id: {rule}"
    # The value is never quoted: it may be a key that was pasted in the wrong place.
    message = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return f"`{name}` {message}" if message.startswith("should") else f"`{name}`: {message}"


def _suggestion(kind: Any, location: Location) -> str:
    for key in location[:-1]:
        kind = kind_inside(kind, key)
    typed, known = str(location[-1]).lower(), list(fields_of(kind))
    for section in known:
        if typed in fields_of(kind_inside(kind, section)):
            return f"Indent it under `{section}:`."
    if close := get_close_matches(typed, known, n=1):
        return f"Did you mean `{close[0]}`?"
    return f"Known here: {', '.join(known)}." if known else "There are no settings here."
