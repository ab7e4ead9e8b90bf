"""Reactions. They raise no webhook and move no `updated_at`."""

from functools import partial

from .. import shapes
from ..model import Comment, Reaction, ReviewComment
from ..routing import Call, rest
from ..wire import ApiError, found, invalid
from .threads import require_unlocked

SUBJECTS = {
    "~/issues/{id}": Call.issue,
    "~/issues/comments/{id}": lambda call, id: call.remark(Comment, id),
    "~/pulls/comments/{id}": lambda call, id: call.remark(ReviewComment, id),
}


def react(call, text, content):
    """The caller's reaction, and whether it is new."""
    if content not in shapes.REACTIONS:
        raise invalid("Reaction", "content", code="invalid")
    require_unlocked(call, text.issue)
    for reaction in text.reactions:
        if reaction.user is call.user and reaction.content == content:
            return reaction, False
    text.reactions.append(Reaction(call.hub.next_id(), call.user, content, call.now))
    return text.reactions[-1], True


def list_reactions(subject, call, id):
    content = call.request.query.get("content")
    reactions = [each for each in subject(call, id).reactions if content in (None, each.content)]
    return call.page(reactions, partial(shapes.reaction, call.hub))


def create_reaction(subject, call, id):
    reaction, is_new = react(call, subject(call, id), call.string("content"))
    return shapes.reaction(call.hub, reaction), 201 if is_new else 200


def delete_reaction(subject, call, id, reaction):
    reactions = subject(call, id).reactions
    doomed = found(next((each for each in reactions if each.id == reaction), None))
    if doomed.user is not call.user:
        raise ApiError(403, "Only its author can remove a reaction.")
    reactions.remove(doomed)


for path, subject in SUBJECTS.items():
    rest("GET", path + "/reactions")(partial(list_reactions, subject))
    rest("POST", path + "/reactions")(partial(create_reaction, subject))
    rest("DELETE", path + "/reactions/{reaction}")(partial(delete_reaction, subject))
