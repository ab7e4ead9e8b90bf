"""What a webhook's payload tells, whether it was delivered or read from the log."""

from dataclasses import dataclass, field, replace

from pydantic import TypeAdapter

from crewline.bot.github.values import Json, Thread, User, timestamp
from crewline.bot.intake import deeds, payloads
from crewline.bot.intake.happenings import Happening, Kind

THREAD_EVENTS = {
    "issues": "issue",
    "pull_request": "pull_request",
    "issue_comment": "comment",
    "pull_request_review": "review",
    "pull_request_review_comment": "comment",
}
"""Each with the field of its payload that holds the text."""
ACCESS_EVENTS = ("installation", "installation_repositories", "repository")

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)
"""What reading a payload of the wrong shape raises."""

_HAPPENINGS = TypeAdapter(list[Happening])


@dataclass
class News:
    happenings: list[Happening] = field(default_factory=list)
    needs_poll: bool = False
    """The text may have changed, but the payload does not show who wrote it."""


def read(event: str, payload: Json, *, app_id: int, received_at: float) -> News:
    action, repository = payload["action"], payload["repository"]["id"]
    issue = payload["pull_request" if event.startswith("pull_request") else "issue"]
    item = payload[THREAD_EVENTS[event]]
    if event == "pull_request_review" and not item["submitted_at"]:
        return News()  # Still a draft.
    text = replace(_text(event, repository, issue, item), issue=payloads.facts(issue))
    sender = User.parse(payload.get("sender"))
    news = News()

    if action in ("deleted", "transferred"):
        gone = replace(text, kind=Kind.DELETED, deleted=text.kind, body="", at=int(received_at))
        news.happenings.append(gone)
    elif text.kind is Kind.ISSUE:
        told = deeds.announced(payload, payloads.facts(issue))
        news.happenings.append(replace(payloads.state(repository, issue), deeds=told))

    changes = payload.get("changes") or {}
    if payloads.is_by_app(item, app_id):
        pass
    elif action in ("opened", "created", "submitted"):
        if text.kind is Kind.REVIEW_COMMENT:
            text = payloads.published(text, timestamp(item["updated_at"]))
        if sender and text.author and sender.id == text.author.id and "old_issue" not in changes:
            news.happenings.append(replace(text, actor=text.author))
        else:  # Transferred or converted by someone: neither they nor the author just said this.
            news.needs_poll = True
    elif action == "edited":
        if "body" in changes and sender:
            at = timestamp(item["updated_at"]) if item.get("updated_at") else int(received_at)
            news.happenings.append(replace(text, actor=sender, at=at, edited=True))
        else:
            news.needs_poll = not changes or "body" in changes
    # Dataclasses check no types. Whatever is stored has to be readable again.
    _HAPPENINGS.validate_json(_HAPPENINGS.dump_json(news.happenings, warnings=False), strict=True)
    return news


def _text(event: str, repository: int, issue: Json, item: Json) -> Happening:
    match event:
        case "issue_comment":
            return payloads.comment(repository, item)
        case "pull_request_review":
            return payloads.review(Thread(repository, issue["number"]), item)
        case "pull_request_review_comment":
            return payloads.review_comment(repository, item)
        case _:
            return payloads.issue_body(repository, item)
