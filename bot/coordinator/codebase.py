"""Which repository an issue of the control repository works on. Its first task settles that."""

import re

from crewline.bot.briefing.revisions import Revision, fetch_revisions
from crewline.bot.commands.layout import lay_out
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Repository, Thread, User
from crewline.bot.intake import Happening, Kind, payloads
from crewline.bot.triggers.forms import read_form
from crewline.runner.errors import UserError
from crewline.runner.storage import Reader, Schema, Transaction

SCHEMA = Schema(
    "codebases",
    [
        """
        CREATE TABLE codebases (
            repository INTEGER NOT NULL,
            number INTEGER NOT NULL,
            code INTEGER NOT NULL,
            PRIMARY KEY (repository, number)
        )
        """
    ],
)

_LINE = re.compile(r"[-*_\s]*repository[*_]*\s?:[*_\s]*(\S+/\S+)", re.IGNORECASE)
_NAME = re.compile(r"(?:https?://[^/\s]+/)?([\w-]+/[\w.-]+?)(?:\.git)?/?")
_LONGEST_LINE = 400
_LAST_EDIT = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { lastEditedAt } } }"


def named_in(body: str) -> str | None:
    """From a form's field, or else the first `Repository:` line outside code and quotes."""
    if (form := read_form(body)) and form.repository:
        return _bare(form.repository)
    lines = re.split(r"\r\n?|\n", body)
    found = {
        number: match[1]
        for number, line in enumerate(lines)
        if len(line) <= _LONGEST_LINE and (match := _LINE.fullmatch(line.rstrip()))
    }
    own = found.keys() & lay_out(lines).prose if found else ()
    return _bare(found[min(own)]) if own else None


async def settled(db: Reader, thread: Thread) -> int | None:
    """The id of the repository that a control issue works on, once it has had a task."""
    row = await db.one(
        "SELECT code FROM codebases WHERE repository = ? AND number = ?",
        (thread.repository, thread.number),
    )
    return row["code"] if row else None


async def settle(tx: Transaction, thread: Thread, code: int) -> None:
    await tx.run(
        "INSERT OR IGNORE INTO codebases VALUES (?, ?, ?)", (thread.repository, thread.number, code)
    )


async def codebase(order: Order) -> Repository:
    """What to check out for a task in an issue."""
    parts, home, text = order.parts, order.repository, order.entry.happening
    if home.full_name.lower() != (parts.settings.control_repository or "").lower():
        form = read_form(text.body) if text.kind is Kind.ISSUE else None
        if form and form.repository and _bare(form.repository) != home.full_name.lower():
            raise UserError(
                "Only an issue in the control repository can name another repository."
                " File it there, or in the repository that it is about."
            )
        return home
    asked = None if text.kind is Kind.DELEGATION else named_in(order.text)
    if (id := await settled(parts.db, text.thread)) is None:
        name = asked or await _named_by_issue(parts, home, text)
        code = await open_to(parts, home, name, order.operator) if name else home
        async with parts.db.write() as tx:
            await settle(tx, text.thread, code.id)
        return code
    if (found := parts.repositories.get(id)) is None:
        raise UserError("The App is no longer installed on the repository that this works on.")
    if asked and asked != found.full_name.lower():
        raise UserError(f"This issue works on {found.full_name}. Open a new one for another.")
    return await open_to(parts, home, found.full_name, order.operator)


async def open_to(parts: Parts, control: Repository, name: str, operator: User) -> Repository:
    """The named repository, if this operator may have it worked on from the control repository."""
    if parts.repositories.named(name := _bare(name)) is None:
        await patiently(parts.repositories.refresh)
    code = parts.repositories.named(name)
    if code is None or not await parts.operators.include(code, operator):
        raise UserError(
            f"The App is not installed on `{name[:140]}`, or you are no operator there."
            " Name a repository as `owner/name`."
        )
    if code.private and not control.private:
        raise UserError("The control repository is public, so it cannot work on a private one.")
    return code


async def _named_by_issue(parts: Parts, control: Repository, text: Happening) -> str | None:
    if text.kind is Kind.ISSUE and not text.edited:
        return named_in(text.body)
    path = f"{control.path}/issues/{text.thread.number}"
    response = await patiently(
        lambda: parts.github.request("GET", path, installation=control.installation)
    )
    issue = payloads.issue_body(control.id, response.json())
    if (name := named_in(issue.body)) is None:
        return None
    # An operator who mends a word does not thereby adopt a name that someone else put in.
    history = await _history(parts, control, issue)
    first = next((r for r in history if r.body is None or named_in(r.body) == name), None)
    if not (first and first.body and await parts.operators.include(control, first.editor)):
        raise UserError(
            "This issue names a repository, but no operator is known to have written that."
            " To choose one, ask again with a line `Repository: owner/name` in your request."
        )
    return name


async def _history(parts: Parts, control: Repository, issue: Happening) -> list[Revision]:
    """Empty if GitHub does not have all of it."""
    github, ids, installation = parts.github, [issue.node_id], control.installation
    data = await patiently(
        lambda: github.graphql(_LAST_EDIT, {"ids": ids}, installation=installation)
    )
    if (node := data["nodes"][0]) and not node["lastEditedAt"]:
        return [Revision(issue.author, issue.created_at, issue.body)]
    histories = await patiently(lambda: fetch_revisions(github, installation, ids))
    return histories.get(issue.node_id, [])


def _bare(typed: str) -> str:
    """People paste addresses, and phones add a full stop."""
    name = typed.strip().strip("`*<>\"'.,").lower()
    return match[1] if (match := _NAME.fullmatch(name)) else name
