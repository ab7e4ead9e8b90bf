"""Changing a user's `config.yaml` without losing their comments."""

import copy
import stat
from collections.abc import Callable
from typing import Any

from crewline.app.config import MAX_CONFIG_BYTES, check_config, parse_config, read_config_text
from crewline.app.config_patch import patched
from crewline.app.config_yaml import read_yaml
from crewline.app.home import Home
from crewline.runner.errors import TooLarge
from crewline.runner.files import replace_file

Change = Callable[[dict[str, Any]], None]
"""Alters the file's data in place. A top section that is left empty arrives as an empty mapping."""


def edit_config(home: Home, change: Change) -> None:
    """If the file is not valid, before or after, nothing is written."""
    before = read_config_text(home.config_file)
    parse_config(before, home.config_file)
    after = edited(before, change)
    check_config(after, home)
    write_config(home, after)


def edited(text: str, change: Change) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    data = read_yaml(text, integers=True).data or {}
    old: dict[str, Any] = {key: {} if value is None else value for key, value in data.items()}
    new = copy.deepcopy(old)
    change(new)
    text = patched(text, old, new).replace("\n", newline)
    if len(text.encode()) > MAX_CONFIG_BYTES:
        raise TooLarge(f"config.yaml would be larger than {MAX_CONFIG_BYTES // 1024} KiB.")
    return text


def write_config(home: Home, text: str) -> None:
    file = home.config_file.resolve()
    replace_file(file, text, stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o644)
