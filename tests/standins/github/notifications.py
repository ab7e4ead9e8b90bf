"""Whose phone rings. Only new text notifies; edits never do."""

import re
from typing import NamedTuple

from markdown_it import MarkdownIt

from .model import Text, User

MENTION = re.compile(r"(?<![\w`/])@([A-Za-z0-9][A-Za-z0-9-]*(?:/[\w-]+)?)")
MARKDOWN = MarkdownIt()


class Notification(NamedTuple):
    user: User
    reason: str  # "mention" or "subscribed"
    text: Text


def mentions(body):
    """The users and teams that a body names outside code and HTML comments, in lower case."""
    if "@" not in body and "&" not in body:
        return set()
    prose = []
    for block in MARKDOWN.parse(body):
        if block.type == "html_block":
            prose.append(re.sub(r"<!--.*?-->|<(code|pre)>.*?</\1>", "", block.content, flags=re.S))
        prose += [token.content for token in block.children or () if token.type == "text"]
    return {name.lower() for text in prose for name in MENTION.findall(text)}


def notify(text):
    hub, issue = text.hub, text.issue
    mentioned = set()
    for name in mentions(text.body):
        if name in hub.teams:
            mentioned.update(hub.teams[name].members)
        elif name in hub.users:
            mentioned.add(hub.users[name])
    issue.subscribers |= mentioned | {text.author}
    for user in sorted(issue.subscribers - {text.author}, key=lambda user: user.id):
        if user.type == "User" and issue.repo.allows(user, "read"):
            reason = "mention" if user in mentioned else "subscribed"
            hub.notifications.append(Notification(user, reason, text))
