"""The real Claude Code on a plan, which tells how near its limit is and when that resets."""

import shutil
import time
from dataclasses import replace

import pytest

from crewline.runner.commands import RestartAgent
from crewline.runner.events import DecisionOpened
from crewline.runner.spending.commands import CheckHeadroom
from crewline.runner.spending.resets import in_words
from tests.support.waiting import eventually

from .recipes.claude_code import RECIPE
from .rig import Rig

pytestmark = pytest.mark.offline


def on_a_plan(url, profile):
    token = "sk-ant-oat01-" + "scripted" * 5
    return {"env": {"ANTHROPIC_BASE_URL": url, "CLAUDE_CODE_OAUTH_TOKEN": token}}


@pytest.fixture
async def rig(short_path, model):
    if not shutil.which("claude"):
        pytest.skip("`claude` is missing. `make test` installs it.")
    rig = Rig(short_path, replace(RECIPE, settings=on_a_plan), model)
    yield rig
    await rig.discard()


async def test_the_status_line_gives_the_cost_and_how_near_the_limit_is(rig):
    window = {"status": "allowed", "5h-utilization": 0.85, "5h-reset": int(time.time()) + 3600}
    rig.model.headers = {f"anthropic-ratelimit-unified-{k}": value for k, value in window.items()}
    await rig.start()

    async def cost_above(before):
        cost = (await rig.lead()).usage.cost or 0
        return cost > before and cost

    await rig.ask("one")
    first = await eventually(lambda: cost_above(0), timeout=30)
    assert "near its usage limit" in await eventually(lambda: rig.do(CheckHeadroom()), timeout=30)
    await rig.do(RestartAgent((await rig.lead()).id))
    await rig.ask("two")
    assert await eventually(lambda: cost_above(first), timeout=30) == pytest.approx(2 * first)


@pytest.mark.parametrize(("claim", "hours"), [("five_hour", 2), ("seven_day", 75)])
async def test_the_reset_time_is_read(rig, claim, hours):
    reset = (int(time.time()) // 60 + hours * 60) * 60
    limit = {"status": "rejected", "reset": reset, "representative-claim": claim}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    await rig.start()
    rig.model.fail(429, times=100, headers=headers)
    await rig.submit("hello")
    assert f"resets on {in_words(reset)}" in (await rig.event(DecisionOpened)).decision.text
