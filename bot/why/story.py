"""Follows one text through the inbox, its calls, their tasks and the outbox."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from crewline.bot.commands.order import Parts
from crewline.bot.github import Repository, Thread
from crewline.bot.intake import Happening, Kind
from crewline.bot.publish import Subject
from crewline.bot.why import wording
from crewline.bot.why.commands import Step, Story, Why
from crewline.bot.why.links import Link, read_link
from crewline.bot.why.unseen import why_unseen
from crewline.runner.commands import GetGroup
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.pausing.commands import ListPauses
from crewline.runner.tasks.commands import FindTask
from crewline.runner.values import Task

_MOST_TRIGGERS = 10


async def explain(command: Why, parts: Parts, secrets: Collection[str]) -> Story:
    settings = parts.settings
    hosts = {urlsplit(url).hostname or "" for url in (settings.url, settings.rest_url)}
    link = read_link(command.url, hosts)
    if (repository := parts.repositories.named(link.repository)) is None:
        return Story(
            f"Never seen: the App is not installed on {link.repository}. If the repository has been"
            " renamed, use its new name."
        )
    subject = f"{link.kind}:{repository.id}:{link.object_id}"
    own = await _Tracker(parts, secrets).follow(subject)
    triggered = [
        await _Tracker(parts, secrets).follow(each)
        for each in await _triggers(parts, repository, link)
    ]
    verdict = own.verdict or await why_unseen(parts, repository, link)
    if link.kind is Kind.ISSUE and verdict.startswith("Ignored"):
        verdict += " To ask about a comment here, give that comment's link."
    if triggered:
        verdict += f" The last label, tick or schedule here: {triggered[-1].verdict}"
    steps = tuple(step for story in (own, *triggered) for step in story.steps)
    return Story(verdict, triggered[-1].trace if triggered and not own.steps else subject, steps)


async def _triggers(parts: Parts, repository: Repository, link: Link) -> list[str]:
    """What has no link of its own: all in a thread, or the ticks on one of our comments."""
    if link.number is None or link.kind not in (Kind.ISSUE, Kind.COMMENT):
        return []
    entries = await parts.inbox.triggers(Thread(repository.id, link.number))
    ending = "" if link.kind is Kind.ISSUE else f"#issuecomment-{link.object_id}"
    found = [each.happening.subject for each in entries if each.happening.url.endswith(ending)]
    return found[-_MOST_TRIGGERS:]


@dataclass
class _Tracker:
    parts: Parts
    secrets: Collection[str]
    steps: list[Step] = field(default_factory=list)

    async def follow(self, subject: str) -> Story:
        """The verdict is empty if the inbox has nothing of it."""
        entries = await self.parts.inbox.revisions(subject)
        if not entries:
            return Story("")
        verdict, has_run = "", False
        for entry, outcome, reason in entries:
            text, said = entry.happening, wording.outcome(entry.happening, outcome, reason)
            self.steps.append(Step(text.at, wording.arrival(text, self.secrets)))
            if text.kind is Kind.DELETED:
                verdict = f"{verdict} It has been deleted." if verdict else "It was deleted unread."
                continue
            self.steps.append(Step(None, said))
            if outcome == "ran":
                verdict, has_run = await self._calls(subject) or said, True
            elif not has_run:
                verdict = said
        first = next((each.happening for each, *_ in entries if each.happening.node_id), None)
        if first:
            verdict += await self._writes(first)
        return Story(verdict, subject, tuple(self.steps))

    async def _calls(self, subject: str) -> str:
        """Answers with how the first that has not gone well stands, or else the last."""
        db, troubles, successes = self.parts.db, list[str](), list[str]()
        for row in await db.all("SELECT * FROM calls WHERE subject = ? ORDER BY rowid", (subject,)):
            said = wording.call(json.loads(row["call"])["verb"], row["state"])
            self.steps.append(Step(None, said))
            (successes if row["state"] == "done" else troubles).append(said)
            # A call's further tasks have its key and a suffix that starts with a slash.
            more = await db.all(
                "SELECT task_key FROM expectations"
                " WHERE task_key > ?1 || '/' AND task_key < ?1 || '0'",
                (row["key"],),
            )
            for key in [row["key"], *(each for [each] in more)]:
                if task := await self.parts.runner.execute(FindTask(key)):
                    said = await self._task(task)
                    (successes if task.state == "done" else troubles).append(said)
        return troubles[0] if troubles else "".join(successes[-1:])

    async def _task(self, task: Task) -> str:
        runner = self.parts.runner
        queued = f"Task {task.id} is queued for {task.agent}, in the group {task.group}."
        self.steps.append(Step(task.created_at, queued))
        if task.started_at:
            self.steps.append(Step(task.started_at, f"{task.agent} has received it."))
        if task.ended_at:
            said = wording.ended(task)
        else:
            group = await runner.execute(GetGroup(task.group))
            task = next((each for each in group.open_tasks if each.id == task.id), task)
            asked = await runner.execute(ListDecisions(task.group))
            said = wording.unfinished(task, group, asked, await runner.execute(ListPauses()))
        self.steps.append(Step(task.ended_at, said))
        return said

    async def _writes(self, text: Happening) -> str:
        """Answers with a sentence on an answer that GitHub does not have."""
        subject = Subject.of(text)
        rows = await self.parts.db.all(
            "SELECT id, key, form, state, error, created_at, json_extract(landed, '$.url') AS url,"
            " iif(form = 'comment', '', body) AS reaction FROM outbox"
            " WHERE subject = ? ORDER BY id",
            (subject.dump(),),
        )
        missing = ""
        for row in rows:
            said = wording.write(
                row["id"], wording.name_of(row["key"], row["reaction"]), row["state"], row["error"]
            )
            self.steps.append(Step(row["created_at"], said, row["url"]))
            if row["form"] == "comment" and row["state"] != "sent":
                missing = f" {said}"
        self._put_in_order()
        return missing

    def _put_in_order(self) -> None:
        """A step with no time of its own stays behind the one before it."""
        moment, timed = 0.0, []
        for step in self.steps:
            moment = step.at or moment
            timed.append((moment, step))
        self.steps = [step for _, step in sorted(timed, key=lambda each: each[0])]
