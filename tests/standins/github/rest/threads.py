"""What issues and pull requests have in common."""

from .. import shapes
from ..model import Issue, IssueEvent
from ..notifications import notify
from ..wire import ApiError, invalid

THREADS = "issues pull_requests"
MAX_BODY_BYTES = 262_144
MAX_TITLE = 256
TOO_LONG = "body is too long (maximum is 65536 characters)"


def checked_body(resource, body, *, may_be_blank=False):
    if not may_be_blank and not body.strip():
        raise invalid(resource, "body", "Body cannot be blank")
    if len(body.encode(errors="replace")) > MAX_BODY_BYTES:
        raise invalid(resource, "body", TOO_LONG)
    return body


def checked_title(call):
    title = call.string("title")
    if not title.strip():
        raise invalid("Issue", "title", code="missing_field")
    if len(title) > MAX_TITLE:
        raise invalid("Issue", "title", "title is too long (maximum is 256 characters)")
    return title


def require_unlocked(call, issue):
    if issue.locked and (call.caller.token or not issue.repo.allows(call.user, "write")):
        raise ApiError(403, "Unable to create comment because issue is locked.")


def new_text(call, kind, **fields):
    text = kind(id=call.hub.next_id(), author=call.user, created_at=call.now, **fields)
    call.hub.texts[text.id] = text
    return text


def new_thread(call, title, body, pull=None):
    number = len(call.repo.issues) + 1
    issue = new_text(call, Issue, repo=call.repo, number=number, title=title, body=body, pull=pull)
    call.repo.issues[number] = issue
    notify(issue)
    return issue


def announce(issue, action, sender, **details):
    if issue.pull:
        event = "pull_request"
        subject = {"number": issue.number, "pull_request": shapes.full_pull(issue)}
    else:
        event, subject = "issues", {"issue": shapes.issue(issue)}
    issue.hub.webhooks.announce(issue.repo, event, action, sender, **subject, **details)


def record(call, issue, event, **details):
    record_by(call.user, issue, event, **details)


def record_by(user, issue, event, **details):
    issue.updated_at = now = issue.hub.clock.now()
    issue.repo.events.append(IssueEvent(issue.hub.next_id(), issue, event, user, now, details))


def update_thread(call, issue):
    call.caller.require_role(issue.repo, "write", unless_author_of=issue)
    title = checked_title(call) if "title" in call.json else issue.title
    body = call.json.get("body", issue.body) or ""
    state = call.json.get("state", issue.state)
    if state not in ("open", "closed"):
        raise invalid("Issue", "state", code="invalid")
    if issue.pull and (issue.state, state) == ("closed", "open"):
        _require_reopenable(issue.pull)

    changes = {}
    if title != issue.title:
        changes["title"] = {"from": issue.title}
        record(call, issue, "renamed", rename={"from": issue.title, "to": title})
        issue.title = title
    # GitHub can answer 200 to an oversized body and store nothing.
    if body != issue.body and len(body.encode(errors="replace")) <= MAX_BODY_BYTES:
        changes["body"] = {"from": issue.body}
        issue.revise(body, call.user, call.now)
    if changes:
        announce(issue, "edited", call.user, changes=changes)

    set_state(issue, state, call.user, call.json.get("state_reason", "completed"))


def _require_reopenable(pull):
    if pull.merged_at:
        raise invalid("PullRequest", "state", "state cannot be changed. It is already merged.")
    if pull.head_repo.head_of(pull.head) is None:
        message = f"state cannot be changed. The {pull.head} branch has been deleted."
        raise invalid("PullRequest", "state", message)


def set_state(issue, state, user, reason="completed"):
    if state != issue.state:
        closing = state == "closed"
        issue.state, issue.closed_at = state, issue.hub.clock.now() if closing else None
        issue.state_reason = reason if closing else "reopened"
        if issue.pull:
            issue.pull.forget_test_merge()
        action = "closed" if closing else "reopened"
        record_by(user, issue, action)
        announce(issue, action, user)


def listed(call, issues, *, default_direction="desc"):
    state = call.choice("state", "open", "closed", "all")
    direction = call.choice("direction", default_direction, "asc", "desc")
    return call.ordered([issue for issue in issues if state in ("all", issue.state)], direction)
