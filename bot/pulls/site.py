"""A proposal's two repositories: its issue's, and the one that gets the pull request."""

import re
from dataclasses import dataclass
from pathlib import Path

from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import Repository, Thread
from crewline.bot.github.pulls import Pull
from crewline.bot.pulls.values import Proposal
from crewline.runner.errors import UserError
from crewline.runner.skills import skill_text
from crewline.runner.values import Document


@dataclass(frozen=True)
class Site:
    parts: Parts
    proposal: Proposal
    home: Repository
    code: Repository

    @classmethod
    def of(cls, parts: Parts, proposal: Proposal) -> "Site":
        home, code = map(parts.repositories.get, (proposal.home.repository, proposal.repository))
        if home is None or code is None:
            raise UserError("The App is no longer installed on the repository. Install it again.")
        return cls(parts, proposal, home, code)

    @property
    def is_exposed(self) -> bool:
        """The pull request is public, and its issue is not."""
        return self.home.private and not self.code.private

    @property
    def issue(self) -> tuple[str, ...]:
        """The ways in which the pull request may name its issue, shortest first."""
        number = self.proposal.home.number
        if self.is_exposed or self.proposal.is_theirs:
            return ()
        in_full = f"{self.home.full_name}#{number}"
        return (f"#{number}", in_full) if self.home.id == self.code.id else (in_full,)

    def cautions(self, home: Path) -> tuple[Document, ...]:
        """For each task whose commits go to the pull request."""
        name = "public-pull-request"
        return (Document(name, skill_text(name, home)),) if self.is_exposed else ()

    def private_name_in(self, text: str) -> str | None:
        names = (self.home.full_name, self.proposal.group) if self.is_exposed else ()
        whole = (n for n in names if re.search(rf"(?<![\w-]){re.escape(n)}(?![\w-])", text, re.I))
        return next(whole, None)

    async def read_pull(self, number: int) -> Pull:
        """As it is now. The news that it was closed may still be on its way."""
        pull = await patiently(lambda: self.parts.pulls.get(Thread(self.code.id, number)))
        if not pull.is_open:
            await self.parts.threads.set_open(pull.thread, is_open=False)
        return pull
