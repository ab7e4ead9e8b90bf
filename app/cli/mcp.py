"""`crewline mcp-token`."""

import json
from typing import Annotated

import typer

from crewline.app.cli.client import require_service
from crewline.app.home import Home
from crewline.app.mcp_token import new_operator_token, operator_token


def mcp_token(
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")] = False,
) -> None:
    """Print the URL and the token for an MCP client of your own."""
    from crewline.app.config import load_config
    from crewline.runner.mcp import PATH

    home = Home.find()
    url = require_service(home).url + PATH
    public = load_config(home).server.public_url
    public_url = public and public + PATH
    token = operator_token(home) or new_operator_token(home)
    if as_json:
        print(json.dumps({"url": url, "public_url": public_url, "token": token}, indent=2))
        return
    print(f"URL:     {url}")
    if public_url:
        print(f"Public:  {public_url}")
    print(f"Header:  Authorization: Bearer {token}")
    print("\nWhoever has this token can give work to every agent.")
    print("`crewline rotate mcp-token` replaces it.")
