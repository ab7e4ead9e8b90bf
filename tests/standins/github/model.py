"""What GitHub remembers. The rules for changing it are in `rest/`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .conversation import CommentActions, IssueActions, RepositoryActions, ReviewActions
from .pull_actions import BranchActions, CheckRunActions, PullActions, ThreadActions

ROLES = ["none", "read", "triage", "write", "maintain", "admin"]


@dataclass(eq=False)
class User:
    id: int
    login: str
    type: str = "User"  # or Bot, or Organization
    token: str = field(default="", repr=False)

    @property
    def node_id(self):
        return f"{self.type[0]}_kgDO{self.id}"


@dataclass(eq=False)
class Team:
    id: int
    organization: User
    slug: str
    members: list[User]


@dataclass(eq=False)
class App:
    id: int
    name: str
    slug: str
    owner: User
    bot: User
    key: Any = field(repr=False)
    pem: str = field(repr=False)
    permissions: dict
    events: list
    created_at: int
    public: bool = False
    hook_url: str | None = None
    hook_content_type: str = "json"
    webhook_secret: str | None = None
    setup_url: str | None = None

    @property
    def client_id(self):
        return f"Iv23li{self.id}"


@dataclass(eq=False)
class Installation:
    id: int
    app: App
    account: User
    selected: list[Repository] | None  # None: all of the account's
    permissions: dict
    created_at: int
    suspended_at: int | None = None

    def covers(self, repo):
        return repo.owner is self.account and (self.selected is None or repo in self.selected)


@dataclass(eq=False)
class Token:
    installation: Installation
    permissions: dict
    repositories: list[Repository] | None  # None: all of the installation's
    expires_at: int

    def covers(self, repo):
        narrowed_out = self.repositories is not None and repo not in self.repositories
        return self.installation.covers(repo) and not narrowed_out


@dataclass(eq=False)
class Label:
    id: int
    name: str
    color: str = "ededed"
    description: str | None = None


@dataclass(eq=False, repr=False)
class Repository(RepositoryActions, BranchActions):
    hub: Any
    id: int
    owner: User
    name: str
    private: bool
    created_at: int
    pushed_at: int
    git: Any
    default_branch: str = "main"
    archived: bool = False
    has_issues: bool = True
    parent: Repository | None = None
    former_names: list[str] = field(default_factory=list)
    grants: dict = field(default_factory=dict)  # user or team -> role
    labels: dict[str, Label] = field(default_factory=dict)  # by name in lower case
    issues: dict[int, Issue] = field(default_factory=dict)  # by number; pull requests too
    events: list[IssueEvent] = field(default_factory=list)
    check_runs: list[CheckRun] = field(default_factory=list)
    statuses: list[Status] = field(default_factory=list)
    pushes: list[Push] = field(default_factory=list)
    protected: list[str] = field(default_factory=list)
    scans_for_secrets: bool = False
    has_drafts: bool = True  # of pull requests, which not every plan has
    large_files: dict[str, bytes] = field(default_factory=dict)  # by oid; shared with forks

    def __repr__(self):
        return f"<Repository {self.full_name}>"

    @property
    def node_id(self):
        return f"R_kgDO{self.id}"

    @property
    def full_name(self):
        return f"{self.owner.login}/{self.name}"

    @property
    def path(self):
        return f"/repos/{self.full_name}"

    @property
    def html_url(self):
        return f"{self.hub.url}/{self.full_name}"

    @property
    def clone_url(self):
        return f"{self.html_url}.git"

    @property
    def live_issues(self):
        return [issue for issue in self.issues.values() if not issue.deleted]

    def runs_of(self, commit):
        return [run for run in self.check_runs if run.commit == commit]

    def statuses_of(self, commit):
        return [*{each.context: each for each in self.statuses if each.commit == commit}.values()]

    def push_url(self, user):
        return self.clone_url.replace("://", f"://{user.login}:{user.token}@")

    def grant(self, user_or_team, role):
        assert role in ROLES
        self.grants[user_or_team] = role

    def role_of(self, user):
        if user is self.owner:
            return "admin"
        held = [
            role
            for holder, role in self.grants.items()
            if holder is user or (isinstance(holder, Team) and user in holder.members)
        ]
        return max([*held, "none" if self.private else "read"], key=ROLES.index)

    def allows(self, user, role):
        return ROLES.index(self.role_of(user)) >= ROLES.index(role)


class Revision(NamedTuple):
    editor: User | None
    at: int
    body: str | None  # None once a writer has erased it


class Reaction(NamedTuple):
    id: int
    user: User
    content: str
    at: int


@dataclass(eq=False, kw_only=True, repr=False)
class Text:
    """Anything with an author and a body that can be edited."""

    id: int
    author: User | None  # None: a deleted account
    body: str
    created_at: int
    updated_at: int = 0
    history: list[Revision] = field(default_factory=list)  # oldest first; empty until an edit
    reactions: list[Reaction] = field(default_factory=list)
    minimized: bool = False
    via_email: bool = False
    deleted: bool = False

    def __post_init__(self):
        self.updated_at = self.created_at

    def __repr__(self):
        return f"<{type(self).__name__} by {self.author and self.author.login}: {self.body!r}>"

    @property
    def hub(self):
        return self.repo.hub

    def revise(self, body, editor, now):
        if not self.history:
            self.history.append(Revision(self.author, self.created_at, self.body))
        self.history.append(Revision(editor, now, body))
        del self.history[1:-99]  # GitHub keeps the original and the last 99.
        self.body, self.updated_at = body, now


@dataclass(eq=False)
class Pull:
    id: int  # not the id of its issue
    head_repo: Repository
    head: str
    head_sha: str
    base: str
    base_sha: str
    draft: bool = False
    size: dict = field(default_factory=dict)  # commits, additions, deletions, changed_files
    maintainer_can_modify: bool = False
    mergeable: bool | None = None
    is_test_merging: bool = False
    merged_at: int | None = None
    merged_by: User | None = None
    merge_commit: str | None = None

    def forget_test_merge(self):
        self.mergeable, self.is_test_merging = None, False


@dataclass(eq=False, kw_only=True, repr=False)
class Issue(IssueActions, PullActions, Text):
    repo: Repository
    number: int
    title: str
    state: str = "open"
    state_reason: str | None = None
    closed_at: int | None = None
    locked: bool = False
    pinned: bool = False
    pull: Pull | None = None
    labels: list[Label] = field(default_factory=list)
    comments: list[Comment] = field(default_factory=list)
    reviews: list[Review] = field(default_factory=list)
    review_comments: list[ReviewComment] = field(default_factory=list)
    subscribers: set[User] = field(default_factory=set)
    read_replies: set[int] = field(default_factory=set)

    @property
    def issue(self):
        return self

    @property
    def node_id(self):
        return f"PR_kwDO{self.pull.id}" if self.pull else f"I_kwDO{self.id}"

    @property
    def path(self):
        return f"{self.repo.path}/issues/{self.number}"

    @property
    def pull_path(self):
        return f"{self.repo.path}/pulls/{self.number}"

    @property
    def html_url(self):
        return f"{self.repo.html_url}/{'pull' if self.pull else 'issues'}/{self.number}"


@dataclass(eq=False, kw_only=True, repr=False)
class Remark(Text):
    """A text below an issue or a pull request."""

    issue: Issue

    @property
    def repo(self):
        return self.issue.repo

    @property
    def node_id(self):
        return f"{self.NODE}_kwDO{self.id}"

    @property
    def html_url(self):
        return f"{self.issue.html_url}#{self.ANCHOR}{self.id}"


class Comment(CommentActions, Remark):
    NODE, ANCHOR = "IC", "issuecomment-"

    @property
    def path(self):
        return f"{self.repo.path}/issues/comments/{self.id}"


@dataclass(eq=False, kw_only=True, repr=False)
class Review(ReviewActions, Remark):
    NODE, ANCHOR = "PRR", "pullrequestreview-"

    commit_id: str
    state: str = "PENDING"
    submitted_at: int | None = None

    @property
    def path(self):
        return f"{self.issue.pull_path}/reviews/{self.id}"

    @property
    def comments(self):
        return [comment for comment in self.issue.review_comments if comment.review is self]


@dataclass(eq=False, kw_only=True, repr=False)
class ReviewComment(CommentActions, ThreadActions, Remark):
    NODE, ANCHOR = "PRRC", "discussion_r"

    review: Review
    file: str
    line: int | None
    side: str
    diff_hunk: str
    start_line: int | None = None
    start_side: str | None = None
    in_reply_to: ReviewComment | None = None
    commit: str  # the one whose lines `line` counts
    present_line: int | None  # at the head; None once the line has changed
    resolved_by: User | None = None  # on a thread's first comment

    @property
    def thread_id(self):
        return f"PRRT_kwDO{(self.in_reply_to or self).id}"

    @property
    def is_outdated(self):
        return bool(self.line and not self.present_line)

    @property
    def present_start_line(self):
        if self.start_line and self.present_line:
            return self.start_line + self.present_line - self.line
        return None

    @property
    def path(self):
        return f"{self.repo.path}/pulls/comments/{self.id}"


class IssueEvent(NamedTuple):
    id: int
    issue: Issue
    event: str
    actor: User
    at: int
    details: dict


class Push(NamedTuple):
    id: int
    kind: str
    branch: str
    before: str | None
    after: str | None
    actor: User
    at: int


class Status(NamedTuple):
    id: int
    commit: str
    state: str
    context: str
    description: str | None
    target_url: str | None
    at: int


@dataclass(eq=False)
class CheckRun(CheckRunActions):
    repo: Repository
    id: int
    app: App = field(repr=False)
    commit: str
    name: str
    started_at: int
    status: str = "queued"
    conclusion: str | None = None
    completed_at: int | None = None
    external_id: str = ""
    details_url: str | None = None
    output: dict = field(default_factory=dict)
    actions: list = field(default_factory=list)
    log: str | None = field(default=None, repr=False)  # of an Actions job, until it expires
    workflow: str = "CI"
    suite: int = 0  # each start of a workflow has its own

    @property
    def path(self):
        return f"{self.repo.path}/check-runs/{self.id}"

    @property
    def html_url(self):
        return f"{self.repo.html_url}/runs/{self.id}"
