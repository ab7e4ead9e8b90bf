"""Runs a reviewer's scripts for it. In its own shell, the change's code could read its login."""

import asyncio

from crewline.bot.review.calls import RunScript
from crewline.bot.review.proofs import run_script, shows_fault, tail_of
from crewline.bot.review.values import Review
from crewline.runner.errors import UserError
from crewline.runner.offers import Answer
from crewline.runner.ports import Runner

# A CLI may give up on a tool after a minute, and set-up alone can take longer.
WAIT_SECONDS = 40
AT_ONCE = 4


class Trials:
    def __init__(self, runner: Runner, minutes: float) -> None:
        self._runner = runner
        self._minutes = minutes
        self._uncollected: dict[int, dict[RunScript, asyncio.Task[Answer]]] = {}

    async def run(self, review: Review, call: RunScript) -> Answer:
        commit = review.merge_base if call.on_base else review.head
        if not commit:
            raise UserError("This change has no base.")
        trials = self._uncollected.setdefault(review.id, {})
        if call not in trials:
            if sum(not each.done() for each in trials.values()) >= AT_ONCE:
                raise UserError(f"This review has {AT_ONCE} scripts running. Try again later.")
            trials[call] = asyncio.create_task(self._run(review, commit, call.script))
        await asyncio.wait([trial := trials[call]], timeout=WAIT_SECONDS)
        if not trial.done():
            return {"next": "It is still running. Call again with the same arguments to wait."}
        if trial.cancelled():
            raise UserError("It was stopped, as the review has ended.")
        trials.pop(call, None)
        return trial.result()

    def forget(self, review: int) -> None:
        for trial in self._uncollected.pop(review, {}).values():
            trial.cancel()

    async def _run(self, review: Review, commit: str, script: str) -> Answer:
        try:
            ran = await run_script(self._runner, review, commit, script, self._minutes)
        except UserError as error:
            return {"not_run": str(error), "next": "Go by what you can read."}
        return {
            "exit_status": ran.exit_status,
            "set_up_failed": ran.set_up_failed,
            "shows_fault": shows_fault(ran),
            "output": tail_of(ran),
        }
