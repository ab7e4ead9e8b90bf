"""Pull requests: opening, changing and merging them."""

from urllib.parse import quote

from .. import diffs, shapes
from ..clock import iso
from ..model import Pull
from ..pushes import follow_head, mark_merged, pushing, track
from ..routing import rest
from ..wire import ApiError, invalid
from . import threads

MAX_BODY = 65_536
MAX_FILES = 3000
NO_DRAFTS = "Draft pull requests are not supported in this repository."
STATUSES = {"A": "added", "D": "removed", "R": "renamed"}


def _head(call):
    login, _, branch = call.string("head").rpartition(":")
    if login.lower() in ("", call.repo.owner.login.lower()):
        return call.repo, branch
    for repo in call.hub.repositories.values():
        if repo.parent is call.repo and repo.owner.login.lower() == login.lower():
            return repo, branch
    raise invalid("PullRequest", "head", code="invalid")


def _body(call):
    if len(body := call.json.get("body") or "") > MAX_BODY:
        raise invalid("Issue", "body", threads.TOO_LONG)
    return body


@rest("POST", "~/pulls", needs="pull_requests")
def create_pull(call):
    repo, base, (source, head) = call.repo, call.string("base"), _head(call)
    title, body = threads.checked_title(call), _body(call)
    head_sha, base_sha = source.git.branches().get(head), repo.git.branches().get(base)
    if not head_sha or not base_sha:
        raise invalid("PullRequest", "base" if head_sha else "head", code="invalid")
    others = [issue.pull for issue in repo.open_pulls]
    if any((each.head_repo, each.head, each.base) == (source, head, base) for each in others):
        message = f"A pull request already exists for {source.owner.login}:{head}."
        raise invalid("PullRequest", "head", message)
    if source is repo and not repo.git.attempt("merge-base", base_sha, head_sha):
        message = f"The {head} branch has no history in common with {base}"
        raise invalid("PullRequest", "head", message)

    if (draft := bool(call.json.get("draft"))) and not repo.has_drafts:
        raise ApiError(422, NO_DRAFTS)
    pull = Pull(call.hub.next_id(), source, head, head_sha, base, base_sha, draft)
    is_own_fork = source is not repo and source.owner is call.user
    pull.maintainer_can_modify = is_own_fork and call.json.get("maintainer_can_modify", True)
    number = len(repo.issues) + 1
    track(repo, number, pull)
    if not pull.size["commits"]:
        repo.git.run("update-ref", "-d", f"refs/pull/{number}/head")
        raise invalid("PullRequest", "head", f"No commits between {base} and {head}")
    issue = threads.new_thread(call, title, body, pull)
    threads.announce(issue, "opened", call.user)
    return shapes.full_pull(issue), 201


@rest("GET", "~/pulls", needs="pull_requests")
def list_pulls(call):
    query = call.request.query
    # Without an owner, `head` filters nothing.
    head = query["head"] if ":" in query.get("head", "") else None
    pulls = [
        issue
        for issue in call.repo.live_issues
        if (pull := issue.pull)
        and query.get("base") in (None, pull.base)
        and head in (None, f"{pull.head_repo.owner.login}:{pull.head}")
    ]
    direction = "desc" if query.get("sort", "created") == "created" else "asc"
    return call.page(threads.listed(call, pulls, default_direction=direction), shapes.pull)


def merged_tree(issue):
    """None if there are conflicts."""
    sides = f"refs/heads/{issue.pull.base}", issue.pull.head_sha
    return issue.repo.git.attempt("merge-tree", "--write-tree", *sides)


@rest("GET", "~/pulls/{number}")
def get_pull(call, number):
    """The first reading after a push only starts the test merge, and has `mergeable: null`."""
    issue = call.pull(number)
    if issue.state == "open" and issue.pull.mergeable is None:
        if issue.pull.is_test_merging:
            issue.pull.mergeable = bool(merged_tree(issue))
        issue.pull.is_test_merging = True
    return shapes.full_pull(issue)


@rest("PATCH", "~/pulls/{number}")
def update_pull(call, number):
    issue = call.pull(number)
    pull, base = issue.pull, call.json.get("base", issue.pull.base)
    _body(call)
    if base != pull.base and base not in call.repo.git.branches():
        raise invalid("PullRequest", "base", f"Proposed base branch '{base}' was not found")
    threads.update_thread(call, issue)
    catch_up(issue, call.user)
    if issue.author is call.user and pull.head_repo is not call.repo:
        allowed = call.json.get("maintainer_can_modify", pull.maintainer_can_modify)
        pull.maintainer_can_modify = allowed
    if base != pull.base:
        before = {"ref": {"from": pull.base}, "sha": {"from": pull.base_sha}}
        pull.base = base
        track(call.repo, number, pull)
        threads.record(call, issue, "base_ref_changed")
        threads.announce(issue, "edited", call.user, changes={"base": before})
    return shapes.full_pull(issue)


def catch_up(issue, user):
    """A pull request that is reopened finds the commits that came while it was closed."""
    pull = issue.pull
    if issue.state == "open" and (head := pull.head_repo.head_of(pull.head)) != pull.head_sha:
        follow_head(issue, head, user)


def set_draft(call, issue, draft):
    call.caller.require_role(issue.repo, "write", unless_author_of=issue)
    if issue.state != "open":
        raise ApiError(422, "Pull request is closed")
    if draft and not issue.repo.has_drafts:
        raise ApiError(422, NO_DRAFTS)
    if draft != issue.pull.draft:
        issue.pull.draft = draft
        threads.record(call, issue, "convert_to_draft" if draft else "ready_for_review")
        threads.announce(issue, "converted_to_draft" if draft else "ready_for_review", call.user)


@rest("PUT", "~/pulls/{number}/merge", needs="contents")
def merge_pull(call, number):
    issue, git = call.pull(number), call.repo.git
    pull, method = issue.pull, call.json.get("merge_method", "merge")
    call.caller.require_role(call.repo, "write")
    if method not in ("merge", "squash"):
        raise ApiError(405, "Rebase merges are not allowed on this repository.")
    if pull.draft:
        raise ApiError(405, "Pull Request is still a draft")
    if call.json.get("sha", pull.head_sha) != pull.head_sha:
        raise ApiError(409, "Head branch was modified. Review and try the merge again.")
    if issue.state != "open" or not (tree := merged_tree(issue)):
        raise ApiError(405, "Pull Request is not mergeable")
    parents = [git.branches()[pull.base], *([pull.head_sha] if method == "merge" else [])]
    message = f"{issue.title} (#{number})"
    commit = git.write_commit(tree, parents, message, call.user.login, call.now)
    with pushing(call.repo, call.user):
        git.run("update-ref", f"refs/heads/{pull.base}", commit)
        mark_merged(issue, commit, call.user)
    return {"sha": commit, "merged": True, "message": "Pull Request successfully merged"}


@rest("GET", "~/pulls/{number}/files")
def list_files(call, number):
    pull, git = call.pull(number).pull, call.repo.git

    def shape(change):
        url = f"{call.repo.html_url}/blob/{pull.head_sha}/{quote(change.path)}"
        hunks = diffs.patch(git, change)
        added, removed = hunks.count("\n+"), hunks.count("\n-")
        return {
            "sha": change.blob,
            "filename": change.path,
            "status": STATUSES.get(change.status, "modified"),
            "additions": added,
            "deletions": removed,
            "changes": added + removed,
            **dict.fromkeys(["blob_url", "raw_url", "contents_url"], url),
            **({"patch": hunks} if hunks else {}),
            **({"previous_filename": change.old_path} if change.status == "R" else {}),
        }

    changes = diffs.changes(git, pull.base_sha, pull.head_sha)
    return call.page([*changes.values()][:MAX_FILES], shape)


@rest("GET", "~/activity", needs="contents")
def list_activity(call):
    def shape(push):
        return {
            "id": push.id,
            "node_id": f"PSH_kwDO{push.id}",
            "activity_type": push.kind,
            "ref": f"refs/heads/{push.branch}",
            "before": push.before or diffs.NOTHING,
            "after": push.after or diffs.NOTHING,
            "actor": shapes.user(call.hub, push.actor),
            "timestamp": iso(push.at),
        }

    branch = call.request.query.get("ref", "").removeprefix("refs/heads/")
    return call.page([p for p in call.repo.pushes[::-1] if branch in ("", p.branch)], shape)
