"""What GraphQL shows of each thing: dicts of fields, with functions for the costly ones."""

from datetime import datetime
from functools import partial

from . import files, shapes
from .clock import iso
from .model import Comment, Issue, Repository, Review
from .rest import reactions, threads
from .rest.reviews import shown_to
from .wire import ApiError

CONTENTS = dict(zip(shapes.REACTIONS, ["THUMBS_UP", "THUMBS_DOWN"], strict=False))
CONTENTS |= {name: name.upper() for name in shapes.REACTIONS[2:]}
TIMELINE = {
    "renamed": "RenamedTitleEvent",
    "labeled": "LabeledEvent",
    "unlabeled": "UnlabeledEvent",
    "closed": "ClosedEvent",
    "reopened": "ReopenedEvent",
    "locked": "LockedEvent",
    "unlocked": "UnlockedEvent",
    "merged": "MergedEvent",
    "ready_for_review": "ReadyForReviewEvent",
    "convert_to_draft": "ConvertToDraftEvent",
    "base_ref_changed": "BaseRefChangedEvent",
    "head_ref_force_pushed": "HeadRefForcePushedEvent",
}


def connection(items, shape, first=None, last=None, after=None, before=None):
    size = first if first is not None else last
    start, end = int(after or 0), int(before) - 1 if before else len(items)
    if first is not None:
        end = min(end, start + first)
    elif last is not None:
        start = max(start, end - last)

    def nodes():
        if size is None or not 0 <= size <= 100:
            raise ValueError("a connection needs `first` or `last`, of at most 100")
        return [shape(item) for item in items[start:end]]

    return {
        "totalCount": len(items),
        "nodes": nodes,
        "edges": lambda: [{"node": n, "cursor": str(i)} for i, n in enumerate(nodes(), start + 1)],
        "pageInfo": {
            "hasNextPage": end < len(items),
            "hasPreviousPage": start > 0,
            "startCursor": str(start + 1) if start < end else None,
            "endCursor": str(end) if start < end else None,
        },
    }


def _identity(kind, node_id, number):
    return {"__typename": kind, "id": node_id, "databaseId": number, "fullDatabaseId": str(number)}


class Graph:
    def __init__(self, call):
        self.call, self.hub, self.caller = call, call.hub, call.caller

    def root(self):
        return {
            "node": lambda id: self.show(self.find(id)),
            "nodes": lambda ids: [self.node_or_error(id) for id in ids],
            "repository": self.named_repository,
            "viewer": lambda: self.actor(self.caller.user),
            "addReaction": self.add_reaction,
            "deleteIssue": self.delete_issue,
            "minimizeComment": self.minimize,
            "pinIssue": self.pin_issue,
        }

    def find(self, node_id):
        things = (*self.hub.texts.values(), *self.hub.repositories.values())
        thing = next((each for each in things if each.node_id == node_id), None)
        if isinstance(thing, Repository):
            if self.caller.sees(thing):
                return thing
        elif thing and not (thing.deleted or thing.issue.deleted) and self.caller.sees(thing.repo):
            self.caller.require_thread(thing.issue, "read")
            return thing
        raise ApiError(404, f"Could not resolve to a node with the global id of '{node_id}'")

    def node_or_error(self, node_id):
        try:
            return self.show(self.find(node_id))
        except ApiError as error:
            return error

    def writable(self, node_id):
        text = self.find(node_id)
        self.caller.require_thread(text.issue, "write")
        if text.repo.archived:
            raise ApiError(403, "Repository was archived so is read-only.")
        if self.caller.token:
            self.hub.limits.admit_write(self.caller.token.installation)
        return text

    def add_reaction(self, input):
        text = self.writable(input["subjectId"])
        content = next(name for name, value in CONTENTS.items() if value == input["content"])
        reaction, _ = reactions.react(self.call, text, content)
        shown = {"reaction": self.reaction(reaction), "subject": self.show(text)}
        return shown | {"clientMutationId": input.get("clientMutationId")}

    def delete_issue(self, input):
        issue = self.writable(input["issueId"])
        self.caller.require_role(issue.repo, "admin")
        issue.deleted = True
        threads.announce(issue, "deleted", self.caller.user)
        return {"clientMutationId": input.get("clientMutationId")}

    def pin_issue(self, input):
        issue = self.writable(input["issueId"])
        others = (each for each in issue.repo.issues.values() if each is not issue)
        if sum(each.pinned and not each.deleted for each in others) >= 3:
            raise ApiError(422, "Maximum 3 pinned issues per repository")
        issue.pinned = True
        return {"clientMutationId": input.get("clientMutationId")}

    def minimize(self, input):
        text = self.writable(input["subjectId"])
        self.caller.require_role(text.repo, "write")
        text.minimized = True
        shown = self.show(text)
        return {"clientMutationId": input.get("clientMutationId"), "minimizedComment": shown}

    def show(self, thing):
        if isinstance(thing, Repository):
            return self.repository(thing)
        if isinstance(thing, Issue):
            return self.issue(thing)
        if isinstance(thing, Comment):
            return self.comment(thing)
        return self.review(thing) if isinstance(thing, Review) else self.review_comment(thing)

    def actor(self, user):
        if user is None:
            return None
        # Unlike in REST, a bot's login has no suffix.
        login = user.login.removesuffix("[bot]")
        return _identity(user.type, user.node_id, user.id) | {"login": login}

    def named_repository(self, owner, name, followRenames=True):
        repo = self.hub.find_repository(f"{owner}/{name}")
        if repo is None or not self.caller.sees(repo):
            message = f"Could not resolve to a Repository with the name '{owner}/{name}'."
            raise ApiError(404, message)
        return self.repository(repo)

    def repository(self, repo):
        def thread(wanted, number):
            issue = repo.issues.get(number)
            if issue is None or issue.deleted or bool(issue.pull) not in wanted:
                kind = "an issue or pull request"
                raise ApiError(404, f"Could not resolve to {kind} with the number of {number}.")
            self.caller.require_thread(issue, "read")
            return self.issue(issue)

        return _identity("Repository", repo.node_id, repo.id) | {
            "name": repo.name,
            "nameWithOwner": repo.full_name,
            "owner": self.actor(repo.owner),
            "url": repo.html_url,
            "isPrivate": repo.private,
            "isArchived": repo.archived,
            "hasIssuesEnabled": repo.has_issues,
            "pushedAt": iso(repo.pushed_at),
            "defaultBranchRef": {"name": repo.default_branch},
            "issueOrPullRequest": partial(thread, [False, True]),
            "issue": partial(thread, [False]),
            "pullRequest": partial(thread, [True]),
        }

    def reaction(self, reaction):
        return _identity("Reaction", f"REA_lADO{reaction.id}", reaction.id) | {
            "content": CONTENTS[reaction.content],
            "createdAt": iso(reaction.at),
            "user": self.actor(reaction.user) if reaction.user.type == "User" else None,
        }

    def revision(self, revision):
        return {
            "editor": self.actor(revision.editor),
            "editedAt": iso(revision.at),
            "createdAt": iso(revision.at),
            "diff": revision.body,
            "deletedAt": iso(revision.at) if revision.body is None else None,
        }

    def text(self, kind, text):
        edit = text.history[-1] if text.history else None

        def reactions(content=None, **paging):
            chosen = [r for r in text.reactions if content in (None, CONTENTS[r.content])]
            return connection(chosen, self.reaction, **paging)

        return _identity(kind, text.node_id, text.id) | {
            "body": text.body,
            "bodyHTML": lambda: files.body_html(self.hub, text.body),
            "url": text.html_url,
            "author": self.actor(text.author),
            "authorAssociation": shapes.association(text),
            "viewerDidAuthor": text.author is self.caller.user,
            "editor": edit and self.actor(edit.editor),
            "lastEditedAt": edit and iso(edit.at),
            "includesCreatedEdit": bool(edit),
            "createdAt": iso(text.created_at),
            "publishedAt": iso(text.created_at),
            "updatedAt": iso(text.updated_at),
            "createdViaEmail": text.via_email,
            "isMinimized": text.minimized,
            "userContentEdits": partial(connection, text.history[::-1], self.revision),
            "reactions": reactions,
            "repository": partial(self.repository, text.repo),
            "issue": partial(self.issue, text.issue),
            "pullRequest": lambda: text.issue.pull and self.issue(text.issue),
        }

    def issue(self, issue):
        shown = self.text("PullRequest" if issue.pull else "Issue", issue) | {
            "number": issue.number,
            "title": issue.title,
            "state": issue.state.upper(),
            "closed": issue.state == "closed",
            "closedAt": iso(issue.closed_at),
            "locked": issue.locked,
            "labels": lambda orderBy=None, **paging: connection(
                issue.labels, lambda label: {"name": label.name, "color": label.color}, **paging
            ),
            "comments": partial(connection, issue.comments, self.comment),
            "timelineItems": partial(self.timeline, issue),
        }
        if not (pull := issue.pull):
            return shown
        return shown | {
            **_identity("PullRequest", issue.node_id, pull.id),
            "isDraft": pull.draft,
            "merged": bool(pull.merged_at),
            "state": "MERGED" if pull.merged_at else shown["state"],
            "isCrossRepository": pull.head_repo is not issue.repo,
            "headRepository": partial(self.repository, pull.head_repo),
            "headRepositoryOwner": self.actor(pull.head_repo.owner),
            "headRefName": pull.head,
            "headRefOid": pull.head_sha,
            "baseRefName": pull.base,
            "baseRefOid": pull.base_sha,
            "reviews": partial(self.reviews, issue),
        }

    def reviews(self, issue, states=None, **paging):
        visible = shown_to(self.caller.user, issue.reviews)
        chosen = [review for review in visible if not states or review.state in states]
        return connection(chosen, self.review, **paging)

    def timeline(self, issue, itemTypes=None, since=None, **paging):
        items = [self.event(event) for event in issue.repo.events if event.issue is issue]
        items += map(self.show, [*issue.comments, *shown_to(self.caller.user, issue.reviews)])
        wanted = {kind.title().replace("_", "") for kind in itemTypes or ()}
        earliest = iso(datetime.fromisoformat(since).timestamp()) if since else ""
        chosen = [
            item
            for item in sorted(items, key=lambda item: item["databaseId"])
            if (not wanted or item["__typename"] in wanted) and item["createdAt"] >= earliest
        ]
        return connection(chosen, dict, **paging)

    def event(self, event):
        rename = event.details.get("rename", {})
        return _identity(TIMELINE[event.event], f"E_lADO{event.id}", event.id) | {
            "actor": self.actor(event.actor),
            "createdAt": iso(event.at),
            "previousTitle": rename.get("from"),
            "currentTitle": rename.get("to"),
            "label": event.details.get("label"),
        }

    def comment(self, comment):
        return self.text("IssueComment", comment)

    def review(self, review):
        return self.text("PullRequestReview", review) | {
            "state": review.state,
            "submittedAt": iso(review.submitted_at),
            "publishedAt": iso(review.submitted_at),
            "commit": {"oid": review.commit_id},
            "comments": partial(connection, review.comments, self.review_comment),
        }

    def review_comment(self, comment):
        return self.text("PullRequestReviewComment", comment) | {
            "path": comment.file,
            "line": comment.present_line,
            "originalLine": comment.line,
            "startLine": comment.present_start_line,
            "diffHunk": comment.diff_hunk,
            "state": "SUBMITTED" if comment.review.submitted_at else "PENDING",
            "publishedAt": iso(comment.review.submitted_at),
            "replyTo": lambda: comment.in_reply_to and self.review_comment(comment.in_reply_to),
            "pullRequestReview": partial(self.review, comment.review),
        }
