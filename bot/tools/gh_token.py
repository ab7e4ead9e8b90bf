"""A token for `gh`, for the roles that `github.role_tokens` names."""

from dataclasses import dataclass
from shlex import quote
from urllib.parse import urlsplit

from crewline.bot.github import Refused, Repository
from crewline.bot.settings import GitHubSettings
from crewline.bot.tools.toolbox import BotTool, Seat
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer
from crewline.runner.outputs.commands import GetCheckout, GiveFile


@dataclass(frozen=True)
class GetGhToken(Command[Answer]):
    """Get access to your repository with `gh`. Call it again if `gh` says 401."""


def token_tool(settings: GitHubSettings) -> BotTool:
    return BotTool("gh_token", GetGhToken, _grant, lambda asker: asker.role in settings.role_tokens)


async def _grant(seat: Seat, _request: GetGhToken) -> Answer:
    if seat.asker.runner:
        raise UserError(
            "You run on a runner, and no GitHub token leaves the hub."
            " Use `read_thread` and `post_reply`, or say in your answer what needs `gh`."
        )
    parts, repository = seat.parts, await _repository(seat)
    permissions = {
        str(name): str(level)
        for name, level in parts.settings.role_tokens[seat.asker.role or ""].items()
    }
    try:
        token = await parts.github.narrow_token(repository, permissions, lent=True)
    except Refused as error:
        asked = ", ".join(f"`{name}: {level}`" for name, level in permissions.items())
        raise UserError(f"The App needs {asked} on {repository.full_name}. {error}") from error
    # In a file, the token stays out of the transcript and away from the model.
    giving = GiveFile(seat.asker.agent, "gh-token", token.encode(), is_credential=True)
    file = await parts.runner.execute(giving)
    settings = parts.settings
    variable = "GH_ENTERPRISE_TOKEN" if settings.is_enterprise_server else "GH_TOKEN"
    # `gh api` takes no host from GH_REPO, and would go to github.com.
    host = urlsplit(settings.url).netloc.removeprefix("www.")
    where = f"GH_HOST={quote(host)} GH_REPO={quote(repository.full_name)}"
    return {
        "before_gh_run": f'export {variable}="$(cat {quote(str(file))})" {where}',
        "permissions": permissions,
    }


async def _repository(seat: Seat) -> Repository:
    parts, binding = seat.parts, seat.parts.threads.find(seat.thread)
    checkout = await parts.runner.execute(GetCheckout(seat.asker.group))
    if checkout and not checkout.trusted:
        raise UserError("No token is given for work on an outsider's pull request.")
    if checkout is None and (binding is None or binding.is_pull):
        raise UserError("On a pull request, only the thread's own agents are given a token.")
    repository = parts.repositories.get(int(checkout.repository)) if checkout else seat.repository
    if repository is None:
        raise UserError("The App is no longer installed on this repository.")
    if repository.full_name.lower() == (parts.settings.control_repository or "").lower():
        raise UserError("No token is given for the control repository, which holds others' work.")
    return repository
