"""Runs a finding's reproducer on the head and on the base, and says what that proves.

A script can fail for any reason, such as a missing module. So it shows the fault only by saying so.
"""

import re
from dataclasses import replace

from crewline.bot.review.staffing import LEAD, Post
from crewline.bot.review.values import Outcome, Proof, Reported, Review
from crewline.runner.checks.commands import CheckResult, RunCheck
from crewline.runner.errors import UserError
from crewline.runner.ports import Runner
from crewline.runner.shipping.values import FileDiff

_SCRIPT = ".crewline-reproducer.sh"
_FAULT = re.compile(r"^FAULT:", re.MULTILINE)
# Out of time, not executable, not found, and killed.
_NEVER_FINISHED = (None, 124, 126, 127, 137)
_OUTPUT_LINES = 40
_OUTPUT_CHARACTERS = 3000


async def run_script(
    runner: Runner, review: Review, commit: str, script: str, minutes: float
) -> CheckResult:
    # A model wrote it and its output is published, so it gets no copied secrets.
    where = replace(review.request.checkout, commit=commit, trusted=False)
    line = f"timeout -k 5 {minutes * 60:f} bash {_SCRIPT} </dev/null"
    check = RunCheck(where, line, {_SCRIPT: script}, beside=Post(review.id, LEAD).group)
    result = await runner.execute(check)
    assert result is not None
    return result


def tail_of(result: CheckResult) -> str:
    return "\n".join(result.output.strip().splitlines()[-_OUTPUT_LINES:])[-_OUTPUT_CHARACTERS:]


async def prove(
    runner: Runner, review: Review, reported: Reported, file: FileDiff | None, minutes: float
) -> Proof:
    script = reported.finding.reproducer or ""
    try:
        head = await run_script(runner, review, reported.head, script, minutes)
        base = None
        if shows_fault(head) and reported.merge_base:
            base = await run_script(runner, review, reported.merge_base, script, minutes)
    except UserError:  # As with `sandbox: none`.
        return Proof(Outcome.NOT_RUN)
    outcome = judge(head, base, file, reported.finding.lines)
    if outcome is Outcome.NOT_REPRODUCED and not review.request.checkout.trusted:
        outcome = Outcome.UNSETTLED  # An outsider's code can see the script, and make it pass.
    return Proof(outcome, tail_of(head))


def judge(
    head: CheckResult, base: CheckResult | None, file: FileDiff | None, lines: range
) -> Outcome:
    if head.passed:
        return Outcome.NOT_RUN if _FAULT.search(head.output) else Outcome.NOT_REPRODUCED
    if not shows_fault(head):
        return Outcome.NOT_RUN
    is_new_file = file is not None and file.status == "added"
    if base and _FAULT.search(base.output):
        # The base has no fault in a file that it lacks: the script took its absence for one.
        return Outcome.UNSETTLED if is_new_file else Outcome.ON_BASE_TOO
    if is_new_file:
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
