"""GraphQL's part in pull requests: drafts, and review threads."""

from functools import partial

from .graph_objects import Graph, connection
from .rest import pulls
from .rest.reviews import shown_to
from .wire import ApiError

THREAD, COMMENT = "PRRT_", "PRRC_"


class PullGraph(Graph):
    def root(self):
        root = super().root()
        return root | {
            "node": lambda id: self.thread_by_id(id) if id.startswith(THREAD) else root["node"](id),
            "convertPullRequestToDraft": partial(self.set_draft, True),
            "markPullRequestReadyForReview": partial(self.set_draft, False),
            "resolveReviewThread": partial(self.resolve, True),
            "unresolveReviewThread": partial(self.resolve, False),
        }

    def issue(self, issue):
        def threads(**paging):
            visible = shown_to(self.caller.user, issue.review_comments)
            return connection([c for c in visible if not c.in_reply_to], self.thread, **paging)

        return super().issue(issue) | {"reviewThreads": threads}

    def set_draft(self, draft, input):
        issue = self.writable(input["pullRequestId"])
        pulls.set_draft(self.call, issue, draft)
        return {"clientMutationId": input.get("clientMutationId"), "pullRequest": self.issue(issue)}

    def resolve(self, resolved, input):
        if not input["threadId"].startswith(THREAD):
            raise ApiError(404, f"Could not resolve to a thread with the id '{input['threadId']}'")
        first = self.writable(input["threadId"].replace(THREAD, COMMENT))
        self.caller.require_permission(first.repo, "write", "contents")
        self.caller.require_role(first.repo, "write", unless_author_of=first.issue)
        first.resolved_by = (first.resolved_by or self.caller.user) if resolved else None
        return {"clientMutationId": input.get("clientMutationId"), "thread": self.thread(first)}

    def thread_by_id(self, id):
        return self.thread(self.find(id.replace(THREAD, COMMENT)))

    def thread(self, first):
        replies = [each for each in first.issue.review_comments if each.in_reply_to is first]
        visible, by = shown_to(self.caller.user, [first, *replies]), first.resolved_by
        return {
            "__typename": "PullRequestReviewThread",
            "id": first.thread_id,
            "path": first.file,
            "line": first.present_line,
            "startLine": first.present_start_line,
            "originalLine": first.line,
            "diffSide": first.side,
            "isOutdated": first.is_outdated,
            "isResolved": by is not None,
            # This field has the type User even for a bot.
            "resolvedBy": by and self.actor(by) | {"__typename": "User", "login": by.login},
            "comments": partial(connection, visible, self.review_comment),
        }
