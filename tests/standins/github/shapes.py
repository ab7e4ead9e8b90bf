"""The JSON that REST and webhooks show of each thing."""

import re
from collections import Counter
from urllib.parse import quote

from .clock import iso

REACTIONS = ("+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes")
ISSUE_ONLY = ("reactions", "comments")
USER_LINKS = (
    "followers following gists starred subscriptions organizations repos events received_events"
)
REPOSITORY_LINKS = (
    "archive assignees blobs branches collaborators comments commits compare contents contributors "
    "deployments downloads events forks git_commits git_refs git_tags hooks issue_comment "
    "issue_events issues keys labels languages merges milestones notifications pulls releases "
    "stargazers statuses subscribers subscription tags teams trees"
)
REPOSITORY_COUNTS = "forks forks_count stargazers_count watchers watchers_count size"
REPOSITORY_FEATURES = (
    "has_projects has_wiki has_pages has_downloads has_discussions disabled is_template"
)


def slug(name):
    return re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")


def _links(url, names):
    return {f"{name}_url": f"{url}/{name}" for name in names.split()}


def _hrefs(**links):
    return {name: {"href": url} for name, url in links.items()}


def user(hub, user):
    if user is None:
        return None
    login = quote(user.login)
    url = f"{hub.api}/users/{login}"
    return {
        "login": user.login,
        "id": user.id,
        "node_id": user.node_id,
        "type": user.type,
        "user_view_type": "public",
        "site_admin": False,
        "gravatar_id": "",
        "avatar_url": f"{hub.url}/avatars/{user.id}",
        "url": url,
        "html_url": f"{hub.url}/{login}",
        **_links(url, USER_LINKS),
    }


def profile(hub, account):
    return {
        **user(hub, account),
        **dict.fromkeys(["name", "company", "blog", "location", "email", "hireable", "bio"]),
        **dict.fromkeys(["public_repos", "public_gists", "followers", "following"], 0),
        **dict.fromkeys(["created_at", "updated_at"], iso(0)),
    }


def app(hub, app):
    return {
        "id": app.id,
        "node_id": f"A_kwDO{app.id}",
        "slug": app.slug,
        "name": app.name,
        "client_id": app.client_id,
        "owner": user(hub, app.owner),
        "description": "",
        "external_url": hub.url,
        "html_url": f"{hub.url}/github-apps/{app.slug}",
        "created_at": iso(app.created_at),
        "updated_at": iso(app.created_at),
        "permissions": dict(app.permissions),
        "events": list(app.events),
    }


def installation(hub, installation):
    account, app = installation.account, installation.app
    return {
        "id": installation.id,
        "account": user(hub, account),
        "target_id": account.id,
        "target_type": account.type,
        "app_id": app.id,
        "app_slug": app.slug,
        "repository_selection": "all" if installation.selected is None else "selected",
        "permissions": dict(installation.permissions),
        "events": list(app.events),
        "access_tokens_url": f"{hub.api}/app/installations/{installation.id}/access_tokens",
        "repositories_url": f"{hub.api}/installation/repositories",
        "html_url": f"{hub.url}/settings/installations/{installation.id}",
        "single_file_name": None,
        "created_at": iso(installation.created_at),
        "updated_at": iso(installation.created_at),
        "suspended_at": iso(installation.suspended_at),
        "suspended_by": user(hub, hub.operator) if installation.suspended_at else None,
    }


def repository_name(repo):
    names = ("id", "node_id", "name", "full_name", "private")
    return {name: getattr(repo, name) for name in names}


def repository(repo):
    url = repo.hub.api + repo.path
    open_issues = sum(issue.state == "open" for issue in repo.live_issues)
    return {
        **repository_name(repo),
        "owner": user(repo.hub, repo.owner),
        "url": url,
        "html_url": repo.html_url,
        "clone_url": repo.clone_url,
        "svn_url": repo.html_url,
        "git_url": f"git://127.0.0.1/{repo.full_name}.git",
        "ssh_url": f"git@127.0.0.1:{repo.full_name}.git",
        "default_branch": repo.default_branch,
        "visibility": "private" if repo.private else "public",
        "fork": repo.parent is not None,
        "archived": repo.archived,
        "has_issues": repo.has_issues,
        "open_issues": open_issues,
        "open_issues_count": open_issues,
        "topics": [],
        "created_at": iso(repo.created_at),
        "updated_at": iso(repo.created_at),
        "pushed_at": iso(repo.pushed_at),
        **dict.fromkeys(["description", "homepage", "language", "license", "mirror_url"]),
        **dict.fromkeys(REPOSITORY_COUNTS.split(), 0),
        **dict.fromkeys(REPOSITORY_FEATURES.split(), False),
        **_links(url, REPOSITORY_LINKS),
    }


def full_repository(repo):
    return repository(repo) | {"network_count": 0, "subscribers_count": 0}


def label(repo, label):
    return {
        "id": label.id,
        "node_id": f"LA_kwDO{label.id}",
        "url": f"{repo.hub.api}{repo.path}/labels/{quote(label.name)}",
        "name": label.name,
        "color": label.color,
        "description": label.description,
        "default": False,
        "archived_at": None,
        "archived_by": None,
    }


def reaction(hub, reaction):
    return {
        "id": reaction.id,
        "node_id": f"REA_lADO{reaction.id}",
        "user": user(hub, reaction.user),
        "content": reaction.content,
        "created_at": iso(reaction.at),
    }


def association(text):
    """Rights held through a team do not show here, as with a private member on GitHub."""
    if text.author is text.repo.owner:
        return "OWNER"
    return "COLLABORATOR" if text.repo.grants.get(text.author, "read") != "read" else "NONE"


def _authored(text):
    return {
        "id": text.id,
        "node_id": text.node_id,
        "html_url": text.html_url,
        "user": user(text.hub, text.author),
        "author_association": association(text),
        "body": text.body,
    }


def _text(text):
    url = text.hub.api + text.path
    counts = Counter(reaction.content for reaction in text.reactions)
    return {
        **_authored(text),
        "url": url,
        "created_at": iso(text.created_at),
        "updated_at": iso(text.updated_at),
        "reactions": {
            "url": f"{url}/reactions",
            "total_count": len(text.reactions),
            **{content: counts[content] for content in REACTIONS},
        },
    }


def _via_app(text):
    used = next((each for each in text.hub.apps if each.bot is text.author), None)
    return {"performed_via_github_app": used and app(text.hub, used)}


def _thread(issue):
    return {
        **_text(issue),
        "body": issue.body or None,
        "number": issue.number,
        "title": issue.title,
        "state": issue.state,
        "locked": issue.locked,
        "labels": [label(issue.repo, each) for each in issue.labels],
        "comments": len(issue.comments),
        "comments_url": f"{issue.hub.api}{issue.path}/comments",
        "closed_at": iso(issue.closed_at),
        "assignees": [],
        **dict.fromkeys(["assignee", "milestone", "active_lock_reason"]),
    }


def _pull_links(issue):
    return {
        "url": issue.hub.api + issue.pull_path,
        "html_url": issue.html_url,
        "diff_url": f"{issue.html_url}.diff",
        "patch_url": f"{issue.html_url}.patch",
        "merged_at": iso(issue.pull.merged_at),
    }


def issue(issue):
    shown = {
        **_thread(issue),
        **_links(issue.hub.api + issue.path, "labels events timeline"),
        "repository_url": issue.hub.api + issue.repo.path,
        "state_reason": issue.state_reason,
    }
    if issue.pull:
        shown |= {"pull_request": _pull_links(issue), "draft": issue.pull.draft}
    return shown


def issue_event(event):
    hub = event.issue.hub
    return {
        "id": event.id,
        "node_id": f"E_lADO{event.id}",
        "url": f"{hub.api}{event.issue.repo.path}/issues/events/{event.id}",
        "event": event.event,
        "actor": user(hub, event.actor),
        "created_at": iso(event.at),
        "commit_id": None,
        "commit_url": None,
        "performed_via_github_app": None,
        **event.details,
    }


def comment(comment):
    issue_url = comment.hub.api + comment.issue.path
    return {**_text(comment), **_via_app(comment), "issue_url": issue_url}


def _branch(repo, name, sha):
    return {
        "label": f"{repo.owner.login}:{name}",
        "ref": name,
        "sha": sha,
        "repo": repository(repo) if repo.id in repo.hub.repositories else None,
        "user": user(repo.hub, repo.owner),
    }


def pull(issue):
    pull, api = issue.pull, issue.hub.api
    url = api + issue.pull_path
    links = {
        "issue": api + issue.path,
        "comments": f"{api}{issue.path}/comments",
        "commits": f"{url}/commits",
        "review_comments": f"{url}/comments",
        "review_comment": f"{api}{issue.repo.path}/pulls/comments{{/number}}",
        "statuses": f"{api}{issue.repo.path}/statuses/{pull.head_sha}",
    }
    return {
        **{key: value for key, value in _thread(issue).items() if key not in ISSUE_ONLY},
        **_pull_links(issue),
        **{f"{name}_url": link for name, link in links.items()},
        "_links": _hrefs(self=url, html=issue.html_url, **links),
        "id": pull.id,
        "draft": pull.draft,
        "head": _branch(pull.head_repo, pull.head, pull.head_sha),
        "base": _branch(issue.repo, pull.base, pull.base_sha),
        "requested_reviewers": [],
        "requested_teams": [],
        "merge_commit_sha": pull.merge_commit,
        "auto_merge": None,
    }


def full_pull(issue):
    return {
        **pull(issue),
        **issue.pull.size,
        "comments": len(issue.comments),
        "review_comments": len(issue.review_comments),
        "merged": bool(issue.pull.merged_at),
        "merged_by": user(issue.hub, issue.pull.merged_by),
        "mergeable": issue.pull.mergeable,
        "mergeable_state": {None: "unknown", True: "clean", False: "dirty"}[issue.pull.mergeable],
        "maintainer_can_modify": issue.pull.maintainer_can_modify and issue.state == "open",
    }


def review(review):
    pull_url = review.hub.api + review.issue.pull_path
    shown = {
        **_authored(review),
        "state": review.state,
        "commit_id": review.commit_id,
        "pull_request_url": pull_url,
        "_links": _hrefs(html=review.html_url, pull_request=pull_url),
    }
    return shown | ({"submitted_at": iso(review.submitted_at)} if review.submitted_at else {})


def review_comment(comment):
    shown, pull_url = _text(comment), comment.hub.api + comment.issue.pull_path
    anchor = {
        "commit_id": comment.commit,
        "line": comment.line or 1,
        "start_line": comment.start_line,
        "position": max(comment.diff_hunk.count("\n"), 1),
    }
    return {
        **shown,
        **anchor,
        **{f"original_{name}": value for name, value in anchor.items()},
        "line": comment.present_line if comment.line else 1,
        "start_line": comment.present_start_line,
        **({"in_reply_to_id": comment.in_reply_to.id} if comment.in_reply_to else {}),
        "pull_request_review_id": comment.review.id,
        "pull_request_url": pull_url,
        "path": comment.file,
        "diff_hunk": comment.diff_hunk,
        "side": comment.side,
        "start_side": comment.start_side,
        "subject_type": "line" if comment.line else "file",
        "_links": _hrefs(self=shown["url"], html=comment.html_url, pull_request=pull_url),
    }


def delivery(delivery):
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": iso(delivery.delivered_at),
        "redelivery": delivery.redelivery,
        "duration": round(delivery.duration, 2),
        "status": delivery.status,
        "status_code": delivery.status_code,
        "event": delivery.event,
        "action": delivery.action,
        "installation_id": delivery.payload.get("installation", {}).get("id"),
        "repository_id": delivery.payload.get("repository", {}).get("id"),
    }
