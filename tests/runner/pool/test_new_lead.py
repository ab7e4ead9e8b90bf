import json

import pytest

from crewline.runner.commands import ChangeLead
from crewline.runner.errors import UserError
from crewline.runner.events import TaskStarted
from crewline.runner.messages.commands import SendMessage
from crewline.runner.pool.brief import MOST_CHARACTERS, fitted
from tests.support.waiting import eventually


def prompt_in(result):
    return json.loads(result.splitlines()[-1])


async def test_a_new_lead_is_briefed_once_on_the_old_ones_conversation(unopened):
    unopened.settings["integrations"]["spare"] = unopened.integration | {"kind": "claude-code"}
    pool = await unopened.open()
    await pool.ask("Use tabs.\nrun: echo $((6 * 7))")
    await pool.delivered(await pool.do(SendMessage("g", "The build is red.")))
    await pool.do(ChangeLead("g", "spare"))

    brief = prompt_in(await pool.ask("prompt:")).partition("[request ")[0]
    told = ["Task from operator:\n> Use tabs.", "Its result:", "> 42", "> The build is red."]
    assert sorted(told, key=brief.index) == told
    assert "prompt:" not in brief
    assert "Use tabs." not in prompt_in(await pool.ask("prompt:"))


async def test_a_standing_lead_stays_moved_until_the_config_says_otherwise(team):
    for name in ("spare", "third"):
        env = team.integration["env"] | {"WHICH": name}
        team.settings["integrations"][name] = team.integration | {"kind": "claude-code", "env": env}
    pool = await team.open()
    task = await pool.submit('run: [ -n "$WHICH" ] || sleep 60; echo "on $WHICH"')
    await eventually(lambda: pool.seen(TaskStarted))
    for refused in (ChangeLead("g", "nowhere"), ChangeLead("g", "spare", role="reviewer")):
        with pytest.raises(UserError):
            await pool.do(refused)
    assert (await pool.do(ChangeLead("g", "spare"))).id == "ann"
    assert (await pool.outcome(task)).result.endswith("on spare")
    await pool.reopen()
    assert (await pool.lead()).integration == "spare"

    pool.settings["groups"]["g"]["agents"][0]["integration"] = "third"
    await pool.reconfigure()
    assert (await pool.lead()).integration == "third"


def test_a_long_conversation_keeps_its_start_and_its_end():
    entries = [f"{number:<1000}" for number in range(100)]
    first, gap, *last = fitted(entries)
    assert (first, last) == (entries[0], entries[-len(last) :])
    assert gap == f"[{99 - len(last)} more are left out.]"
    assert len(first + "".join(last)) == MOST_CHARACTERS
    assert fitted(entries[:3]) == entries[:3]
