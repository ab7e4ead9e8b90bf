import asyncio
import re
from contextlib import suppress

import pytest

from crewline.app.config import load_config
from crewline.app.service import Service
from crewline.app.topology import commands as c
from crewline.runner.commands import GetAgent, GetGroup, ListGroups, StartAgent, StopAgent
from crewline.runner.errors import NotFound, TooLarge, UserError
from tests.support.waiting import eventually

FILE = """\
# Mine.
defaults: {integration: plain}
integrations:
  plain: {command: [cat]}
roles:
  coder:
groups:
  team:
    agents:
      - id: ann  # leads
        role: coder
"""


@pytest.fixture
async def service(crewline, monkeypatch):
    monkeypatch.setattr("crewline.app.config_watch.LOOK_SECONDS", 0.02)
    monkeypatch.setattr("crewline.app.config_watch.SETTLE_SECONDS", 0.02)
    home = crewline.home.create()
    home.config_file.write_text(FILE)
    (home.root / "a.md").write_text("Be brief.")
    service = Service(home, load_config(home))
    task = asyncio.create_task(service.run())
    await asyncio.wait_for(service.ready.wait(), 30)
    yield service
    task.cancel()
    with suppress(asyncio.CancelledError):
        await task


async def test_commands_reach_the_file_and_the_runner(service):
    do = service.execute
    assert (await do(c.CreateGroup("no", "1.0"))).title == "1.0"
    assert (await do(c.CreateRole("null", icon="🦦", integration="codex"))).icon == "🦦"
    agent = await do(c.CreateAgent("no", role="null"))
    assert re.fullmatch(r"codex\.[a-z]+(-[a-z]+)+", agent.id)
    await do(c.CreateAgent("no", "bob"))
    assert (await do(c.EditAgent("bob", name="Null"))).name == "Null"
    assert [one.id for one in (await do(c.MoveAgent("null", 1))).agents] == ["bob", agent.id]
    await do(c.MoveGroup("no", 1))
    await do(c.MoveRole("null", 1))
    assert [group.id for group in await do(ListGroups())] == ["no", "team"]
    assert [role.id for role in await do(c.ListRoles())] == ["null", "coder"]
    assert load_config(service.home) == service.config

    for command in (c.RemoveAgent("bob"), c.RemoveGroup("no"), c.RemoveRole("null")):
        await do(command)
    assert service.home.config_file.read_text() == FILE
    with pytest.raises(NotFound):
        await do(GetGroup("no"))


async def test_edits_at_the_same_time_all_land(service):
    ids = [f"a{n}" for n in range(8)]
    await asyncio.gather(*(service.execute(c.CreateAgent("team", id)) for id in ids))
    assert [one.id for one in load_config(service.home).groups["team"].agents] == ["ann", *ids]


async def test_a_refused_edit_changes_nothing(service):
    before = service.config
    for command, kind, cause in [
        (c.CreateGroup("team"), UserError, "already"),
        (c.CreateGroup("Big Team"), UserError, "lower-case"),
        (c.CreateGroup("x", folder="../nowhere"), UserError, "no folder"),
        (c.CreateAgent("taem"), NotFound, "Did you mean `team`"),
        (c.CreateAgent("team", "ann"), UserError, "taken"),
        (c.CreateAgent("team", role="codr"), UserError, "Did you mean `coder`"),
        (c.CreateAgent("team", integration="Codex"), UserError, "Did you mean `codex`"),
        (c.EditAgent("an", name="x"), NotFound, "Did you mean `ann`"),
        (c.EditAgent("ann", name="\udcff"), UserError, "UTF-8"),
        (c.EditAgent("ann", workspace="mine"), UserError, "'own'"),
        (c.EditRole("coder", description="x" * 300_000), TooLarge, "256 KiB"),
        (c.MoveAgent("ann", 2), UserError, "from 1 to 1"),
        (c.RemoveRole("coder"), UserError, "used by `ann`"),
    ]:
        with pytest.raises(kind, match=cause):
            await service.execute(command)
    assert service.home.config_file.read_text() == FILE
    assert service.config is before


async def test_a_running_agent_can_be_renamed_but_its_prompt_waits_for_a_stop(service):
    assert (await service.execute(StartAgent("ann"))).outcome == "started"
    change = c.EditRole("coder", instructions=("a.md",))
    with pytest.raises(UserError, match="Stop it first"):
        await service.execute(change)
    assert service.home.config_file.read_text() == FILE
    assert (await service.execute(c.EditAgent("ann", name="Annie"))).running
    await service.execute(StopAgent("ann"))
    await service.execute(change)
    assert service.config.roles["coder"].instructions == ["a.md"]


async def test_an_edit_by_hand_is_followed_and_a_bad_one_reported(service, caplog):
    file, runner = service.home.config_file, service.runner
    draft = file.with_name("draft")
    draft.write_text(FILE + "      - id: bob\n")
    draft.replace(file)
    await eventually(lambda: len(service.config.groups["team"].agents) == 2)
    assert (await service.execute(GetAgent("bob"))).agent.group == "team"

    good = service.config
    for save, cause in [
        (lambda: file.write_text(FILE + "        rol: x\n"), "config.yaml:12: unknown setting"),
        (lambda: file.write_text(""), "empty or missing"),
        (lambda: file.write_text(FILE + "instructions: [b.md]\n"), "does not exist"),
        (lambda: file.with_name("b.md").write_bytes(b"\xff"), "UTF-8"),
    ]:
        save()
        await eventually(lambda: cause in (service.config_problem or ""))  # noqa: B023
        assert cause in (await service.execute(c.GetConfigState())).problem
        assert cause in caplog.text
        with pytest.raises(UserError, match=cause):
            await service.execute(c.CreateGroup("x"))
        assert service.config is good

    file.with_name("b.md").write_text("Mended.")
    await eventually(lambda: service.config_problem is None)
    assert service.config.instructions == ["b.md"]
    assert service.runner is runner


async def test_a_change_of_sandbox_that_was_refused_applies_once_the_agents_stop(service):
    await service.execute(StartAgent("ann"))
    service.home.config_file.write_text(FILE + "sandbox: none\n")
    await eventually(lambda: "Stop them first" in (service.config_problem or ""))
    await service.execute(StopAgent("ann"))
    assert (service.config.sandbox, service.config_problem) == ("none", None)


async def test_only_a_change_to_its_own_section_reopens_the_bot(github, crewline, service):
    crewline.connect(github)
    bot = await eventually(lambda: service.bot, timeout=30)
    await service.execute(c.CreateGroup("x"))
    await service.reload()
    assert service.bot is bot
    crewline.connect(github, settings={"tasks_per_thread_hour": 1}, server={"port": 1})
    await eventually(lambda: "takes a restart" in (service.config_problem or ""), timeout=30)
    assert service.bot not in (bot, None)
