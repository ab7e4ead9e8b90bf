"""A tmux window in place of the dialog, for a CLI that draws none while its hook waits."""

import sys

from crewline.runner.decisions import inbox, window_prompt
from crewline.runner.decisions.values import TERMINAL, State
from crewline.runner.files import replace_file
from crewline.runner.pool.channels import BELL
from crewline.runner.pool.parts import Parts
from crewline.runner.pool.records import Run

_STATES: dict[str, State] = {"allow": "allowed", "always": "allowed", "deny": "denied"}
_TYPED = "typed-"


class DecisionWindow:
    """Its files lie in the run's own folder, which the agent cannot write."""

    def __init__(self, parts: Parts, agent: str) -> None:
        self._parts = parts
        self._agent = agent
        self._shown: str | None = "unknown"

    async def take_answers(self, run: Run) -> None:
        folder = self._parts.launcher.channels(run)
        for ticket, _ in run.requests:
            if not (typed := folder / f"{_TYPED}{ticket}").exists():
                continue
            word, _, why = typed.read_text(encoding="utf-8", errors="replace").partition(" ")
            async with self._parts.db.write() as tx:
                if word in _STATES and (asked := await inbox.waiting(tx, self._agent, ticket)):
                    await inbox.Inbox(self._parts.journal).settle(
                        *(tx, asked.number, _STATES[word], TERMINAL, why.strip()),
                        always=word == "always",
                    )

    async def show(self, run: Run) -> None:
        """The oldest open request, or else the agent again."""
        parts, ticket = self._parts, run.requests[0][0] if run.requests else None
        if ticket == self._shown:
            return
        if asked := ticket and await inbox.waiting(parts.db, self._agent, ticket):
            folder = parts.launcher.channels(run)
            heading = f"Decision {asked.number}: {asked.agent} wants to use {asked.tool}:"
            replace_file(shown := folder / f"shown-{ticket}", f"{heading}\n\n{asked.text}")
            program = (sys.executable, "-I", "-S", "-X", "utf8", window_prompt.__file__)
            files = (shown, folder / f"{_TYPED}{ticket}", folder / BELL)
            await parts.panes.open_dialog(self._agent, [*program, *map(str, files)])
        else:
            await parts.panes.close_dialog(self._agent)
        self._shown = ticket
