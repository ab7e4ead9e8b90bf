"""Gets a message into an agent: by a paste when it is idle, or through its hook when it is busy."""

import time
from pathlib import Path

from crewline.runner.files import replace_file
from crewline.runner.integrations import hook
from crewline.runner.integrations.base import Integration
from crewline.runner.memory.injection import notes_for
from crewline.runner.messages.envelope import seal
from crewline.runner.pool import backlog
from crewline.runner.pool.brief import brief_for
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Run, Work
from crewline.runner.skills import skill_text
from crewline.runner.tasks import inputs

MID_TURN_CHARACTERS = 8000
"""CLIs cut what a hook hands over at about 10,000."""
KEPT_FILES = 50


class Courier:
    def __init__(self, parts: Parts, agent: str) -> None:
        self._parts = parts
        self._agent = agent
        self._folders = parts.launcher.folders(agent)
        self._offered: str | None = "unknown"

    async def typing_until(self) -> float | None:
        """When a person who is typing in the pane can be taken to have left off."""
        last_key = await self._parts.panes.last_key(self._agent)
        if last_key and (until := last_key + self._parts.patience.typing) > time.time():
            return until
        return None

    async def paste(self, kind: Integration, run: Run, work: Work, context: str) -> bool:
        """False if the pane is dead."""
        home = self._parts.launcher.places.texts
        reminder = work.reminder and skill_text(work.reminder, home)
        planning = skill_text("plan", home) if work.is_plan and work.task else None
        documents = None
        if work.task and work.documented:
            given = await inputs.documents_of(self._parts.db, work.task)
            documents = inputs.as_instructions(given, work.tag, home)
        past = None
        if run.unbriefed:
            workspaces = self._parts.launcher.worksites.workspaces
            is_outsiders = workspaces.record(work.group).untrusted
            secrets = workspaces.repositories.secrets() if is_outsiders else ()
            past = await brief_for(self._parts.db, work.group, self._agent, home, secrets)
        notes = await notes_for(self._parts, self._agent, run.session.id, work, context)
        sections = (past, reminder, notes, documents, work.workspace_note, context, planning)
        context = "\n\n".join(filter(None, sections))
        text = seal(work.tag, work.heading, context, work.text)
        if not await self._fits(kind, kind.for_paste(text)):
            pointer = skill_text("long-message", home).replace(
                "{file}", str(self._file(work, text))
            )
            text = seal(work.tag, work.heading, "", pointer)
        return await self._parts.panes.paste(self._agent, kind.for_paste(text), work.tag)

    async def offer(self, kind: Integration, run: Run) -> None:
        """Leave the next message where a busy agent's hook finds it, or take it back."""
        work = None
        in_a_turn = run.busy and run.interrupted_at is None
        if kind.mid_turn_event and in_a_turn and (run.paste is None or run.paste.received):
            besides = run.paste.delivery if run.paste else 0
            work = await backlog.next_work(self._parts.db, self._agent, besides)
        if work and (work.task or work.reminder or len(work.text) > MID_TURN_CHARACTERS):
            work = None  # It needs a turn of its own, and those behind it keep their order.
        if (tag := work.tag if work else None) == self._offered:
            return
        file = self._parts.launcher.channels(run) / hook.OFFER
        if work:
            reply = kind.mid_turn_reply(seal(work.tag, work.heading, "", work.text))
            replace_file(file, f"{kind.mid_turn_event}\n{work.tag}\n{reply}")
        else:
            file.unlink(missing_ok=True)
        self._offered = tag

    async def _fits(self, kind: Integration, text: str) -> bool:
        data = text.encode()
        if kind.paste_limit and len(data) > kind.paste_limit:
            return False
        return kind.has_hooks or await self._parts.panes.takes_whole(self._agent, data)

    def _file(self, work: Work, text: str) -> Path:
        inbox = self._folders.inbox
        # What a subtask has left may be named in this very message.
        files = (file for file in inbox.iterdir() if not file.name.startswith("subtask-"))
        for old in sorted(files, key=lambda file: file.stat().st_mtime)[:-KEPT_FILES]:
            old.unlink()
        file = inbox / f"message-{work.number}.md"
        replace_file(file, text)
        return file
