"""Memory, as the command line shows it."""

from collections.abc import Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, Cell, ago, fit, paint, paragraph, table
from crewline.runner.phrases import count

_EXCERPT_LINES = 3


def hits(answer: list[Json], width: int) -> Iterator[str]:
    if not answer:
        yield "Nothing found. `crewline memory add <audience> <text>` writes a note."
    for hit in answer:
        yield _heading(hit, width)
        yield from paragraph(hit["excerpt"], width, INDENT, _EXCERPT_LINES)


def account(answer: Json, width: int) -> Iterator[str]:
    yield _heading(answer, width)
    facts = {
        "Group": "" if answer["group"].startswith("note:") else answer["group"],
        "Topics": ", ".join(answer["topics"]),
        "Tasks": ", ".join(map(str, answer["tasks"])),
        "Sources": ", ".join(answer["sources"]),
        "Summary": "None yet, so tasks get it only by searching.",
    }
    if answer["summary"]:
        facts["Summary"] = "" if answer["summary"] == answer["body"] else answer["summary"]
    for name, value in facts.items():
        if value:
            yield from paragraph(f"{name}: {value}", width, INDENT)
    yield ""
    yield from paragraph(answer["body"], width, INDENT)


def dropped(answer: Json, width: int) -> Iterator[str]:
    yield f"Dropped {'' if answer['whole'] else 'from '}{answer['account']}:"
    yield from paragraph(answer["text"], width, INDENT)


def audiences(answer: list[Json], width: int) -> list[str]:
    rows = [(each["name"], str(each["accounts"]), each["id"]) for each in answer]
    return table(rows, width, ("AUDIENCE", "ACCOUNTS", "ID")) if rows else ["Memory is empty."]


def given(answer: Json, width: int) -> Iterator[str]:
    read, write = ", ".join(answer["read"]) or "no memory", answer["write"] or "none"
    yield from paragraph(f"Task {answer['task']} reads {read}, and contributes to {write}.", width)
    if not answer["injections"]:
        yield "It has been given no notes."
    for injection in answer["injections"]:
        yield ""
        yield from table([_considered(each) for each in injection["considered"]], width)
        if text := injection["text"]:
            doubt = "" if injection["received"] else ", with no receipt from the CLI"
            yield f"\nPasted {ago(injection['at'])}, {len(text.encode()):,} bytes{doubt}:"
            yield from paragraph(text, width, INDENT)


def rebuilding(answer: Json, width: int) -> Iterator[str]:
    left = (
        f"{count(answer['left'], 'account')} left." if answer["left"] else "No rebuild is running."
    )
    yield from paragraph(f"{left} {answer['waits_for'] or ''}".strip(), width)
    for each in answer["failed"]:
        yield from paragraph(f"Failed, {each['group']}: {each['problem']}", width)


def _considered(each: Json) -> tuple[str | Cell, ...]:
    against = each["left_out"]
    verdict = Cell("left out", "grey") if against else Cell("given", "green")
    why = f"{against}; {each['why']}" if against else each["why"]
    return verdict, each["account"], each["title"], why


def _heading(each: Json, width: int) -> str:
    facts = f"{each['audience_name']}, {ago(each['updated_at'])}"
    rest = fit(f"{each['title']} ({facts})", width - len(each["id"]) - 2)
    return f"{paint(each['id'], bold=True)}  {rest}"
