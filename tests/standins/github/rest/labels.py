"""A repository's labels, and those on an issue."""

from functools import partial

from .. import shapes
from ..model import Label
from ..routing import rest
from ..wire import ApiError, found, invalid
from . import threads
from .threads import THREADS


def named(call, entries):
    """Labels by name. As on GitHub, naming one creates it."""
    names = [entry["name"] if isinstance(entry, dict) else entry for entry in entries]
    known = call.repo.labels
    return [known.setdefault(name.lower(), Label(call.hub.next_id(), name)) for name in names]


def report(call, issue, action, label):
    threads.record(call, issue, action, label={"name": label.name, "color": label.color})
    threads.announce(issue, action, call.user, label=shapes.label(call.repo, label))


def assign(call, issue, labels):
    call.caller.require_role(call.repo, "triage")
    before, issue.labels = issue.labels, list(dict.fromkeys(labels))
    for label in dict.fromkeys([*before, *labels]):
        if (label in before) != (label in labels):
            report(call, issue, "unlabeled" if label in before else "labeled", label)
    return [shapes.label(call.repo, label) for label in issue.labels]


@rest("GET", "~/labels", needs=THREADS)
def list_labels(call):
    return call.page(list(call.repo.labels.values()), partial(shapes.label, call.repo))


@rest("POST", "~/labels", needs=THREADS)
def create_label(call):
    call.caller.require_role(call.repo, "write")
    name = call.string("name")
    if name.lower() in call.repo.labels:
        raise invalid("Label", "name", code="already_exists")
    [label] = named(call, [name])
    label.color = call.json.get("color", label.color)
    label.description = call.json.get("description")
    return shapes.label(call.repo, label), 201


@rest("GET", "~/labels/{name}", needs=THREADS)
def get_label(call, name):
    return shapes.label(call.repo, found(call.repo.labels.get(name.lower())))


@rest("PATCH", "~/labels/{name}", needs=THREADS)
def update_label(call, name):
    call.caller.require_role(call.repo, "write")
    label = found(call.repo.labels.pop(name.lower(), None))
    label.name = call.json.get("new_name", label.name)
    label.color = call.json.get("color", label.color)
    label.description = call.json.get("description", label.description)
    call.repo.labels[label.name.lower()] = label
    return shapes.label(call.repo, label)


@rest("DELETE", "~/labels/{name}", needs=THREADS)
def delete_label(call, name):
    call.caller.require_role(call.repo, "write")
    label = found(call.repo.labels.pop(name.lower(), None))
    for issue in call.repo.live_issues:
        assign(call, issue, [each for each in issue.labels if each is not label])


@rest("GET", "~/issues/{number}/labels")
def list_issue_labels(call, number):
    return call.page(call.issue(number).labels, partial(shapes.label, call.repo))


@rest("POST", "~/issues/{number}/labels")
@rest("PUT", "~/issues/{number}/labels")
@rest("DELETE", "~/issues/{number}/labels")
def set_issue_labels(call, number):
    issue = call.issue(number)
    call.caller.require_role(call.repo, "triage")
    entries = call.json if isinstance(call.json, list) else call.json.get("labels", ())
    kept = issue.labels if call.request.method == "POST" else []
    shown = assign(call, issue, [*kept, *named(call, entries)])
    return None if call.request.method == "DELETE" else shown


@rest("DELETE", "~/issues/{number}/labels/{name}")
def remove_issue_label(call, number, name):
    issue = call.issue(number)
    kept = [label for label in issue.labels if label.name.lower() != name.lower()]
    if kept == issue.labels:
        raise ApiError(404, "Label does not exist")
    return assign(call, issue, kept)
