"""`crewline templates install`."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.app.home import Home
from crewline.app.terminal import inert
from crewline.runner.errors import UserError

if TYPE_CHECKING:
    from crewline.bot.settings import GitHubSettings

_REPOSITORY = re.compile(r"(?:https?://[^/]+/|git@[^:]+:)?([\w-]+/(?!\.+/?$)[\w.-]+?)(?:\.git)?/?")


def templates__install(
    repository: Annotated[str | None, typer.Argument(help="As owner/name, or its URL.")] = None,
    into: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Write the files into this clone instead."),
    ] = None,
) -> None:
    """Offer a repository the issue forms, as a pull request.

    Their choices are this home's roles and integrations. Run it again after changing those.
    """
    import asyncio

    from crewline.app.config import load_config
    from crewline.bot.triggers.templates import filled_forms, write_forms

    home = Home.find()
    config = load_config(home)
    forms = filled_forms(config)
    if into is not None:
        written = [f"Wrote {file}" for file in write_forms(forms, into.expanduser())]
        done = [*written, "Commit them to the default branch."]
        outcome = "\n".join(done) if written else f"{into} has these forms already."
    elif not (named := _REPOSITORY.fullmatch((repository or "").strip())):
        raise UserError("Name a repository as owner/name, or a clone of it with `--into <folder>`.")
    elif config.github is None:
        raise UserError("No GitHub App is set up. Run `crewline start`, or use `--into <folder>`.")
    else:
        outcome = asyncio.run(_offer(config.github, home.keys, named[1], forms))
    print(inert(outcome))
    if not config.roles:
        print("config.yaml has no roles, so the forms offer none, and there is no form for a team.")


async def _offer(
    settings: "GitHubSettings", keys: Path, repository: str, forms: dict[str, str]
) -> str:
    from crewline.bot.github import GitHub, GitHubError
    from crewline.bot.triggers.offer import offer_forms

    try:
        async with GitHub.open(settings, keys) as github:
            return await offer_forms(github, repository, forms)
    except GitHubError as error:
        cause = str(error).rstrip(".")
        raise UserError(f"{cause}. It is safe to run this command again.") from error
