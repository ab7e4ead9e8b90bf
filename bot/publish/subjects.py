"""What the bot reacts to and answers."""

import json
from dataclasses import dataclass
from typing import Self

from crewline.bot.github.values import Thread
from crewline.bot.intake.happenings import Happening, Kind


@dataclass(frozen=True)
class Subject:
    """The issue, comment, review or review comment that held a command."""

    thread: Thread
    kind: Kind
    object_id: int
    node_id: str

    @classmethod
    def of(cls, text: Happening) -> Self:
        return cls(text.thread, text.kind, text.object_id, text.node_id)

    @property
    def name(self) -> str:
        """As `Happening.subject` has it."""
        return f"{self.kind}:{self.thread.repository}:{self.object_id}"

    def dump(self) -> str:
        thread = self.thread
        return json.dumps(
            [thread.repository, thread.number, self.kind, self.object_id, self.node_id]
        )

    @classmethod
    def load(cls, stored: str) -> Self:
        repository, number, kind, object_id, node_id = json.loads(stored)
        return cls(Thread(repository, number), Kind(kind), object_id, node_id)
