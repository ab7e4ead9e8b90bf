"""What plugins add to GitHub threads, and to agents."""

import asyncio
from dataclasses import dataclass

from crewline.bot.commands.language import VERBS
from crewline.bot.commands.verbs import task_for
from crewline.bot.plugins import Box, Panel
from crewline.bot.plugins.settings import OWN_COMMANDS, OWN_VERBS
from crewline.bot.tools.toolbox import BotTool
from crewline.runner.commands import Command, SubmitTask
from crewline.runner.offers import Answer
from crewline.runner.owners import Dropped, Revised
from crewline.runner.tasks.commands import GetTask
from tests.app.plugins.conftest import faults
from tests.support.pool import API_KEY, Pool
from tests.support.waiting import eventually


@dataclass(frozen=True)
class Where(Command[Answer]):
    """Say where you are."""


async def crash(*_):
    raise OSError("the cause")


async def test_crewlines_own_verbs_and_commands_are_declared(unstarted_crew):
    await unstarted_crew.start()
    for plugin, forms in OWN_VERBS.items():
        assert {verb.form for verb in VERBS.values() if verb.plugin == plugin} == set(forms)
        taken = (await unstarted_crew.plugins.running(plugin)).registered.commands
        assert taken.keys() == {kind for kind, own in OWN_COMMANDS.items() if own == plugin}


async def test_a_verb_is_never_misread_as_a_request(unstarted_crew, provide, issue):
    crew, may_start, heard, begun = unstarted_crew, asyncio.Event(), [], []

    async def setup(given, _):
        async def greet(order):
            begun.append(order.text)
            if begun == ["Ada", "slowly"]:
                await asyncio.Event().wait()
            return f"Hello, {order.text}."

        async def hear(entry):
            heard.append(entry.happening.body)

        await may_start.wait()
        if "broken" in begun:
            await crash()
        given.verb("greet <name>", "Say hello.", greet)
        given.verb("crash", "Fail.", crash)
        given.on_happening(hear)

    async def greedy(given, _):
        given.verb("pr", "Take it.", crash)

    async def answer(text):
        await issue.comment(text)
        return await issue.next_reply()

    provide("hello", setup)
    provide("greedy", greedy)
    await crew.start(plugins={"pulls": {"enabled": False}, "greedy": {}})
    assert await faults(crew.plugins, "greedy") == {"setup": "There is a verb `pr` already."}
    assert "The plugin `pulls` is off." in await answer("/crew pr add a flag")

    crew.configure_plugins({"hello": {}, "pulls": {"enabled": False}})
    await issue.comment("/crew greet Ada")
    await crew.github.webhooks.settled()
    may_start.set()
    assert "Hello, Ada." in await issue.next_reply()
    listed = await answer("/crew help")
    assert "greet <name>" in listed and "/crew pr " not in listed
    failure = await answer("/crew crash")
    assert "The plugin `hello` failed." in failure and "OSError" not in failure
    assert await faults(crew.plugins, "hello") == {"verb crash": "OSError: the cause"}
    await eventually(lambda: "/crew crash" in heard)
    assert [text for text in heard if "/crew" in text][:2] == ["/crew greet Ada", "/crew help"]

    await issue.comment("/crew greet slowly")
    await eventually(lambda: "slowly" in begun)
    await crew.start(plugins={"hello": {}})
    assert "Hello, slowly." in await issue.next_reply()

    begun.append("broken")
    await crew.start(plugins={"hello": {}})
    assert "The plugin `hello` could not start." in await answer("/crew greet Bo")
    assert await crew.requests() == []


async def test_tasks_tools_and_panels(unstarted_crew, provide, issue, standin_agent, short_path):
    crew, ended = unstarted_crew, []

    async def setup(given, _):
        async def job(order):
            await given.submit(await task_for(order))

        async def prepare(asked):
            if asked.text == "crash":
                await crash()
            return Dropped("Stale.") if asked.text == "stale" else Revised(f"fresh {asked.text}")

        async def where(seat, _):
            return {"number": seat.thread.number}

        async def panel(_):
            return Panel([f"**Jobs:** {len(ended)} for @someone"], [Box("Again", "job stale")])

        async def note(task):
            ended.append(task)

        given.verb("job <request>", "Do it.", job, is_task=True)
        given.preparer(prepare)
        given.withhold("list_members")
        given.tool(BotTool("where", Where, where))
        given.tool(BotTool("crash", Where, crash))
        given.tool(BotTool("hidden", Where, where, shown_to=lambda asker: 1 / 0))
        given.dashboard(panel)
        given.dashboard(crash)
        given.after_task(note)

    provide("jobs", setup)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    pool = await Pool(short_path, {"integrations": {"claude-code": agent}}).open()
    crew.runner = pool.runner
    try:
        await crew.start(plugins={"jobs": {}})
        await issue.comment("/crew job look\ncall: crash {}\ncall: where {}\ncall: list_members {}")
        reply = await issue.next_reply()
        assert "fresh look" in reply and f'"number":{issue.number}' in reply
        assert "The plugin `jobs` failed." in reply
        yours = reply.partition("Yours are: ")[2]
        assert "create_subtask" in yours and "list_members" not in yours

        await eventually(lambda: "- [ ] Again" in (issue.dashboard or ""))
        board = issue.dashboards[0]
        assert "**Jobs:**" in board.text and "@someone" not in board.text
        await board.edit(board.body.replace("- [ ] Again", "- [x] Again"))
        await eventually(lambda: len(ended) == 2)
        assert (ended[1].state, ended[1].result) == ("cancelled", "Stale.")
        await issue.comment("/crew job crash")
        await eventually(lambda: len(ended) == 3)
        assert ended[2].state == "failed"
        parts = {"tool crash", "shown_to of hidden", "preparer", "dashboard 2"}
        assert set(await faults(crew.plugins, "jobs")) == parts

        crew.configure_plugins({"jobs": {"enabled": False}})
        await crew.plugins.settled()
        group = ended[0].group
        waiting = await pool.do(SubmitTask(group, "later", "me", owner="jobs"))
        await eventually(lambda: "the plugin `jobs`, which is not running" in issue.dashboard)
        assert await pool.ask("not its own", group=group) == "You said: not its own"
        assert "`jobs`" in (await pool.do(GetTask(waiting.id))).queued_for
        crew.configure_plugins({"jobs": {}})
        await eventually(lambda: len(ended) == 4)
        assert ended[3].result == "You said: fresh later"
        assert ended[3].agent in await pool.ask("call: list_members {}", group=group)
    finally:
        await crew.stop()
        await pool.discard()
