"""The guard from a sandbox to the phone and back, in one namespace and with one agent."""

import asyncio

import pytest

from crewline.runner.decisions.commands import Allow, Deny, ListDecisions
from crewline.runner.errors import NotFound
from crewline.runner.events import DecisionOpened
from crewline.runner.hosts import Address
from crewline.runner.network import guard, petitions
from crewline.runner.network.commands import ListHosts, RevokeHost
from crewline.runner.network.visitors import Visitor
from crewline.runner.sandbox.wire import Refusal
from tests.support.internet import internet
from tests.support.pool import API_KEY
from tests.support.waiting import eventually

from .test_conversations import asked, comes_to_say, tick

pytestmark = pytest.mark.offline


class Scene:
    def __init__(self, pool, issue, port):
        self.pool, self.issue, self.port = pool, issue, port

    def fetch(self, *names):
        urls = " ".join(f"http://{name}.test:{self.port}/" for name in names)
        return f"curl -sS --fail-with-body --no-progress-meter -Z --parallel-immediate {urls}"

    async def decision(self):
        [decision] = await eventually(lambda: self.pool.do(ListDecisions()), timeout=30)
        return decision

    async def verdict(self, name, what="job", **visitor):
        gate = self.pool.runner._parts.launcher.guard.gate(Visitor(what, **visitor))
        try:
            await gate.admit(Address(f"{name}.test", self.port))
        except Refusal as refusal:
            return str(refusal)
        return "passed"


async def test_hosts_are_decisions(crew, issue, monkeypatch):
    monkeypatch.setattr(petitions, "GATHER_SECONDS", 0.1)
    async with internet(monkeypatch) as net:
        scene = Scene(crew.pool, issue, net.port)
        await several_are_held_as_one(scene, net)
        monkeypatch.setattr(guard, "HOLD_SECONDS", 0)
        await a_late_yes_brings_the_agent_back(scene)
        await a_set_up_command_is_run_again(scene, crew)
        await an_outsider_gets_what_is_allowed_everywhere(scene)
        await a_service_asks_too(scene)
        await crew.stop()
        await crew.pool.reopen()
        await rules_last_until_they_are_revoked(scene)
        await nobody_is_flooded(scene)


async def several_are_held_as_one(scene, net):
    line = f"run: {scene.fetch('a', 'b')}; printenv ANTHROPIC_API_KEY | grep -c outside-the-sandbox"
    comment = await asked(scene.issue, f"/crew go\n{line}")
    assert f"wants to connect to:\n\n```\na.test:{net.port}\nb.test:{net.port}\n```" in comment.text
    assert net.looked_up == []
    scene.agent, scene.group = (first := await scene.decision()).agent, first.group
    await tick(comment, "Allow for this repository")
    assert "HelloHello1" in await scene.issue.next_reply()
    await comes_to_say(comment, "**Allowed for this repository**")
    assert API_KEY in scene.pool.runner.secrets()


async def a_late_yes_brings_the_agent_back(scene):
    await scene.issue.comment(f"/crew go\nrun: {scene.fetch('a', 'c')}")
    replies = await scene.issue.next_reply() + await scene.issue.next_reply()
    assert "Hello" in replies
    assert "waits for an operator's answer to decision 2" in replies
    await scene.issue.comment("/crew allow everywhere")
    assert "run it again" in await scene.issue.next_reply()


async def a_set_up_command_is_run_again(scene, crew):
    name = crew.github.repo.full_name
    scene.pool.settings["repositories"] = {name: {"setup": f"{scene.fetch('d')} > fetched"}}
    await scene.pool.reconfigure()
    issue = await crew.github.repo.open_issue("Another")
    comment = await asked(issue, "/crew go\nrun: cat fetched")
    assert "The set-up command of" in comment.text
    scene.other = (await scene.decision()).group
    await comment.react("+1")
    assert "Hello" in await issue.next_reply()


async def an_outsider_gets_what_is_allowed_everywhere(scene):
    outsider = {"what": "check", "group": scene.other, "trusted": False}
    assert await scene.verdict("c", **outsider) == "passed"
    for name in ("a", "d", "new"):
        assert "not allowed everywhere" in await scene.verdict(name, **outsider)
    assert "telemetry" in await scene.verdict(
        "t", agent=scene.agent, quiet=(f"*.test:{scene.port}",)
    )
    assert len(scene.pool.seen(DecisionOpened)) == 3


async def a_service_asks_too(scene):
    assert "waits" in await scene.verdict("a", "service", service="web")
    decision = await scene.decision()
    assert decision.agent == "service web"
    await scene.pool.do(Allow(decision.number, always=True))
    assert await scene.verdict("a", "service", service="web") == "passed"


async def rules_last_until_they_are_revoked(scene):
    rules = {(rule.host[0], rule.scope) for rule in await scene.pool.do(ListHosts())}
    assert rules == {("a", "here"), ("b", "here"), ("c", "everywhere"), ("d", "once")}
    assert {await scene.verdict(name, group=scene.other) for name in "abcd"} == {"passed"}
    assert "waits" in await scene.verdict("d", agent=scene.agent)
    await scene.pool.do(Allow((await scene.decision()).number))
    await scene.pool.do(RevokeHost(f"http://C.test:{scene.port}/"))
    assert "not allowed" in await scene.verdict("c", trusted=False)
    with pytest.raises(NotFound):
        await scene.pool.do(RevokeHost("c.test"))


async def nobody_is_flooded(scene):
    for wave in range(petitions.MOST_UNWELCOME_AN_HOUR):
        names = [f"h{wave}-{number:02}" for number in range(30)]
        await asyncio.gather(*(scene.verdict(name, group=scene.group) for name in names))
        decision = await scene.decision()
        assert len(decision.text.split()) == petitions.MOST_HOSTS
        await scene.pool.do(Deny(decision.number, "No need"))
    assert (await scene.verdict("h0-00", group=scene.group, listens=True)).endswith(": No need")
    assert "enough hosts" in await scene.verdict("more", group=scene.group)
    assert not await scene.pool.do(ListDecisions())
