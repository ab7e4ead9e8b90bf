"""Pull requests, kept in step with their branches."""

from urllib.parse import quote

from .. import shapes
from ..model import Pull
from ..routing import rest
from ..wire import invalid
from . import threads

MAX_BODY = 65_536
STATUSES = {"A": "added", "D": "removed"}


def after_push(repo, pusher):
    repo.pushed_at = now = repo.hub.clock.now()
    following = [
        issue
        for base in repo.hub.repositories.values()
        for issue in base.live_issues
        if issue.pull and issue.pull.head_repo is repo and issue.state == "open"
    ]
    branches = repo.git.branches() if following else {}
    for issue in following:
        before = issue.pull.head_sha
        if (after := branches.get(issue.pull.head, before)) != before:
            issue.pull.head_sha, issue.updated_at = after, now
            _track(issue.repo, issue.number, issue.pull)
            threads.announce(issue, "synchronize", pusher, before=before, after=after)


def _track(repo, number, pull):
    repo.git.fetch(pull.head_repo.git, pull.head, f"refs/pull/{number}/head")
    pull.base_sha = repo.git.branches().get(pull.base, pull.base_sha)
    commits = int(repo.git.run("rev-list", "--count", f"{pull.base_sha}..{pull.head_sha}"))
    counts = _line_counts(repo, pull).values()
    pull.size = {
        "commits": commits,
        "changed_files": len(counts),
        "additions": sum(added for added, _ in counts),
        "deletions": sum(removed for _, removed in counts),
    }


def _diff(repo, pull, *options, paths=()):
    span = f"{pull.base_sha}...{pull.head_sha}"
    return repo.git.run("--literal-pathspecs", "diff", "--no-renames", *options, span, "--", *paths)


def _line_counts(repo, pull):
    rows = [row.split("\t", 2) for row in _diff(repo, pull, "--numstat", "-z").split("\0") if row]
    # A binary file has "-" for both numbers.
    return {path: [int(n.replace("-", "0")) for n in numbers] for *numbers, path in rows}


def patch(issue, path):
    _, mark, hunks = _diff(issue.repo, issue.pull, paths=[path]).partition("\n@@")
    return (mark + hunks).removeprefix("\n")


def _head(call):
    login, _, branch = call.string("head").rpartition(":")
    if login.lower() in ("", call.repo.owner.login.lower()):
        return call.repo, branch
    for repo in call.hub.repositories.values():
        if repo.parent is call.repo and repo.owner.login.lower() == login.lower():
            return repo, branch
    raise invalid("PullRequest", "head", code="invalid")


@rest("POST", "~/pulls", needs="pull_requests")
def create_pull(call):
    repo, base, (source, head) = call.repo, call.string("base"), _head(call)
    title, body = threads.checked_title(call), call.json.get("body") or ""
    head_sha, base_sha = source.git.branches().get(head), repo.git.branches().get(base)
    if not head_sha or not base_sha:
        raise invalid("PullRequest", "base" if head_sha else "head", code="invalid")
    if len(body) > MAX_BODY:
        raise invalid("Issue", "body", threads.TOO_LONG)
    open_pulls = [issue.pull for issue in repo.live_issues if issue.pull and issue.state == "open"]
    if any((each.head_repo, each.head, each.base) == (source, head, base) for each in open_pulls):
        message = f"A pull request already exists for {source.owner.login}:{head}."
        raise invalid("PullRequest", "head", message)

    draft = bool(call.json.get("draft"))
    pull = Pull(call.hub.next_id(), source, head, head_sha, base, base_sha, draft)
    number = len(repo.issues) + 1
    _track(repo, number, pull)
    if not pull.size["commits"]:
        repo.git.run("update-ref", "-d", f"refs/pull/{number}/head")
        raise invalid("PullRequest", "head", f"No commits between {base} and {head}")
    issue = threads.new_thread(call, title, body, pull)
    threads.announce(issue, "opened", call.user)
    return shapes.full_pull(issue), 201


@rest("GET", "~/pulls", needs="pull_requests")
def list_pulls(call):
    query = call.request.query
    pulls = [
        issue
        for issue in call.repo.live_issues
        if (pull := issue.pull)
        and query.get("base") in (None, pull.base)
        and query.get("head") in (None, f"{pull.head_repo.owner.login}:{pull.head}")
    ]
    direction = "desc" if query.get("sort", "created") == "created" else "asc"
    return call.page(threads.listed(call, pulls, default_direction=direction), shapes.pull)


@rest("GET", "~/pulls/{number}")
def get_pull(call, number):
    return shapes.full_pull(call.pull(number))


@rest("PATCH", "~/pulls/{number}")
def update_pull(call, number):
    issue = call.pull(number)
    threads.update_thread(call, issue)
    return shapes.full_pull(issue)


@rest("GET", "~/pulls/{number}/files")
def list_files(call, number):
    issue = call.pull(number)
    counts = _line_counts(call.repo, issue.pull)
    fields = _diff(call.repo, issue.pull, "--raw", "--no-abbrev", "-z").split("\0")

    def shape(change):
        (*_, blob, status), path = change[0].split(), change[1]
        added, removed = counts[path]
        url = f"{call.repo.html_url}/blob/{issue.pull.head_sha}/{quote(path)}"
        hunks = patch(issue, path)
        return {
            "sha": blob,
            "filename": path,
            "status": STATUSES.get(status, "modified"),
            "additions": added,
            "deletions": removed,
            "changes": added + removed,
            **dict.fromkeys(["blob_url", "raw_url", "contents_url"], url),
            **({"patch": hunks} if hunks else {}),
        }

    return call.page(list(zip(fields[::2], fields[1::2], strict=False)), shape)
