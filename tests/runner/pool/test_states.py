"""Deliveries and tasks under any order of requests, hooks, deaths and restarts.

The commands, the recorder and the database are real. The test takes the driver's part.
"""

import asyncio
import time
from collections import Counter
from dataclasses import replace
from itertools import count
from unittest.mock import Mock

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from crewline.runner.commands import CancelTask, SubmitTask
from crewline.runner.events import TaskEnded, TaskQueued
from crewline.runner.integrations.signals import Answered, Failed, Prompted
from crewline.runner.messages.commands import SendMessage
from crewline.runner.pool import backlog, roster
from crewline.runner.pool.drivers import Drivers
from crewline.runner.pool.recorder import Ending, Recorder
from crewline.runner.pool.records import Paste, Run, Session
from crewline.runner.values import Cause
from tests.support.pool import Pool

ENDED = ("done", "dead", "cancelled")
DELIVERY_OF_TASK = {
    "queued": {"queued", "pasted"},
    "running": {"queued", "pasted", "received"},
    "done": {"done"},
    "failed": {"dead"},
    "cancelled": {"cancelled"},
}
MOST_PASTES = 6
"""The first, two that were missed, two to carry on and one to report back."""
BAD_ENDS = [Answered(""), Failed(Cause.MODEL), Failed(Cause.INTERRUPTED)]
ROWS = """
    SELECT d.id, d.state, t.id AS task, t.state AS task_state, t.result, m.text
    FROM deliveries d JOIN messages m ON m.id = d.message LEFT JOIN tasks t ON t.message = m.id
    WHERE d.agent = ? ORDER BY d.id
"""


class OneAgent(RuleBasedStateMachine):
    def __init__(self, pool, wait, name):
        super().__init__()
        self.pool, self.wait, self.group = pool, wait, name
        self.first_event = wait(pool.runner.last_event())
        self.keys = {0: wait(pool.submit("request 0", name, key=f"{name}/0")).id}
        self.agent = wait(pool.lead(name)).id
        self.record = Recorder(pool.runner._parts, self.agent)
        self.run = self.in_hand = None
        self.sent, self.old_tags, self.pastes, self.outcomes = 1, [], Counter(), {}

    def rows(self):
        return self.wait(self.pool.db.all(ROWS, (self.agent,)))

    def head(self):
        return self.wait(backlog.next_work(self.pool.db, self.agent))

    def hear(self, signal, **how):
        self.run = self.wait(self.record.heard(self.run, [signal], **how))

    def is_in_a_turn(self):
        return self.run and self.run.paste and self.run.paste.received

    @rule(key=st.none() | st.integers(0, 5))
    def ask(self, key):
        if key is None:
            self.wait(self.pool.do(SendMessage(self.group, f"message {self.sent}")))
        else:
            request = SubmitTask(self.group, f"request {key}", "ada", key=f"{self.group}/{key}")
            task = self.wait(self.pool.do(request))
            self.sent -= key in self.keys
            assert self.keys.setdefault(key, task.id) == task.id
        self.sent += 1

    @rule(data=st.data())
    def cancel(self, data):
        task = data.draw(st.sampled_from(sorted(self.keys.values())))
        self.wait(self.pool.do(CancelTask(self.group, task)))

    @rule(steps=st.integers(1, 3))
    def go_well(self, steps):
        for _ in range(steps):
            self.take_next_step()

    def take_next_step(self):
        if self.run is None:
            member, now = self.wait(roster.member(self.pool.db, self.agent)), time.time()
            session = Session("session", "claude-code")
            draft = Run(0, member.generation + 1, now, now, session, resumed=True, ready=True)
            self.run = self.wait(self.record.began(member, draft))
        if self.is_in_a_turn():
            self.hear(Answered(f"answer to {self.in_hand.text}"))
        elif self.run.paste:
            self.hear(Prompted(f"[crewline {self.run.paste.tag}]"))
        elif work := self.head():
            assert work.delivery == next(r["id"] for r in self.rows() if r["state"] not in ENDED)
            self.old_tags += [self.in_hand.tag] if self.in_hand else []
            self.in_hand = work
            self.pastes[work.delivery] += 1
            self.run = replace(self.run, paste=Paste(work.delivery, work.tag, time.time()))
            self.wait(self.record.pasted(self.run))
            if self.pastes[work.delivery] > 1:
                self.hear_of_an_earlier_paste()

    @precondition(lambda self: self.run and self.old_tags and not self.is_in_a_turn())
    @rule()
    def hear_of_an_earlier_paste(self):
        before = list(map(tuple, self.rows()))
        self.hear(Prompted(f"[crewline {self.old_tags[-1]}]"))
        self.hear(Answered("a stale answer"))
        assert list(map(tuple, self.rows())) == before

    @precondition(is_in_a_turn)
    @rule(end=st.sampled_from(BAD_ENDS), unheard=st.booleans())
    def end_the_turn_badly(self, end, unheard):
        self.hear(end, service_was_down=unheard)

    @precondition(lambda self: self.run)
    @rule(crash=st.sampled_from([None, "It crashed."]), in_transcript=st.booleans())
    def die(self, crash, in_transcript):
        ending = Ending(crash=crash, seen=bool(self.is_in_a_turn()) or in_transcript)
        self.wait(self.record.ended(self.run, ending))
        self.run = None

    @invariant()
    def a_restart_would_find_the_same_run(self):
        assert self.wait(roster.live_runs(self.pool.db, self.agent)).get(self.agent) == self.run

    @invariant()
    def states_agree_and_outcomes_are_final(self):
        rows = self.rows()
        assert len(rows) == self.sent
        in_flight = [row["id"] for row in rows if row["state"] in ("pasted", "received")]
        assert in_flight in ([], [self.run and self.run.paste and self.run.paste.delivery])
        for row in rows:
            assert self.pastes[row["id"]] <= MOST_PASTES
            assert self.pastes[row["id"]] or row["state"] != "done"
            if row["state"] in ENDED or row["id"] in self.outcomes:
                assert self.outcomes.setdefault(row["id"], tuple(row)) == tuple(row)
            if row["task"]:
                assert row["state"] in DELIVERY_OF_TASK[row["task_state"]]
            if row["task_state"] == "done":
                assert row["result"] == f"answer to {row['text']}"

    def teardown(self):
        """Once nothing goes wrong any more, all ends, and each task's end is told once."""
        for _ in range(3 * self.sent + 3):
            if self.head():
                self.take_next_step()
        self.states_agree_and_outcomes_are_final()
        assert len(self.outcomes) == self.sent
        for kind in (TaskQueued, TaskEnded):
            told = self.wait(
                self.pool.db.all(
                    "SELECT CAST(data AS TEXT) ->> '$.task.id' FROM events"
                    " WHERE number > ? AND kind = ?",
                    (self.first_event, kind.__name__),
                )
            )
            assert sorted(task for [task] in told) == sorted(self.keys.values())


def test_nothing_is_lost_repeated_or_answered_for_another(short_path, monkeypatch):
    monkeypatch.setattr(Drivers, "wake", Mock())
    names = (f"g{number}" for number in count())
    with asyncio.Runner() as loop:
        pool = loop.run(Pool(short_path, {}).open())
        try:
            run_state_machine_as_test(
                lambda: OneAgent(pool, loop.run, next(names)),
                settings=settings(max_examples=20, stateful_step_count=25),
            )
        finally:
            loop.run(pool.discard())
