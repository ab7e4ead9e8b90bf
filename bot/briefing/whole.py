"""A whole thread from GraphQL, as it stood when a command was given.

GitHub's times are whole seconds. An edit in the command's own second counts as later.
"""

from collections.abc import Sequence
from dataclasses import replace

from crewline.bot.briefing.remarks import Discussion, Remark
from crewline.bot.briefing.revisions import ACTOR, Revision, fetch_revisions, read_actor
from crewline.bot.github import GitHub, Json, Repository, iso_time, timestamp
from crewline.bot.intake import Happening, Kind
from crewline.runner.errors import NotFound

_PAGE = "pageInfo { hasNextPage endCursor }"
_TEXT = "id body createdAt publishedAt lastEditedAt author { ...actor } editor { ...actor }"
_COMMENTS = f"{_PAGE} nodes {{ {_TEXT} isMinimized }}"
_INLINE = f"{_PAGE} nodes {{ {_TEXT} isMinimized path line originalLine }}"
_REVIEWS = f"{_PAGE} nodes {{ {_TEXT} isMinimized state comments(first: 100) {{ {_INLINE} }} }}"
_OPENING = f"""
  {_TEXT} title
  comments(first: 100) {{ {_COMMENTS} }}
  timelineItems(first: 100, itemTypes: [RENAMED_TITLE_EVENT], since: $since) {{
    nodes {{ ... on RenamedTitleEvent {{ createdAt previousTitle }} }}
  }}
"""
_THREAD = f"""
query Thread($owner: String!, $name: String!, $number: Int!, $since: DateTime!) {{
  repository(owner: $owner, name: $name) {{
    issueOrPullRequest(number: $number) {{
      __typename
      ... on Issue {{ {_OPENING} }}
      ... on PullRequest {{ {_OPENING} reviews(first: 100) {{ {_REVIEWS} }} }}
    }}
  }}
}}
{ACTOR}
"""


async def whole_discussion(
    github: GitHub, repository: Repository, command: Happening
) -> Discussion:
    async def every(node: Json, type_name: str, field: str, selection: str) -> list[Json]:
        query = (
            f"query More($id: ID!, $after: String) {{ node(id: $id) {{ ... on {type_name} {{"
            f" {field}(first: 100, after: $after) {{ {selection} }} }} }} }} {ACTOR}"
        )
        items: list[Json] = []
        page = node.get(field)
        while page:
            items += page["nodes"]
            if not page["pageInfo"]["hasNextPage"]:
                break
            variables = {"id": node["id"], "after": page["pageInfo"]["endCursor"]}
            data = await github.graphql(query, variables, installation=repository.installation)
            page = data["node"] and data["node"][field]
        return items

    thread = await _first_page(github, repository, command)
    comments = await every(thread, thread["__typename"], "comments", _COMMENTS)
    texts = [(Kind.ISSUE, thread), *((Kind.COMMENT, node) for node in _up_to(command, comments))]
    for review in await every(thread, "PullRequest", "reviews", _REVIEWS):
        if review["state"] != "PENDING" and not review["isMinimized"]:
            inline = await every(review, "PullRequestReview", "comments", _INLINE)
            texts += [(Kind.REVIEW, review), *((Kind.REVIEW_COMMENT, node) for node in inline)]
    texts = [(kind, node) for kind, node in texts if _belongs(node, command)]

    edited = [node["id"] for _, node in texts if node["lastEditedAt"] and not _by_bot(node)]
    histories = await fetch_revisions(github, repository.installation, edited)
    remarks = [_remark(kind, node, histories.get(node["id"], ()), command) for kind, node in texts]
    remarks.sort(key=lambda remark: remark.at)
    return Discussion(tuple(remarks), _title(thread, command), "reviews" in thread)


async def _first_page(github: GitHub, repository: Repository, command: Happening) -> Json:
    owner, name = repository.full_name.split("/")
    number = command.thread.number
    variables = {"owner": owner, "name": name, "number": number, "since": iso_time(command.at - 1)}
    data = await github.graphql(_THREAD, variables, installation=repository.installation)
    thread: Json | None = data["repository"] and data["repository"]["issueOrPullRequest"]
    if thread is None:
        raise NotFound(f"{repository.full_name}#{number} was deleted or moved.")
    return thread


def _up_to(command: Happening, comments: list[Json]) -> list[Json]:
    """The order of the list tells what came first within one second."""
    ids = [comment["id"] for comment in comments]
    if command.edited or command.node_id not in ids:
        return comments
    return comments[: ids.index(command.node_id)]


def _belongs(node: Json, command: Happening) -> bool:
    is_the_request = node["id"] == command.node_id and not command.edited
    return not is_the_request and not node.get("isMinimized") and _published(node) <= command.at


def _by_bot(node: Json) -> bool:
    """A bot's own updates, as of a dashboard, are too many to be worth reading back."""
    return all(node[who] and node[who]["__typename"] == "Bot" for who in ("author", "editor"))


def _published(node: Json) -> float:
    return timestamp(node["publishedAt"] or node["createdAt"])


def _remark(kind: Kind, node: Json, history: Sequence[Revision], command: Happening) -> Remark:
    remark = Remark(
        kind,
        node["id"],
        read_actor(node["author"]),
        _published(node),
        node["body"],
        path=node.get("path"),
        line=node.get("line") or node.get("originalLine"),
        verdict=node.get("state", "").lower() or None,
    )
    if not node["lastEditedAt"]:
        return remark
    stands = timestamp(node["lastEditedAt"]) < command.at
    if not history:
        editor = read_actor(node["editor"]) if _by_bot(node) else None
        return replace(remark, body=remark.body if stands else None, editors=(editor,))
    edits = [revision for revision in history[1:] if revision.at < command.at]
    body = remark.body if stands else (edits or history[:1])[-1].body
    return replace(remark, body=body, editors=tuple(edit.editor for edit in edits))


def _title(thread: Json, command: Happening) -> str:
    renames = thread["timelineItems"]["nodes"]
    later = (each for each in renames if timestamp(each["createdAt"]) >= command.at)
    return str(next((each["previousTitle"] for each in later), thread["title"]))
