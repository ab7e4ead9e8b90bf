"""What the readers share."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from crewline.runner.integrations.signals import amount_at, dig, text_at
from crewline.runner.transcripts.values import Entry

INTERRUPTED = Entry("notice", "Interrupted.")
COMPACTED = Entry("notice", "The CLI summarised the conversation so far, to make room.")

_HEADING = re.compile(r"\s*+(?:<pasted_content [^>\n]{0,40}>\n)?\[crewline ([\w-]{1,40})\] (.*)\n")
_PATHS = ("file_path", "filePath", "path", "notebook_path")
_SUBJECTS = ("command", "cmd", "pattern", "query", "url", *_PATHS, "title", "description")
_REPLACEMENTS = (
    ("old_string", "new_string"),
    ("old_str", "new_str"),
    ("oldString", "newString"),
    ("oldText", "newText"),
)


@dataclass(frozen=True)
class Outcome:
    """What a later record says of the tool call `ref`."""

    ref: str
    output: str
    failed: bool = False
    diff: str = ""


Pieces = Iterator[Entry | Outcome]
Reader = Callable[[Any], Pieces]


def list_at(data: Any, *path: str) -> list[Any]:
    return found if isinstance(found := dig(data, *path), list) else []


def text_of(content: Any) -> str:
    """Of a string, or of a list of strings and blocks."""
    blocks = content if isinstance(content, list) else [content]
    return "\n".join(filter(None, map(_text_of_block, blocks)))


def time_of(record: Any) -> float | None:
    with suppress(ValueError, OverflowError):
        moment = datetime.fromisoformat(text_at(record, "timestamp")).timestamp()
        return amount_at(moment, below=10**10)
    return None


def prompt(text: str) -> Entry:
    """What came in Crewline's envelope is taken out of it."""
    if heading := _HEADING.match(text):
        tag, rest = heading[1], text[heading.end() :]
        context, opened, request = rest.partition(f"[request {tag}]\n")
        request, closed, after = request.rpartition(f"\n[end {tag}]")
        if opened and closed and re.fullmatch(r"\s*+(</pasted_content [^>]*+>)?\s*+", after):
            return Entry("user", request, heading[2].rstrip("."), context.strip(), ref=tag)
        return Entry("user", text.strip(), ref=tag)
    return Entry("user", text.strip())


def call(ref: str, name: str, arguments: Any) -> Entry:
    subject = next(filter(None, (text_at(arguments, key) for key in _SUBJECTS)), text_at(arguments))
    if diff := _intended_change(name, arguments):
        files = re.findall(r"^\*\*\* \w+ File: (.*)", diff, re.MULTILINE)
        return Entry("tool", ", ".join(files) or subject, name, diff=diff, ref=ref)
    return Entry("tool", subject, name, _spelt_out(arguments), ref=ref)


def replacement(path: str, old: str, new: str) -> str:
    lines = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
    return unified(path, "\n".join(["@@", *lines]))


def unified(path: str, hunks: str) -> str:
    return f"--- {path}\n+++ {path}\n{hunks.rstrip()}"


def _text_of_block(block: Any) -> str:
    if text_at(block, "type") in ("image", "input_image"):
        return "[image]"
    return text_at(block) or text_at(block, "text")


def _intended_change(name: str, arguments: Any) -> str:
    """The CLI's own diff, with its line numbers, takes its place once the tool has run."""
    patch = text_at(arguments) or text_at(arguments, "patchText") or text_at(arguments, "input")
    if patch.startswith("*** Begin Patch"):
        return patch
    path = next(filter(None, (text_at(arguments, key) for key in _PATHS)), "")
    if name.lower() in ("write", "create"):
        return replacement(
            path, "", text_at(arguments, "content") or text_at(arguments, "file_text")
        )
    if name.lower() not in ("edit", "multiedit"):
        return ""
    return "\n".join(
        replacement(path[:500], text_at(edit, old), text_at(edit, new))
        for edit in [arguments, *list_at(arguments, "edits")]
        for old, new in _REPLACEMENTS
        if dig(edit, new) is not None
    )


def _spelt_out(arguments: Any) -> str:
    """Strings stand unescaped, so that they read well and a secret in them is recognised."""
    if not isinstance(arguments, dict):
        return "" if arguments is None else _plain(arguments)
    return "\n".join(f"{key}: {_plain(value)}" for key, value in arguments.items())


def _plain(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
