"""The token of outside MCP clients. It opens `/mcp` alone, so it is not the API's token."""

import secrets
from functools import cache
from pathlib import Path

from crewline.app.home import Home
from crewline.runner.files import replace_file


def operator_token(home: Home) -> str:
    """Empty, which lets nobody in, until `crewline mcp-token` has made one."""
    try:
        return _file(home).read_text().strip()
    except FileNotFoundError:
        return ""


def new_operator_token(home: Home) -> str:
    token = f"crewmcp_{secrets.token_urlsafe(32)}"
    replace_file(_file(home), f"{token}\n")
    return token


@cache
def _file(home: Home) -> Path:
    """Needed for each MCP request and line of the log, and slower to find than to read."""
    return home.keys / "mcp-token"
