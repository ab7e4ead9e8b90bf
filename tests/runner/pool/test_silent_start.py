from crewline.runner.commands import StartAgent
from crewline.runner.messages.commands import SendMessage
from tests.support.waiting import eventually

from .conftest import ECHO

# Going into raw mode then throws away whatever was typed.
SLOW_START = "import time\nend = time.time() + 0.9\nwhile time.time() < end: pass\n"


async def test_nothing_is_pasted_while_a_silent_command_is_still_starting(team):
    team.settings["integrations"]["echo"]["command"][-1] = SLOW_START + ECHO
    await team.open()
    await team.do(StartAgent("cat"))
    await team.do(SendMessage("g", "not too early", ("cat",)))
    [prompt] = await eventually(lambda: team.pasted("cat"))
    assert "not too early" in prompt
