"""Who wrote what, and when: the edit history that only GraphQL shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from crewline.bot.github import GitHub, Json, User, timestamp

ACTOR = "fragment actor on Actor { __typename login ... on User { databaseId } }"

_BATCH = 50
# GitHub keeps the original and the last 99, so a history this long may have a gap.
_MOST_KEPT = 100
_QUERY = f"""
query Revisions($ids: [ID!]!, $n: Int!) {{
  nodes(ids: $ids) {{
    id
    ... on Comment {{
      userContentEdits(first: $n) {{ totalCount nodes {{ editedAt diff editor {{ ...actor }} }} }}
    }}
  }}
}}
{ACTOR}
"""


@dataclass(frozen=True)
class Revision:
    editor: User | None
    at: float
    body: str | None
    """None if someone has erased it from the history."""


async def fetch_revisions(
    github: GitHub, installation: int, node_ids: Sequence[str], newest: int | None = None
) -> dict[str, list[Revision]]:
    """Oldest first, the original included. A history that is not whole is left out.

    With `newest`, each is that many of its last revisions instead.
    """
    histories = {}
    for start in range(0, len(node_ids), _BATCH):
        variables = {"ids": node_ids[start : start + _BATCH], "n": newest or _MOST_KEPT}
        data = await github.graphql(_QUERY, variables, installation=installation)
        for node in filter(None, data["nodes"]):
            edits = node["userContentEdits"]
            if edits and (newest or 0 < edits["totalCount"] == len(edits["nodes"]) < _MOST_KEPT):
                histories[node["id"]] = [
                    Revision(read_actor(edit["editor"]), timestamp(edit["editedAt"]), edit["diff"])
                    for edit in reversed(edits["nodes"])
                ]
    return histories


def read_actor(actor: Json | None) -> User | None:
    if actor is None:
        return None
    if actor["__typename"] == "Bot":
        return User(0, f"{actor['login']}[bot]", is_bot=True)
    return User(actor.get("databaseId") or 0, actor["login"])
