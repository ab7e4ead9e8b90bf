"""Turns Re-run on one of the App's check runs into the command that the run names, as a tick is.

GitHub tells of it only by webhook.
"""

import json

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread, User
from crewline.bot.intake import Happening, Kind, signatures
from crewline.bot.intake.events import MALFORMED
from crewline.bot.intake.ids import id_for

EVENTS = ("check_run", "check_suite")

_PRESSES = ("rerequested", "requested_action")
_RUNS = """
    SELECT number, comment_id, node_id, json_extract(body, '$.rerun') AS command,
        json_extract(landed, '$.url') AS url
    FROM outbox WHERE key GLOB 'pull:*' AND form = 'check_run' AND repository = ?
    AND json_extract(body, '$.commit') = ? AND comment_id = coalesce(?, comment_id)
    AND command IS NOT NULL
"""


async def overhear(parts: Parts, event: str, content_type: str, body: bytes) -> None:
    """A verified webhook of one of `EVENTS`."""
    try:
        payload = signatures.unwrap(content_type, body)
        about = payload[event]
        if payload["action"] not in _PRESSES or about["app"]["id"] != parts.settings.app_id:
            return
        repository, by = int(payload["repository"]["id"]), User.parse(payload["sender"])
        wanted = str(about["head_sha"]), int(about["id"]) if event == "check_run" else None
    except MALFORMED:
        return
    if by is None or by.is_bot:
        return
    rows = await parts.db.all(_RUNS, (repository, *wanted))
    now = int(parts.github.clock.now())
    # A commit can have several runs with one command.
    commands = {(row["number"], row["command"]): row for row in rows}
    presses = [
        Happening(
            kind=Kind.TICK,
            thread=Thread(repository, number),
            object_id=_id(body, number, command),
            node_id=row["node_id"],
            author=by,
            actor=by,
            body=command,
            created_at=now,
            at=now,
            url=row["url"],
        )
        for (number, command), row in commands.items()
    ]
    async with parts.db.write() as tx:
        await parts.inbox.add(tx, presses)


def _id(body: bytes, number: int, command: str) -> int:
    """A redelivery has the same body, and so counts once."""
    return id_for(body + json.dumps([number, command]).encode())
