import json
import time
from dataclasses import replace

from crewline.runner.decisions.commands import Allow, Deny
from crewline.runner.integrations.signals import Replied, Requested
from crewline.runner.pool.records import Paste, Run, Session
from crewline.runner.pool.turns import hear

from .test_parking import asked


def bill(total):
    """What Claude Code's status line reports. Once only, as the task may be handed over again."""
    record = json.dumps({"event": "StatusLine", "data": {"cost": {"total_cost_usd": total}}})
    report = f"echo '{record}' >> $CREWLINE_SPOOL; echo > $CREWLINE_BELL; sleep 60"
    return f"run: [ -e billed-{total} ] || {{ touch billed-{total}; {report}; }}"


async def test_a_dollar_budget_stops_the_work_and_its_clock_until_a_person_decides(
    unopened, monkeypatch
):
    unopened.settings["budgets"] = {"thread": {"dollars": 1}}
    unopened.settings["defaults"] = {"timeout_minutes": 30}
    pool = await unopened.open()
    task = await pool.submit(bill(1.25))
    stop = await asked(pool)
    assert "The budget is $1.00, and $1.25 went" in stop.text
    await pool.becomes("waiting")
    monkeypatch.setattr(time, "time", lambda real=time.time: real() + 3600)
    await pool.do(Allow(stop.number))
    assert (await pool.outcome(task)).state == "done"

    task = await pool.submit(bill(2.5))
    stop = await asked(pool)
    assert "The budget is $1.00, and $2.50 went" in stop.text
    await pool.do(Deny(stop.number))
    assert (await pool.outcome(task)).state == "cancelled"
    assert (await pool.lead()).usage.cost == 2.5


def test_the_clock_stands_from_the_first_request_to_the_last_reply():
    run = Run(1, 1, 0, 0, Session("s", "codex"), resumed=False, busy=True)
    run = replace(run, paste=Paste(1, "tag", 0, received=True, deadline=100))
    for now, signal, left in [
        (10, Requested("a", "Bash", "ls"), 90),
        (500, Requested("b", "Bash", "pwd"), 90),
        (600, Replied("a"), 90),
        (700, Replied("b"), 85),
    ]:
        run, _ = hear(run, signal, now)
        assert run.time_left(now + 5) == left
