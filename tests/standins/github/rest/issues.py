"""Issues, which on these routes include pull requests."""

from .. import shapes
from ..routing import rest
from ..wire import ApiError
from . import labels, threads
from .threads import THREADS


@rest("GET", "~/issues", needs=THREADS)
def list_issues(call):
    query = call.request.query
    issues = call.since(call.repo.live_issues)
    if "labels" in query:
        wanted = set(query["labels"].lower().split(","))
        issues = [i for i in issues if wanted <= {label.name.lower() for label in i.labels}]
    if "creator" in query:
        issues = [i for i in issues if i.author and i.author.login == query["creator"]]
    return call.page(threads.listed(call, issues), shapes.issue)


@rest("POST", "~/issues", needs="issues")
def create_issue(call):
    if not call.repo.has_issues:
        raise ApiError(410, "Issues are disabled for this repo")
    body = threads.checked_body("Issue", call.json.get("body") or "", may_be_blank=True)
    issue = threads.new_thread(call, threads.checked_title(call), body)
    # Labels from someone who may not set them are dropped without a word.
    if call.caller.has_role(call.repo, "triage"):
        issue.labels = labels.named(call, call.json.get("labels") or ())
    threads.announce(issue, "opened", call.user)
    for label in issue.labels:
        labels.report(call, issue, "labeled", label)
    return shapes.issue(issue), 201


@rest("GET", "~/issues/{number}")
def get_issue(call, number):
    return shapes.issue(call.issue(number))


@rest("PATCH", "~/issues/{number}")
def update_issue(call, number):
    issue = call.issue(number)
    threads.update_thread(call, issue)
    if "labels" in call.json and call.caller.has_role(call.repo, "triage"):
        labels.assign(call, issue, labels.named(call, call.json["labels"]))
    return shapes.issue(issue)


@rest("PUT", "~/issues/{number}/lock")
@rest("DELETE", "~/issues/{number}/lock")
def set_lock(call, number):
    issue = call.issue(number)
    call.caller.require_role(call.repo, "write")
    issue.locked = call.request.method == "PUT"
    action = "locked" if issue.locked else "unlocked"
    threads.record(call, issue, action, **({"lock_reason": None} if issue.locked else {}))
    threads.announce(issue, action, call.user)


@rest("GET", "~/issues/events", needs=THREADS)
def list_repository_events(call):
    events = [event for event in reversed(call.repo.events) if not event.issue.deleted]
    return call.page(events, lambda e: shapes.issue_event(e) | {"issue": shapes.issue(e.issue)})


@rest("GET", "~/issues/{number}/events")
def list_events(call, number):
    issue = call.issue(number)
    return call.page([e for e in call.repo.events if e.issue is issue], shapes.issue_event)
