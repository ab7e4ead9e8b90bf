"""Changing a user's `config.yaml` without losing their comments."""

import io
import stat
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.util import load_yaml_guess_indent

from crewline.app.config import parse_config, read_config_text
from crewline.app.home import Home
from crewline.runner.files import replace_file


def edit_config(home: Home, change: Callable[[dict[str, Any]], None]) -> None:
    """Apply `change` to the file's data. If either version is not valid, nothing is written.

    A section that the file leaves empty arrives as an empty mapping.
    """
    file = home.config_file.resolve()
    before = read_config_text(file)
    parse_config(before, home.config_file)
    after = _edited(before.replace("\r\n", "\n"), change)
    if "\r\n" in before:
        after = after.replace("\n", "\r\n")
    parse_config(after, home.config_file)
    replace_file(file, after, stat.S_IMODE(file.stat().st_mode) if file.exists() else 0o644)


def _edited(text: str, change: Callable[[dict[str, Any]], None]) -> str:
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 4096
    _, indent, dash = load_yaml_guess_indent(text)
    yaml.indent(
        mapping=2, sequence=indent if dash is not None else 4, offset=2 if dash is None else dash
    )
    data = yaml.load(text)
    output = io.StringIO()
    if data is None:
        # With no value to attach them to, ruamel would drop the comments.
        data = CommentedMap()
        comments = "\n".join(line for line in text.splitlines() if line.strip()[:1] in ("#", ""))
        output.write(comments.rstrip() + "\n\n" if comments.strip() else "")
    empty = [key for key, value in data.items() if value is None]
    for key in empty:
        data[key] = CommentedMap()
    change(data)
    for key in empty:
        if data.get(key) == {}:
            data[key] = None
    if data:
        yaml.dump(data, output)
    return output.getvalue()
