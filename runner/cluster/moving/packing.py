"""Reads a group's luggage from the machine that it is on."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, fields, replace

from crewline.runner.cluster.moving.luggage import (
    Head,
    Letter,
    Luggage,
    Merge,
    OpenTask,
    Past,
    Repacking,
    Seat,
)
from crewline.runner.commands import SubmitTask
from crewline.runner.events import DeliveryEnded, Event, TaskEnded
from crewline.runner.messages.timeline import Draft
from crewline.runner.pool import brief, roster, views
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Wanted
from crewline.runner.storage import Reader, Row
from crewline.runner.tasks import inputs, ledger

_BATCH_CHARACTERS = 4 << 20
_DRAFT = [each.name for each in fields(Draft)]

# A subtask's group is not moved: the task above it starts again, and asks anew.
_MOVABLE = """
    SELECT g.*, ended_at FROM groups g LEFT JOIN endings ON group_id = g.id
    WHERE g.id = ? AND NOT removed
    AND NOT EXISTS (SELECT 1 FROM tasks WHERE group_id = g.id AND parent NOT NULL)
"""
_OPEN_TASKS = """
    SELECT id, agent, merged, provisional, started_at FROM tasks
    WHERE group_id = ? AND ended_at IS NULL AND message NOT NULL ORDER BY id
"""
_OPEN_DELIVERIES = """
    SELECT number, d.agent FROM agents a CROSS JOIN deliveries d ON d.agent = a.id
    CROSS JOIN messages m ON m.id = d.message
    WHERE a.group_id = ?1 AND NOT a.removed AND d.state IN ('queued', 'pasted', 'received')
    AND NOT EXISTS (SELECT 1 FROM tasks WHERE message = m.id)
    UNION ALL SELECT number, d.agent FROM groups g CROSS JOIN messages m ON m.group_id = g.id
    CROSS JOIN deliveries d ON d.message = m.id WHERE g.id = ?1 AND paused AND d.state = 'held'
"""


async def pack(db: Reader, parts: Parts, group: str, *, whole: bool) -> Luggage | None:
    """None for a group that does not move."""
    if (row := await db.one(_MOVABLE, (group,))) is None:
        return None
    head = await _head(db, row)
    if not whole:
        return Luggage(group, head, parent=row["parent"])
    tasks = [await _task(db, each["id"]) for each in await db.all(_OPEN_TASKS, (group,))]
    waiting = await _waiting(db, group)
    letters = [await _letter(db, group, number, to) for number, to in waiting.items()]
    return Luggage(
        *(group, head, await _past(db, parts, group, head)),
        *(tuple(filter(None, tasks)), tuple(filter(None, letters))),
        parent=row["parent"],
        agents=(await views.group(db, group)).agents,
    )


@dataclass
class _Known:
    head: Head | None = None
    tasks: dict[int, tuple[object, ...]] = field(default_factory=dict)
    letters: dict[int, tuple[str, ...]] = field(default_factory=dict)


class Packer:
    """Keeps a joined machine's hub supplied, and sends no long text twice."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._known: dict[str, _Known] = {}

    def forget(self, groups: Collection[str] | None = None) -> None:
        """The hub may lack what it was sent of these, or of any."""
        for group in list(self._known) if groups is None else groups:
            self._known.pop(group, None)

    async def changes(
        self, groups: Iterable[str], events: Iterable[Event]
    ) -> tuple[list[Repacking], list[str]]:
        """And the groups that had more than fits in one report."""
        spoke = {each.group for each in events if isinstance(each, TaskEnded | DeliveryEnded)}
        found, unfinished, room = [], [], _BATCH_CHARACTERS
        for group in groups:
            change, room = await self._change(group, group in spoke, room)
            found += [change] if change else []
            unfinished += [group] if room <= 0 else []
        return found, unfinished

    async def _change(self, group: str, spoke: bool, room: int) -> tuple[Repacking | None, int]:
        db = self._parts.db
        if (row := await db.one(_MOVABLE, (group,))) is None:
            self._known.pop(group, None)
            return None, room
        before, now = self._known.get(group, _Known()), _Known(await _head(db, row))
        assert now.head
        tasks, letters, waiting = [], [], await _waiting(db, group)
        for id, *version in await db.all(_OPEN_TASKS, (group,)):
            if before.tasks.get(id) != tuple(version):
                if room <= 0 or not (task := await _task(db, id)):
                    continue
                tasks.append(task)
                room -= len(task.request.text) + sum(len(each.text) for each in task.merges)
            now.tasks[id] = tuple(version)
        for number, to in waiting.items():
            if before.letters.get(number) != to:
                if room <= 0 or not (letter := await _letter(db, group, number, to)):
                    continue
                letters.append(letter)
                room -= len(letter.draft.text)
            now.letters[number] = to
        self._known[group] = now
        if now.head.ended_at and not (now.tasks or now.letters):
            del self._known[group]
        has_news = spoke or before.head is None or before.head.seats != now.head.seats
        if now == before and not has_news:
            return None, room
        past = await _past(db, self._parts, group, now.head) if has_news else None
        head = now.head if now.head != before.head else None
        return Repacking(group, head, past, tuple(tasks), tuple(letters), tuple(waiting)), room


async def _head(db: Reader, group: Row) -> Head:
    rows = await db.all(
        "SELECT * FROM agents WHERE group_id = ? AND NOT removed ORDER BY position", (group["id"],)
    )
    seats = (
        Seat(
            *(row["id"], row["name"], row["integration"], roster.member_from(row).choice),
            *(row["made_by"], row["wanted"] == Wanted.RUNNING, row["wanted"] == Wanted.STOPPED),
        )
        for row in rows
    )
    checkout = roster.CHECKOUT.validate_json(group["checkout"]) if group["checkout"] else None
    return Head(
        *(group["title"], bool(group["disposable"]), bool(group["paused"]), group["ended_at"]),
        *(group["last_number"], checkout, tuple(seats)),
    )


async def _past(db: Reader, parts: Parts, group: str, head: Head) -> Past:
    workspaces = parts.launcher.worksites.workspaces
    is_outsiders = head.checkout is not None and workspaces.record(group).untrusted
    secrets = workspaces.repositories.secrets() if is_outsiders else ()
    said = {seat.id: await brief.entries_of(db, group, seat.id, secrets) for seat in head.seats}
    return Past({agent: brief.fitted(entries) for agent, entries in said.items() if entries})


async def _task(db: Reader, id: int) -> OpenTask | None:
    row = await db.one(
        "SELECT t.*, text FROM tasks t JOIN messages m ON m.id = message WHERE t.id = ?", (id,)
    )
    if row is None:
        return None
    request = SubmitTask(
        *(row["group_id"], row["text"], row["requester"], row["summary"], row["key"]),
        checkout=roster.CHECKOUT.validate_json(row["checkout"]) if row["checkout"] else None,
        agent=row["agent"],
        briefed=bool(row["briefed"]),
        plan=bool(row["is_plan"]),
        timeout_minutes=row["time_limit"] / 60,
        background=bool(row["background"]),
        coalesce=row["coalesce_key"],
        documents=await inputs.documents_of(db, id),
        owner=row["owner"],
        data=row["data"],
        memory=ledger.memory_of(row),
    )
    merges = await db.all(
        "SELECT key, text, data FROM task_merges WHERE task = ? ORDER BY rowid", (id,)
    )
    task = replace(ledger.task_from(row), data="")
    return OpenTask(task, request, tuple(Merge(*each) for each in merges), bool(row["provisional"]))


async def _waiting(db: Reader, group: str) -> dict[int, tuple[str, ...]]:
    waiting = defaultdict[int, tuple[str, ...]](tuple)
    for number, agent in sorted(map(tuple, await db.all(_OPEN_DELIVERIES, (group,)))):
        waiting[number] += (agent,)
    return waiting


async def _letter(db: Reader, group: str, number: int, to: tuple[str, ...]) -> Letter | None:
    row = await db.one(
        'SELECT group_id AS "group", * FROM messages WHERE group_id = ? AND number = ?',
        (group, number),
    )
    return Letter(number, Draft(**{name: row[name] for name in _DRAFT}), to) if row else None
