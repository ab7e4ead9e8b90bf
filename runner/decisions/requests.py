"""What a waiting hook or plugin has asked for. Pure."""

import hashlib
import json
from typing import Any

from crewline.runner.integrations.signals import Requested, dig, text_at

MOST_OPTIONS = 10

_REMARKS = ("description", "timeout")
"""Beside a command, these change nothing of what it does."""


def read_request(body: Any) -> Requested | None:
    """The reply's name is a digest of the request, so it cannot answer any other than was shown."""
    try:
        request, ticket = json.loads(body), hashlib.sha256(body.encode()).hexdigest()
    except (TypeError, ValueError, RecursionError):
        return None
    if question := text_at(request, "question", "question"):
        options = dig(request, "question", "options")
        labels = map(_label, options[:MOST_OPTIONS]) if isinstance(options, list) else ()
        return Requested(ticket, "", question, text_at(request, "call"), options=tuple(labels))
    tool = visible(text_at(request, "tool")[:100]) or "A tool"
    text = visible(_describe(dig(request, "input")))
    return Requested(ticket, tool, text, text_at(request, "call"), text_at(request, "folder"))


def visible(text: str) -> str:
    """With escapes for the characters that a reader would not see, or that would reorder others."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def _label(option: Any) -> str:
    return text_at(option, "label")


def _describe(wanted: Any) -> str:
    match wanted:
        case str():
            return wanted
        case {"command": str(command), **rest}:
            more = {name: value for name, value in rest.items() if name not in _REMARKS}
            return f"{command}\n\n{_describe(more)}" if more else command
    return json.dumps(wanted, indent=1, ensure_ascii=False)
