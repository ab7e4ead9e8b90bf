"""GitHub's objects as happenings. REST and webhooks describe them alike.

No object says who wrote its present text, so none of these has an actor yet.
"""

from dataclasses import replace

from crewline.bot.github.values import Json, Thread, User, timestamp
from crewline.bot.intake.happenings import Happening, Head, IssueFacts, Kind


def facts(issue: Json) -> IssueFacts:
    """Of an issue, or of a pull request in either of its two forms."""
    head = issue.get("head")
    return IssueFacts(
        title=issue["title"],
        is_pull="pull_request" in issue or head is not None,
        labels=tuple(label["name"] for label in issue.get("labels") or ()),
        open=issue["state"] == "open",
        author=User.parse(issue["user"]),
        head=_head(head, issue["base"]) if head else None,
        merged=bool((issue.get("pull_request") or issue).get("merged_at")),
        draft=bool(issue.get("draft")),
    )


def issue_body(repository: int, issue: Json) -> Happening:
    # `updated_at` moves on every label and comment, so it says nothing about the text.
    text = _text(Kind.ISSUE, Thread(repository, issue["number"]), issue, issue["created_at"])
    return replace(text, object_id=issue["number"], issue=facts(issue))


def state(repository: int, issue: Json) -> Happening:
    at = timestamp(issue["updated_at"])
    return replace(issue_body(repository, issue), kind=Kind.STATE, body="", at=at)


def comment(repository: int, comment: Json) -> Happening:
    thread = Thread(repository, _number(comment["issue_url"]))
    return _text(Kind.COMMENT, thread, comment, comment["created_at"])


def review(thread: Thread, review: Json) -> Happening:
    text = _text(Kind.REVIEW, thread, review, review["submitted_at"])
    return replace(text, review_state=review["state"].lower())


def review_comment(repository: int, comment: Json) -> Happening:
    thread = Thread(repository, _number(comment["pull_request_url"]))
    return replace(
        _text(Kind.REVIEW_COMMENT, thread, comment, comment["created_at"]),
        path=comment["path"],
        line=comment.get("line") or comment.get("original_line"),
        diff_hunk=comment["diff_hunk"],
        in_reply_to=comment.get("in_reply_to_id"),
        review_id=comment.get("pull_request_review_id"),
    )


def published(text: Happening, at: float) -> Happening:
    """An inline comment is stamped when it is drafted, but said when its review is submitted."""
    return replace(text, created_at=max(text.created_at, at), at=max(text.at, at))


def is_by_app(item: Json, app_id: int) -> bool:
    by_bot = (item["user"] or {}).get("type") == "Bot"
    return by_bot and (item.get("performed_via_github_app") or {}).get("id") == app_id


def _text(kind: Kind, thread: Thread, item: Json, created: str) -> Happening:
    return Happening(
        kind=kind,
        thread=thread,
        object_id=item["id"],
        node_id=item["node_id"],
        author=User.parse(item["user"]),
        actor=None,
        body=item.get("body") or "",
        created_at=timestamp(created),
        at=timestamp(created),
        url=item["html_url"],
    )


def _head(head: Json, base: Json) -> Head:
    return Head(head["sha"], head["ref"], (head.get("repo") or {}).get("id"), base["ref"])


def _number(url: str) -> int:
    return int(url.rpartition("/")[2])
