"""What a pull request adds to the pages: its diff, its checks, and the buttons of a review."""

from itertools import zip_longest

from . import diffs
from .pages import render, repository
from .pull_actions import mutate
from .routing import web
from .wire import found, redirect


@web("GET", "/{owner}/{name}/pull/{number}/files")
def show_files(call, owner, name, number):
    call.repo = repo = repository(call, owner, name)
    issue = call.pull(number)
    changes = diffs.changes(repo.git, issue.pull.base_sha, issue.pull.head_sha).values()
    patches = [(change, diffs.patch(repo.git, change)) for change in changes]
    return render(call, "files.html", issue=issue, patches=patches)


def _run(call, owner, name, id):
    runs = repository(call, owner, name).check_runs
    return found(next((run for run in runs if run.id == id), None))


@web("GET", "/{owner}/{name}/runs/{id}")
def show_run(call, owner, name, id):
    return render(call, "run.html", run=_run(call, owner, name, id))


@web("POST", "/{owner}/{name}/runs/{id}")
def press_button(call, owner, name, id):
    run = _run(call, owner, name, id)
    call.hub.press(run, call.user, call.request.form.get("button"))
    return redirect(run.html_url, 303)


@web("POST", "/texts/{id}/pull")
def act(call, id):
    hub, text = call.hub, found(call.hub.texts.get(id))
    issue, pull = text.issue, found(text.issue.pull)
    match call.request.form.get("do"):
        case "merge":
            hub.call(call.user, "PUT", f"{issue.pull_path}/merge", {})
        case "ready":
            mutate(hub, call.user, "markPullRequestReadyForReview", "pullRequestId", issue.node_id)
        case "resolve" | "unresolve" as verb:
            mutate(hub, call.user, f"{verb}ReviewThread", "threadId", text.thread_id)
        case "reply":
            path = f"{issue.pull_path}/comments/{text.id}/replies"
            hub.call(call.user, "POST", path, call.request.form)
        case "review":
            _review(call, issue)
        case "conflict":
            _change_base(call, issue)
        case "success" | "failure" as conclusion:
            log = "FAILED tests/test_widgets.py::test_output" if conclusion == "failure" else "ok"
            hub.run_job(issue.repo, pull.head_sha, "tests", conclusion, log)
    return redirect(text.html_url, 303)


def _review(call, issue):
    form = call.request.form
    comments = [
        {"path": name[3:], "line": _first_change(issue, name[3:]), "body": body}
        for name, body in form.items()
        if name.startswith("on:") and body.strip()
    ]
    review = {"body": form.get("body", ""), "event": "COMMENT", "comments": comments}
    call.hub.call(call.user, "POST", f"{issue.pull_path}/reviews", review)


def _change_base(call, issue):
    """At the first line that the pull request changes, so that the two conflict."""
    repo, pull = issue.repo, issue.pull
    path = found(next(iter(diffs.changes(repo.git, pull.base_sha, pull.head_sha)), None))
    lines = (repo.read(path, pull.base) or "").splitlines()
    lines.insert(_first_change(issue, path) - 1, "# Changed on the base branch.")
    files = {path: "\n".join(lines) + "\n"}
    call.hub.commit(repo, files, pull.base, "Change the same line", call.user)


def _first_change(issue, path):
    sides = (issue.pull.base, issue.pull.head_sha)
    pairs = zip_longest(*((issue.repo.read(path, side) or "").splitlines() for side in sides))
    return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)
