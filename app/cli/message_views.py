"""How messages are printed."""

from collections.abc import Iterable, Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, Cell, ago, fit, paint, paragraph, table
from crewline.app.terminal import inert
from crewline.runner.phrases import count

_PREVIEW_LINES = 4


def sent(answer: Json, width: int) -> Iterable[str]:
    yield f"Message {answer['number']} in {answer['group']}:"
    yield from _recipients(answer, width)


def messages(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        yield "No messages."
    for each in answer:
        yield _heading(each, width)
        yield from paragraph(each["text"], width, INDENT * 2, _PREVIEW_LINES)
        yield from _recipients(each, width)


def message(answer: Json, width: int) -> Iterable[str]:
    yield _heading(answer, width)
    yield fit(f"conversation {answer['conversation']}, {answer['content_type']}", width)
    yield from _recipients(answer, width)
    yield ""
    yield inert(answer["text"])


def unread(answer: list[Json], width: int) -> Iterable[str]:
    rows = [(each["group"], str(each["count"]), f"#{each['first']}") for each in answer]
    return table(rows, width, ("GROUP", "UNREAD", "FROM")) if rows else ["Nothing is unread."]


def cleared(answer: int, width: int) -> Iterable[str]:
    return [f"Deleted {count(answer, 'message')}."]


def _heading(message: Json, width: int) -> str:
    reply = f", answers #{message['reply_to']}" if message["reply_to"] else ""
    about = f"{message['intent']}{reply}, {ago(message['created_at'])}"
    return paint(fit(f"#{message['number']} from {message['sender']} ({about})", width), bold=True)


def _recipients(message: Json, width: int) -> Iterator[str]:
    recipients = message["recipients"]
    rows = [
        (f"to {each['agent']}", Cell(each["state"], "red" if each["state"] == "dead" else "grey"))
        for each in recipients
    ]
    for each, line in zip(recipients, table(rows, width, indent=INDENT), strict=True):
        yield line
        if each["detail"]:
            yield from paragraph(each["detail"], width, INDENT * 3)
