"""Comments in the conversation of an issue or a pull request."""

from .. import shapes
from ..model import Comment
from ..notifications import notify
from ..routing import rest
from ..wire import ApiError
from . import threads

MAX_COMMENTS = 2500


def _announce(call, comment, action, **details):
    comment.issue.updated_at = call.now
    subjects = {"issue": shapes.issue(comment.issue), "comment": shapes.comment(comment)}
    call.hub.webhooks.announce(call.repo, "issue_comment", action, call.user, **subjects, **details)


def in_requested_order(call, comments):
    """`direction` counts only beside `sort`."""
    sorting = "sort" in call.request.query
    direction = call.choice("direction", "desc", "asc") if sorting else "asc"
    return call.ordered(call.since(comments), direction)


def edit(call, text, resource):
    """Any writer may edit anyone's text. Returns the webhook's `changes`, if there are any."""
    call.caller.require_role(call.repo, "write", unless_author_of=text)
    body, before = threads.checked_body(resource, call.string("body")), text.body
    if body == before:
        return None
    text.revise(body, call.user, call.now)
    return {"body": {"from": before}}


@rest("GET", "~/issues/comments", needs=threads.THREADS)
def list_repository_comments(call):
    comments = [comment for issue in call.repo.live_issues for comment in issue.comments]
    return call.page(in_requested_order(call, comments), shapes.comment)


@rest("GET", "~/issues/{number}/comments")
def list_comments(call, number):
    return call.page(call.since(call.issue(number).comments), shapes.comment)


@rest("POST", "~/issues/{number}/comments")
def create_comment(call, number):
    issue = call.issue(number)
    threads.require_unlocked(call, issue)
    if len(issue.comments) >= MAX_COMMENTS:
        raise ApiError(403, "Commenting is disabled on issues with more than 2500 comments")
    body = threads.checked_body("IssueComment", call.string("body"))
    comment = threads.new_text(call, Comment, issue=issue, body=body)
    issue.comments.append(comment)
    notify(comment)
    _announce(call, comment, "created")
    return shapes.comment(comment), 201


@rest("GET", "~/issues/comments/{id}")
def get_comment(call, id):
    return shapes.comment(call.remark(Comment, id))


@rest("PATCH", "~/issues/comments/{id}")
def update_comment(call, id):
    comment = call.remark(Comment, id)
    if changes := edit(call, comment, "IssueComment"):
        _announce(call, comment, "edited", changes=changes)
    return shapes.comment(comment)


@rest("DELETE", "~/issues/comments/{id}")
def delete_comment(call, id):
    comment = call.remark(Comment, id)
    call.caller.require_role(call.repo, "write", unless_author_of=comment)
    comment.deleted = True
    comment.issue.comments.remove(comment)
    _announce(call, comment, "deleted")
