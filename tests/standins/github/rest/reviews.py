"""Reviews, their inline comments and replies."""

from .. import diffs, shapes
from ..model import Review, ReviewComment
from ..notifications import notify
from ..routing import rest
from ..wire import ApiError, found, invalid
from . import comments, threads

STATES = {"COMMENT": "COMMENTED", "APPROVE": "APPROVED", "REQUEST_CHANGES": "CHANGES_REQUESTED"}
RESOURCE = "PullRequestReviewComment"
DRAFT_FIELDS = frozenset(["path", "body", "line", "side", "start_line", "start_side"])


def shown_to(user, remarks):
    """Without what belongs to other people's pending reviews."""
    return [
        each
        for each in remarks
        if getattr(each, "review", each).submitted_at or each.author is user
    ]


def _unprocessable(reason):
    return ApiError(422, "Unprocessable Entity", errors=[reason])


def _announce(call, remark, action, **details):
    if isinstance(remark, Review):
        review, event = remark, "pull_request_review"
        # Webhooks, unlike REST, have the state in lower case and null for no body.
        differing = {"state": review.state.lower(), "body": review.body or None}
        details["review"] = shapes.review(review) | differing
    else:
        review, event = remark.review, "pull_request_review_comment"
        details["comment"] = shapes.review_comment(remark)
    if review.submitted_at:
        remark.issue.updated_at = call.now
        pull = shapes.pull(remark.issue)
        call.hub.webhooks.announce(
            call.repo, event, action, call.user, pull_request=pull, **details
        )


def _commit(call, issue):
    """One that a force-push has dropped is refused."""
    pull, git = issue.pull, issue.repo.git
    commit = call.json.get("commit_id") or pull.head_sha
    if commit != pull.head_sha and (
        commit not in git.run("rev-list", f"{pull.base_sha}..{pull.head_sha}").split()
    ):
        raise _unprocessable("The commitOID is not part of the pull request")
    return commit


def _hunk(patch, data):
    """From the hunk's header to the commented line, as GitHub quotes it."""
    side = data.get("side", "RIGHT")
    if not (end := diffs.place(patch, side, data.get("line"))):
        raise _unprocessable("Line could not be resolved")
    if "start_line" in data:
        start = diffs.place(patch, data.get("start_side", side), data["start_line"])
        if not start or start[0] != end[0]:
            raise _unprocessable("Start line must be part of the same hunk as the line")
        if len(start[1]) >= len(end[1]):
            raise _unprocessable("Start line must precede the end line")
    return "\n".join(end[1])


def _anchor(issue, commit, data, known=DRAFT_FIELDS):
    if not data.get("path"):
        raise invalid(RESOURCE, "path", code="missing_field")
    sides = {data.get(name, "RIGHT") for name in ("side", "start_side")}
    if data.keys() - known or None in data.values() or sides - {"LEFT", "RIGHT"}:
        raise _unprocessable("Variable $threads was provided invalid value")
    git, pull, path = issue.repo.git, issue.pull, data["path"]
    if not (change := diffs.changes(git, pull.base_sha, commit).get(path)):
        raise _unprocessable("Path could not be resolved")
    is_on_file = data.get("subject_type") == "file"
    hunk = "" if is_on_file else _hunk(diffs.patch(git, change), data)
    line = present = None if is_on_file else data["line"]
    side, start = data.get("side", "RIGHT"), data.get("start_line")
    if line and side == "RIGHT" and commit != pull.head_sha:
        present = diffs.followed(git, path, start or line, line, commit, pull.head_sha)
    return {
        "body": threads.checked_body(RESOURCE, data.get("body") or ""),
        "file": path,
        "commit": commit,
        "line": line,
        "present_line": present,
        "side": side,
        "start_line": start,
        "start_side": data.get("start_side", side) if start else None,
        "diff_hunk": hunk,
    }


def _start(call, issue, body, inline):
    threads.require_unlocked(call, issue)
    if any(each.author is call.user and not each.submitted_at for each in issue.reviews):
        raise _unprocessable("User can only have one pending review per pull request")
    commit = _commit(call, issue)
    review = threads.new_text(call, Review, issue=issue, body=body, commit_id=commit)
    issue.reviews.append(review)
    for fields in inline:
        comment = threads.new_text(call, ReviewComment, issue=issue, review=review, **fields)
        issue.review_comments.append(comment)
    return review


def _check_verdict(call, issue, event, has_text):
    if event not in STATES:
        raise _unprocessable(f"Unknown event {event}")
    if event != "COMMENT" and issue.author is call.user:
        verb = "approve" if event == "APPROVE" else "request changes on"
        raise _unprocessable(f"Can not {verb} your own pull request")
    if event != "APPROVE" and not has_text:
        raise _unprocessable("You need to leave a comment indicating the requested changes.")


def _submit(call, review, event):
    """Inline comments keep the times at which they were drafted."""
    review.state, review.submitted_at = STATES[event], call.now
    for remark in (review, *review.comments):
        if remark.body:
            notify(remark)
        _announce(call, remark, "submitted" if remark is review else "created")


def _review(call, number, id):
    visible = shown_to(call.user, call.pull(number).reviews)
    return found(next((review for review in visible if review.id == id), None))


@rest("POST", "~/pulls/{number}/reviews")
def create_review(call, number):
    issue, event = call.pull(number), call.json.get("event")
    body = threads.checked_body("PullRequestReview", call.json.get("body") or "", may_be_blank=True)
    commit = _commit(call, issue)
    inline = [_anchor(issue, commit, each) for each in call.json.get("comments") or ()]
    if event:
        _check_verdict(call, issue, event, body or inline)
    review = _start(call, issue, body, inline)
    if event:
        _submit(call, review, event)
    return shapes.review(review)


@rest("POST", "~/pulls/{number}/reviews/{id}/events")
def submit_review(call, number, id):
    review = _review(call, number, id)
    if review.submitted_at:
        raise _unprocessable("Can not submit a non-pending pull request review")
    body = call.json.get("body", review.body)
    _check_verdict(call, review.issue, call.string("event"), body or review.comments)
    review.body = body
    _submit(call, review, call.string("event"))
    return shapes.review(review)


@rest("GET", "~/pulls/{number}/reviews")
def list_reviews(call, number):
    return call.page(shown_to(call.user, call.pull(number).reviews), shapes.review)


@rest("GET", "~/pulls/{number}/reviews/{id}")
def get_review(call, number, id):
    return shapes.review(_review(call, number, id))


@rest("PUT", "~/pulls/{number}/reviews/{id}")
def update_review(call, number, id):
    review = _review(call, number, id)
    if changes := comments.edit(call, review, "PullRequestReview"):
        _announce(call, review, "edited", changes=changes)
    return shapes.review(review)


@rest("DELETE", "~/pulls/{number}/reviews/{id}")
def delete_review(call, number, id):
    review = _review(call, number, id)
    if review.submitted_at:
        raise _unprocessable("Can not delete a non-pending pull request review")
    for comment in review.comments:
        comment.deleted = True
        review.issue.review_comments.remove(comment)
    review.deleted = True
    review.issue.reviews.remove(review)
    return shapes.review(review)


@rest("GET", "~/pulls/{number}/reviews/{id}/comments")
def list_comments_of_review(call, number, id):
    """An older form, which has positions but no lines."""

    def shape(comment):
        fields = shapes.review_comment(comment).items()
        return {name: value for name, value in fields if not name.endswith(("line", "side"))}

    return call.page(_review(call, number, id).comments, shape)


def _list(call, issues):
    public = [c for issue in issues for c in issue.review_comments if c.review.submitted_at]
    return call.page(comments.in_requested_order(call, public), shapes.review_comment)


@rest("GET", "~/pulls/comments", needs="pull_requests")
def list_repository_comments(call):
    return _list(call, call.repo.live_issues)


@rest("GET", "~/pulls/{number}/comments")
def list_comments(call, number):
    return _list(call, [call.pull(number)])


def _post_alone(call, issue, fields):
    """A lone inline comment comes in a review of its own, with no body."""
    review = _start(call, issue, "", [fields])
    _submit(call, review, "COMMENT")
    return shapes.review_comment(review.comments[0]), 201


@rest("POST", "~/pulls/{number}/comments")
def create_comment(call, number):
    if "in_reply_to" in call.json:
        return create_reply(call, number, call.json["in_reply_to"])
    issue = call.pull(number)
    call.string("commit_id")
    known = DRAFT_FIELDS | {"commit_id", "subject_type"}
    return _post_alone(call, issue, _anchor(issue, _commit(call, issue), call.json, known))


@rest("POST", "~/pulls/{number}/comments/{id}/replies")
def create_reply(call, number, id):
    issue = call.pull(number)
    first = found(next((each for each in issue.review_comments if each.id == id), None))
    if first.in_reply_to:
        raise invalid(RESOURCE, "in_reply_to", "Replies to replies are not supported")
    names = ("file", "commit", "diff_hunk", "line", "present_line", "side")
    names += ("start_line", "start_side")
    anchor = {name: getattr(first, name) for name in names}
    body = threads.checked_body(RESOURCE, call.string("body"))
    return _post_alone(call, issue, {"body": body, "in_reply_to": first, **anchor})


def _comment(call, id):
    return found(next(iter(shown_to(call.user, [call.remark(ReviewComment, id)])), None))


@rest("GET", "~/pulls/comments/{id}")
def get_comment(call, id):
    return shapes.review_comment(_comment(call, id))


@rest("PATCH", "~/pulls/comments/{id}")
def update_comment(call, id):
    comment = _comment(call, id)
    if changes := comments.edit(call, comment, RESOURCE):
        _announce(call, comment, "edited", changes=changes)
    return shapes.review_comment(comment)


@rest("DELETE", "~/pulls/comments/{id}")
def delete_comment(call, id):
    comment = _comment(call, id)
    call.caller.require_role(call.repo, "write", unless_author_of=comment)
    comment.deleted = True
    comment.issue.review_comments.remove(comment)
    _announce(call, comment, "deleted")
