"""A home's past, as copies of the first rows that the real service has written."""

import json
import random
import sqlite3
import time
from contextlib import closing

from crewline.runner.memory import store
from crewline.runner.storage import Database
from tests.support.transcripts import answered, asked, called, said

from ..memory_corpus import Corpus

THREADS, TASKS_EACH, BUSY_TASKS, ACCOUNTS = 100, 10, 100, 200
TRANSCRIPT_BYTES, CHANGED_FILES = 500_000, 20
_FIRST_NUMBER = 10_000
_SPICE = (
    "",
    "",
    " `a_b()`",
    " 邮政编码",
    " <b>&amp;",
    " 🚀",
    "\n\n- @you\n- #12",
    "\n```\n$ x\n```",
)


class History:
    def __init__(self, home):
        self._home, self._corpus, self._random = home, Corpus(), random.Random(11)
        self._scale = self._serial = 0
        self._models = {}

    def text(self, words=None):
        words = words or self._random.choices((6, 30, 150), (5, 4, 1))[0]
        return self._corpus.text(words) + self._random.choice(_SPICE)

    async def grow(self, scale, busy_groups, audience):
        """The service must not be running."""
        before, self._scale = self._scale, scale
        with closing(sqlite3.connect(self._home.database)) as self._db, self._db:
            self._db.row_factory = sqlite3.Row
            for number in range(before * THREADS, scale * THREADS):
                self._thread(_FIRST_NUMBER + number, is_open=number % 5 == 0)
            for group in busy_groups:
                self._busy(group, scale - before)
            for reader in ("published_events SET cursor", "plugin_feeds SET position"):
                self._db.execute(f"UPDATE {reader} = (SELECT max(number) FROM events)")
            self._db.execute("UPDATE memory_overheard SET entry = (SELECT max(id) FROM inbox)")
        numbers = range(before * ACCOUNTS, scale * ACCOUNTS)
        drafts = [self._corpus.draft(audience, number) for number in numbers]
        async with Database.open(self._home.database) as db, db.write() as tx:
            await store.put_checked(tx, drafts)
            await tx.run("UPDATE memory_accounts SET summarised = fingerprint, summary = title")

    def change_files(self, folder):
        for number in range(self._scale * CHANGED_FILES):
            (file := folder / f"part{number % 7}" / f"{number}.txt").parent.mkdir(exist_ok=True)
            file.write_text("\n".join(self.text(8) for _ in range(30)))

    def _thread(self, number, *, is_open):
        group, agent = f"widgets-{number}", f"claude-code.past-{number}"
        title = f"acme/widgets#{number} {self._corpus.text(6)}"
        self._copy("threads", number=number, group_id=group, title=title, is_open=is_open)
        self._copy("groups", "checkout NOT NULL", id=group, title=title, last_number=0, folder=None)
        at_rest = {"wanted": "stopped", "activity": "stopped", "running": 0, "made_by": None}
        self._copy("agents", "session NOT NULL", id=agent, name=agent, group_id=group, **at_rest)
        self._copy("runs", id=None, agent=agent, ended_at=time.time())
        self._copy("transcripts", agent=agent)
        if not is_open:
            self._db.execute("INSERT INTO endings VALUES (?1, ?2, ?2)", (group, time.time()))
        for _ in range(TASKS_EACH):
            self._task(group, agent, number)
        if number % 4 == 0:
            shipment = self._model("shipments")
            own = json.loads(shipment["shipment"]) | {"key": group, "task": group, "group": group}
            names = dict.fromkeys(("key", "task", "group_id"), group)
            self._copy("shipments", id=None, shipment=json.dumps(own), **names)

    def _busy(self, group, more):
        [agent] = self._one("SELECT id FROM agents WHERE group_id = ? ORDER BY position", group)
        thread = self._one("SELECT number FROM threads WHERE group_id = ?", group)
        for _ in range(more * BUSY_TASKS):
            self._task(group, agent, thread[0] if thread else _FIRST_NUMBER)
        if session := self._one("SELECT file FROM transcripts WHERE agent = ?", agent):
            with (self._home.places.agents / agent / "home" / session[0]).open("a") as file:
                end = file.tell() + more * TRANSCRIPT_BYTES
                while file.tell() < end:
                    ref = f"call{file.tell()}"
                    file.write(asked(self.text()) + called(ref, command=self.text(5)))
                    file.write(answered(ref, self.text(500)) + said(self.text()))

    def _task(self, group, agent, thread):
        self._serial += 1
        key, text, result = f"comment:past:{self._serial}", self.text(), self.text()
        at = time.time() - self._random.uniform(1, 12) * 86_400
        [number] = self._one(
            "UPDATE groups SET last_number = last_number + 1, read_number = last_number + 1"
            " WHERE id = ? RETURNING last_number",
            group,
        )
        ours = {"id": None, "group_id": group}
        message = self._copy("messages", **ours, number=number, text=text, created_at=at)
        self._copy("deliveries", id=None, message=message, agent=agent)
        times = {"created_at": at, "started_at": at + 1, "ended_at": at + 60}
        texts = {"key": key, "summary": " ".join(text.split())[:80], "result": result}
        task = self._copy("tasks", **ours, **times, **texts, message=message, agent=agent)
        self._copy("task_receipts", task=task, agent=agent)
        self._copy("snapshots", **ours, at=at)
        self._copy("inbox", "outcome != 'ignored'", id=None, subject=key, number=thread, at=at)
        self._copy("calls", "is_task", key=key, subject=key, number=thread, at=at)
        for form in ("acknowledgement", "comment", "verdict"):
            sent = {"key": f"{form}:{key}", "number": thread, "created_at": at, "state": "sent"}
            self._copy("outbox", f"form = '{form}'", id=None, **sent)
        for kind in ("TaskQueued", "TaskStarted", "AgentChanged", "TaskEnded"):
            model = self._model("events", f"kind = '{kind}'")
            data = json.dumps(json.loads(model["data"]) | {"group": group}).encode()
            self._copy("events", f"kind = '{kind}'", number=None, data=data)
        if self._serial % 5 == 0:
            about = {"group_id": group, "agent": agent, "task_key": key, "key": None}
            self._copy("decisions", number=None, **about, text=self.text(8), replied=1)
            self._copy("jobs", **ours, agent=agent, task=task, command=self.text(4))

    def _model(self, table, which="1"):
        if (table, which) not in self._models:
            row = self._one(f"SELECT * FROM {table} WHERE {which} ORDER BY rowid")
            self._models[table, which] = dict(row)
        return self._models[table, which]

    def _copy(self, table, which="1", **changes):
        row = self._model(table, which) | changes
        insert = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self._db.execute(insert, list(row.values())).lastrowid

    def _one(self, sql, *values):
        return self._db.execute(sql, values).fetchone()
