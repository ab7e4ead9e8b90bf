"""Why something is not in the inbox. Only GitHub can tell whether it exists, and since when."""

from crewline.bot.commands.order import Parts
from crewline.bot.github import GitHubError, Json, Refused, Repository
from crewline.bot.github.values import timestamp
from crewline.bot.intake import Kind
from crewline.bot.why.links import Link

_PATHS = {
    Kind.ISSUE: "issues/{id}",
    Kind.COMMENT: "issues/comments/{id}",
    Kind.REVIEW: "pulls/{number}/reviews/{id}",
    Kind.REVIEW_COMMENT: "pulls/comments/{id}",
}


async def why_unseen(parts: Parts, repository: Repository, link: Link) -> str:
    path = f"{repository.path}/{_PATHS[link.kind].format(id=link.object_id, number=link.number)}"
    try:
        own_login = (await parts.github.identity()).login
        found = await parts.github.request("GET", path, installation=repository.installation)
    except GitHubError as error:
        if isinstance(error, Refused) and error.status in (404, 410):
            return (
                "Never seen, and GitHub does not show it to the App. It was deleted, it belongs to"
                " a review that is not submitted, or the link is wrong."
            )
        return f"Not seen so far, and GitHub cannot be asked about it now: {error}"
    return _explain(parts, repository, found.json(), own_login)


def _explain(parts: Parts, repository: Repository, text: Json, own_login: str) -> str:
    if (text["user"] or {}).get("login") == own_login:
        return "Crewline wrote this itself, and takes no command from its own text."
    if not (written := text.get("submitted_at") or text.get("created_at")):
        return "Not seen: the review has not been submitted."
    if timestamp(written) < parts.inbox.texts_since:
        return (
            "Ignored: it was first written before Crewline's first start, and an edit does not"
            " change that. Write a new comment."
        )
    if timestamp(written) < repository.added_at:
        return "Ignored: it was written before the App had this repository. Write a new comment."
    if repository.archived:
        return "Never seen: the repository is archived, so it is not polled."
    return (
        "Not seen yet: it is on GitHub, and no webhook or poll has brought it. That takes seconds,"
        f" and at worst until the next sweep, {parts.settings.polling.sweep_minutes:g} minutes"
        " apart. If it takes longer, see `crewline rate-limits` and `crewline doctor`."
    )
