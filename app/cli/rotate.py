"""`crewline rotate`. A running service reads each of these files again once it has changed."""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.app.cli.client import Unreachable, execute
from crewline.app.home import Home
from crewline.app.mcp_token import new_operator_token
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.files import replace_file
from crewline.runner.pausing.commands import ListPauses

if TYPE_CHECKING:
    from crewline.bot.github import Json
    from crewline.bot.settings import GitHubSettings

MAX_KEY_BYTES = 64 * 1024


def rotate__token() -> None:
    """Replace the token of the portal and the API, and sign every browser out."""
    home = _existing_home()
    replace_file(home.token_file, secrets.token_urlsafe(32) + "\n")
    for folder in ("sign-in", "sessions"):
        shutil.rmtree(home.state / folder, ignore_errors=True)
    _note(home, "token")
    with suppress(Unreachable):
        execute(home, ListPauses)  # Any request makes it close what the old token had opened.
    print(f"The new token is in {home.token_file}.")
    print("Every browser is signed out. `crewline open` signs one in.")


def rotate__mcp_token() -> None:
    """Replace the token of outside MCP clients."""
    home = _existing_home()
    new_operator_token(home)
    _note(home, "mcp-token")
    print("The old token opens nothing now. `crewline mcp-token` prints the new one.")


def rotate__webhook_secret() -> None:
    """Give the App's webhook a new secret, on GitHub and here."""
    home = Home.find()
    settings, secret = _settings(home), secrets.token_hex(32)
    # GitHub goes back to forms unless it is told the content type again.
    hook = {"secret": secret, "content_type": "json"}
    _ask_as_app(settings, home, "PATCH", "/app/hook/config", hook)
    replace_file(settings.webhook_secret_path(home.keys), secret)
    _note(home, "webhook-secret")
    print("GitHub and Crewline have the new secret, and the old one is refused.")


def rotate__app_key(
    file: Annotated[Path, typer.Argument(help="The .pem file from the App's settings page.")],
) -> None:
    """Take a new private key for the App, once GitHub has accepted it."""
    home = Home.find()
    settings = _settings(home)
    with file.open("rb") as stream:
        pem = stream.read(MAX_KEY_BYTES + 1)
    if len(pem) > MAX_KEY_BYTES:
        raise TooLarge(f"{file} is over {MAX_KEY_BYTES // 1024} KiB, so it is not a key.")
    target = settings.private_key_path(home.keys)
    if target.exists() and target.read_bytes().split() == pem.split():
        raise UserError("That is the key in use. Generate another on the App's settings page.")
    on_trial = settings.model_copy(update={"private_key": file.resolve()})
    _ask_as_app(on_trial, home, "GET", "/app")
    replace_file(target, pem)
    _note(home, "app-key")
    print("GitHub accepts the new key, and Crewline uses it from now on.")
    print("Now delete the old one on the App's settings page, and your copy of the new one.")


def _existing_home() -> Home:
    """Making one would report success while the token that has leaked still works."""
    if not (home := Home.find()).exists:
        raise UserError(f"There is no home at {home.root}, so no token was replaced.")
    return home.create()


def _settings(home: Home) -> "GitHubSettings":
    from crewline.app.config import load_config

    if settings := load_config(home).github:
        return settings
    raise UserError("This home has no GitHub App yet. `crewline setup` makes one.")


def _ask_as_app(
    settings: "GitHubSettings", home: Home, method: str, path: str, body: "Json | None" = None
) -> None:
    import asyncio

    from crewline.bot.github import GitHub, GitHubError, Refused

    async def ask() -> None:
        async with GitHub.open(settings, home.keys) as github:
            await github.request(method, path, installation=None, json=body)

    try:
        asyncio.run(ask())
    except Refused as error:
        causes = {
            401: f"That key is not one of App {settings.app_id}.",
            404: "The App has no webhook." if body else "",
        }
        raise UserError(f"{error}. {causes.get(error.status, '')} Nothing has changed.") from None
    except GitHubError as error:
        raise UserError(f"{error}. Nothing has changed here. Run the command again.") from None


def _note(home: Home, what: str) -> None:
    from crewline.app.logs import audit_here

    audit_here(home, f"rotate {what}")
