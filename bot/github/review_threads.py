"""The conversations on a pull request's lines. Only GraphQL says whether one is resolved."""

from dataclasses import dataclass
from typing import Self

from crewline.bot.github.client import GitHub
from crewline.bot.github.values import Json, Repository, User, timestamp

_REMARKS = """
fragment Remarks on PullRequestReviewCommentConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    id fullDatabaseId body url createdAt diffHunk state
    author { __typename login ... on User { databaseId } ... on Bot { databaseId } }
    editor { __typename login ... on User { databaseId } ... on Bot { databaseId } }
    lastEditedAt
    pullRequestReview { fullDatabaseId }
    reactions(content: THUMBS_DOWN, first: 10) { nodes { user { __typename login databaseId } } }
  }
}
"""
_THREADS = """
query Threads($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 50, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id path line startLine originalLine diffSide isResolved isOutdated
          resolvedBy { __typename login databaseId }
          comments(first: 10) { ...Remarks }
        }
      }
    }
  }
}
"""
_MORE = """
query MoreRemarks($id: ID!, $after: String) {
  node(id: $id) {
    ... on PullRequestReviewThread { comments(first: 100, after: $after) { ...Remarks } }
  }
}
"""


@dataclass(frozen=True)
class Remark:
    id: int
    node_id: str
    author: User | None
    writer: User | None
    """Who made the present text: its last editor, else its author."""
    body: str
    url: str
    created_at: float
    review_id: int | None
    disliked_by: tuple[User, ...]

    @classmethod
    def parse(cls, node: Json) -> Self:
        review = node["pullRequestReview"]
        dislikes = (User.of_actor(each["user"]) for each in node["reactions"]["nodes"])
        return cls(
            id=int(node["fullDatabaseId"]),
            node_id=node["id"],
            author=User.of_actor(node["author"]),
            writer=User.of_actor(node["editor" if node["lastEditedAt"] else "author"]),
            body=node["body"],
            url=node["url"],
            created_at=timestamp(node["createdAt"]),
            review_id=int(review["fullDatabaseId"]) if review else None,
            disliked_by=tuple(filter(None, dislikes)),
        )


@dataclass(frozen=True)
class ReviewThread:
    node_id: str
    path: str
    line: int | None
    """At the present head. None for a whole file, or once the line has changed."""
    start_line: int | None
    original_line: int | None
    side: str
    diff_hunk: str
    is_outdated: bool
    is_resolved: bool
    resolved_by: User | None
    remarks: tuple[Remark, ...]
    """Oldest first, and never empty."""


async def read_threads(github: GitHub, repository: Repository, number: int) -> list[ReviewThread]:
    async def ask(query: str, **variables: object) -> Json:
        return await github.graphql(
            query + _REMARKS, variables, installation=repository.installation
        )

    owner, name = repository.full_name.split("/")
    threads: list[ReviewThread] = []
    after = None
    while True:
        found = await ask(_THREADS, owner=owner, name=name, number=number, after=after)
        if not (pull := (found["repository"] or {}).get("pullRequest")):
            return threads
        for node in pull["reviewThreads"]["nodes"]:
            page = node["comments"]
            remarks = list(page["nodes"])
            while (cursor := _next(page)) and (
                more := (await ask(_MORE, id=node["id"], after=cursor))["node"]
            ):
                page = more["comments"]
                remarks += page["nodes"]
            if published := [each for each in remarks if each["state"] == "SUBMITTED"]:
                threads.append(_thread(node, published))
        if not (after := _next(pull["reviewThreads"])):
            return threads


def _thread(node: Json, remarks: list[Json]) -> ReviewThread:
    return ReviewThread(
        node_id=node["id"],
        path=node["path"],
        line=node["line"],
        start_line=node["startLine"],
        original_line=node["originalLine"],
        side=node["diffSide"],
        diff_hunk=remarks[0]["diffHunk"],
        is_outdated=node["isOutdated"],
        is_resolved=node["isResolved"],
        resolved_by=User.of_actor(node["resolvedBy"]),
        remarks=tuple(map(Remark.parse, remarks)),
    )


def _next(page: Json) -> str | None:
    return page["pageInfo"]["endCursor"] if page["pageInfo"]["hasNextPage"] else None
