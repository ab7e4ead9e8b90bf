"""Runs a finding's reproducer on the head and on the base, and says what that proves.

A script can fail for any reason, such as a missing module. So it shows the fault only by saying so.
"""

import re
from dataclasses import replace

from crewline.bot.review.values import Outcome, Proof, Reported
from crewline.runner.checks.commands import CheckResult, RunCheck
from crewline.runner.errors import UserError
from crewline.runner.ports import Runner
from crewline.runner.shipping.values import FileDiff
from crewline.runner.values import Checkout

_SCRIPT = ".crewline-reproducer.sh"
_FAULT = re.compile(r"^FAULT:", re.MULTILINE)
# Out of time, not executable, not found, and killed.
_NEVER_FINISHED = (None, 124, 126, 127, 137)
_OUTPUT_LINES = 40
_OUTPUT_CHARACTERS = 3000


async def prove(
    runner: Runner, checkout: Checkout, reported: Reported, file: FileDiff | None, minutes: float
) -> Proof:
    async def run_at(commit: str) -> CheckResult:
        # A model wrote it and its output is published, so it gets no copied secrets.
        where = replace(checkout, commit=commit, trusted=False)
        line = f"timeout -k 5 {minutes * 60:f} bash {_SCRIPT} </dev/null"
        files = {_SCRIPT: reported.finding.reproducer or ""}
        result = await runner.execute(RunCheck(where, line, files))
        assert result is not None
        return result

    try:
        head = await run_at(reported.head)
        base = None
        if shows_fault(head) and reported.merge_base:
            base = await run_at(reported.merge_base)
    except UserError:  # As with `sandbox: none`.
        return Proof(Outcome.NOT_RUN)
    tail = "\n".join(head.output.strip().splitlines()[-_OUTPUT_LINES:])[-_OUTPUT_CHARACTERS:]
    return Proof(judge(head, base, file, reported.finding.lines), tail)


def judge(
    head: CheckResult, base: CheckResult | None, file: FileDiff | None, lines: range
) -> Outcome:
    if head.passed:
        return Outcome.NOT_RUN if _FAULT.search(head.output) else Outcome.NOT_REPRODUCED
    if not shows_fault(head):
        return Outcome.NOT_RUN
    if base and (shows_fault(base) or _FAULT.search(base.output)):
        return Outcome.ON_BASE_TOO
    if file and file.status == "added":
        return Outcome.NEW_CODE
    if base and base.passed:
        return Outcome.REGRESSION
    # It cannot run on the base, which is to be expected only of code that the base lacks.
    return Outcome.NEW_CODE if file and _are_new(lines, file) else Outcome.NOT_RUN


def shows_fault(result: CheckResult) -> bool:
    has_finished = not result.set_up_failed and result.exit_status not in _NEVER_FINISHED
    return has_finished and not result.passed and bool(_FAULT.search(result.output))


def _are_new(lines: range, file: FileDiff) -> bool:
    added = {row.new for hunk in file.hunks for row in hunk.lines() if row.old is None}
    return not added.isdisjoint(lines)
