"""The real Claude Code on a plan, which tells how near its limit is and when that resets."""

import shutil
import time
from dataclasses import replace

import pytest

from crewline.runner.events import DecisionOpened
from crewline.runner.spending.resets import in_words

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


@pytest.mark.parametrize(("claim", "hours"), [("five_hour", 2), ("seven_day", 75)])
async def test_the_reset_time_is_read(rig, claim, hours):
    reset = (int(time.time()) // 60 + hours * 60) * 60
    limit = {"status": "rejected", "reset": reset, "representative-claim": claim}
    headers = {f"anthropic-ratelimit-unified-{name}": value for name, value in limit.items()}
    await rig.start()
    rig.model.fail(429, times=100, headers=headers)
    await rig.submit("hello")
    assert f"resets on {in_words(reset)}" in (await rig.event(DecisionOpened)).decision.text
