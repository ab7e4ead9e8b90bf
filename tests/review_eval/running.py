"""Has each case reviewed, and says how it went."""

import asyncio
from asyncio.subprocess import DEVNULL, PIPE

from crewline.app.cli.review import INCOMPLETE
from crewline.app.terminal import inert
from crewline.runner.errors import UserError
from tests.review_eval.reading import read_findings

from .scoring import Score, score

CASE_MINUTES = 30


async def evaluate(cases, folder, executable, env):
    """A review that fails is no clean review, so it ends the run without a score."""
    total = Score()
    for number, case in enumerate(cases, 1):
        repository = folder / str(number) / "project"
        case.build(repository)
        try:
            result = score(case.faults, await _review(repository, executable, env))
        except UserError as error:
            raise UserError(
                f"{case.name} was not reviewed, so there is no score. {error}"
            ) from None
        print(inert("\n".join(_lines(case, result))), flush=True)
        total += result
    found = len(total.found)
    print(
        f"\nPrecision: {_percent(total.precision)} ({found} of {found + len(total.noise)} findings)"
    )
    print(f"Recall: {_percent(total.recall)} ({found} of {found + len(total.missed)} faults)")
    return total


async def _review(repository, executable, env):
    command = (executable, "review", "--json", "main")
    process = await asyncio.create_subprocess_exec(
        *command, cwd=repository, env=env, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    try:
        printed, said = await asyncio.wait_for(process.communicate(), CASE_MINUTES * 60)
    except TimeoutError:
        raise UserError(f"It took more than {CASE_MINUTES} minutes.") from None
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode not in (0, INCOMPLETE):  # What it left unread counts as missed.
        raise UserError(said.decode(errors="replace")[-2000:].strip())
    return read_findings(printed)


def _lines(case, result):
    yield f"{case.name}{'' if case.faults else ' (clean)'}"
    for _, finding in result.found:
        yield f"  found   {finding.path}:{finding.line} {finding.claim}"
    for fault in result.missed:
        yield f"  missed  {fault.what}"
    for finding in result.noise:
        yield f"  noise   {finding.path}:{finding.line or ''} {finding.claim}"


def _percent(share):
    return "none" if share is None else f"{share:.0%}"
