"""What follows when branches move: pull requests keep in step, close, or count as merged."""

import re
from contextlib import contextmanager

from . import diffs
from .model import Push
from .rest import threads

CLOSING = re.compile(r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)", re.IGNORECASE)


@contextmanager
def pushing(repo, pusher):
    before = repo.git.branches()
    yield
    after = repo.git.branches()
    for branch in sorted(before | after):
        if before.get(branch) != after.get(branch):
            _moved(repo, pusher, branch, before.get(branch), after.get(branch))


def _moved(repo, pusher, branch, old, new):
    hub = repo.hub
    repo.pushed_at = hub.clock.now()
    if old and new:
        kind = "push" if repo.git.contains(new, old) else "force_push"
    else:
        kind = "branch_creation" if new else "branch_deletion"
    repo.pushes.append(Push(hub.next_id(), kind, branch, old, new, pusher, repo.pushed_at))
    for issue in [issue for each in hub.repositories.values() for issue in each.open_pulls]:
        pull = issue.pull
        is_head = pull.head_repo is repo and pull.head == branch
        is_base = issue.repo is repo and pull.base == branch
        if is_base:
            pull.forget_test_merge()
        if (is_head or is_base) and not new:
            threads.set_state(issue, "closed", pusher)
        elif is_head:
            if kind == "force_push":
                threads.record_by(pusher, issue, "head_ref_force_pushed")
            follow_head(issue, new, pusher)
        elif is_base and repo.git.contains(new, pull.head_sha):
            mark_merged(issue, new, pusher)


def follow_head(issue, head, pusher):
    pull, git = issue.pull, issue.repo.git
    before, pull.head_sha, issue.updated_at = pull.head_sha, head, issue.hub.clock.now()
    track(issue.repo, issue.number, pull)
    for comment in issue.review_comments:
        if comment.line and comment.side == "RIGHT":
            lines = comment.start_line or comment.line, comment.line
            comment.present_line = diffs.followed(git, comment.file, *lines, comment.commit, head)
    threads.announce(issue, "synchronize", pusher, before=before, after=head)


def track(repo, number, pull):
    """As on GitHub, `base_sha` catches up with the base only when the head moves."""
    pull.forget_test_merge()
    repo.git.fetch(pull.head_repo.git, pull.head, f"refs/pull/{number}/head")
    pull.base_sha = repo.git.branches().get(pull.base, pull.base_sha)
    commits = int(repo.git.run("rev-list", "--count", f"{pull.base_sha}..{pull.head_sha}"))
    span = f"{pull.base_sha}...{pull.head_sha}"
    rows = [row.split("\t") for row in repo.git.run("diff", "-M", "--numstat", span).splitlines()]
    # A binary file has "-" for both numbers.
    added, removed = (sum(int(row[n].replace("-", "0")) for row in rows) for n in (0, 1))
    pull.size = {"commits": commits, "changed_files": len(rows)}
    pull.size |= {"additions": added, "deletions": removed}


def mark_merged(issue, commit, user):
    pull, repo = issue.pull, issue.repo
    pull.merge_commit, pull.merged_by, pull.merged_at = commit, user, issue.hub.clock.now()
    threads.record_by(user, issue, "merged", commit_id=commit)
    threads.set_state(issue, "closed", user)
    for number in CLOSING.findall(issue.body) if pull.base == repo.default_branch else ():
        if (linked := repo.issues.get(int(number))) and not linked.pull:
            threads.set_state(linked, "closed", user)
