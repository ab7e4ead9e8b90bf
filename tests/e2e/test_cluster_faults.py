"""A hub and three runners on a network of their own, driven by comments while things break."""

import asyncio
import socket
from collections import Counter
from urllib.parse import urlsplit

import pytest

from tests.standins.agent.install import install
from tests.standins.github import GitHubStandIn
from tests.support.deployment import Deployment
from tests.support.fleet import Fleet
from tests.support.lan import Lan
from tests.support.waiting import eventually

pytestmark = [pytest.mark.offline, pytest.mark.timeout(400)]

PATIENCE = 90
RAN = ".git/ran"
"""In a workspace. Each request adds its word when it is run."""


@pytest.fixture
def fleet(tmp_path):
    lan = Lan()
    with (
        GitHubStandIn(tmp_path / "github") as github,
        Deployment(tmp_path, github.populate()) as hub,
        Fleet(hub, lan, silence_seconds=3) as fleet,
    ):
        hub.use_agent(install(tmp_path / "agent"))
        github.limits.per_minute = 10_000
        hub.config["github"]["writes"] = {"per_minute": 10_000, "burst": 10_000}
        hub.config |= {"memory": {"learn": False}, "roles": {"trainer": {"runs_on": ["gpu"]}}}
        yield fleet
        # pytest shows these only for a test that has failed.
        print(*(issue.comments for issue in github.repo.issues.values()), sep="\n")
        print(*(machine.log_tail(40) for machine in fleet.machines), sep="\n\n")
    for machine in fleet.machines:
        assert "Traceback" not in machine.log
    assert not github.problems


class Work:
    """Requests that each leave their word at the agent, and in the answer."""

    def __init__(self, fleet):
        self._fleet = fleet
        self.comments = {}

    async def give(self, issue, word, *lines, verb=""):
        text = "\n".join([f"/crew {verb}case-{word}", f"run: echo {word} >> {RAN}", *lines])
        self.comments[word] = await issue.comment(text)

    async def begin(self, issue, word):
        """Returns in mid-task. The agent goes on after `release`."""
        await self.give(issue, word, f"run: until [ -e {RAN}-{word} ]; do sleep 0.1; done")
        await eventually(lambda: self._logs_with(word), timeout=PATIENCE)

    def release(self, word):
        for log in self._logs_with(word):
            log.with_name(f"{log.name}-{word}").touch()

    async def done(self, *words):
        for word in words:
            await self.comments[word].gets_reaction("rocket", timeout=PATIENCE)

    def runs(self):
        return Counter(word for log in self._logs() for word in log.read_text().split())

    def answers(self, word):
        replies = self.comments[word].issue.replies
        return [reply.text for reply in replies if f"You said: case-{word}\n" in reply.text]

    def _logs(self):
        folders = (machine.home.places.workspaces for machine in self._fleet.machines)
        return [log for folder in folders for log in folder.glob(f"*/{RAN}")]

    def _logs_with(self, word):
        return [log for log in self._logs() if word in log.read_text().split()]


async def test_nothing_is_lost_and_nothing_runs_twice(fleet):
    hub, repo, work = fleet.hub, fleet.hub.github.repo, Work(fleet)
    await hub.start()
    await fleet.join(attic=[], cellar=[], lab=["gpu"])
    attic, cellar, lab = fleet.runners.values()
    for port in (hub.port, urlsplit(hub.github.url).port):
        for address in ("127.0.0.1", Lan.ADDRESS):
            with pytest.raises(ConnectionRefusedError):
                await lab.host.call(socket.create_connection, (address, port), PATIENCE)

    first, second, third = issues = [await repo.open_issue() for _ in range(3)]
    await third.comment("/crew lead trainer")
    await work.begin(third, "labelled")
    await work.begin(first, "cut")
    await work.give(second, "asking", "permit: make deploy")
    await _until_said(second, "make deploy")
    assert list(map(fleet.runner_of, issues)) == ["attic", "cellar", "lab"]

    # One runner falls silent in mid-task, and the others go on.
    fleet.lan.cut(attic.host)
    commit = "run: echo 1 > weights; git add weights; git commit -qm 'Add weights'"
    await work.give(first, "waiting", commit, verb="pr ")
    work.release("cut")
    work.release("labelled")
    await second.comment("/crew allow")
    await work.give(third, "shipped", commit, verb="pr ")
    await work.done("labelled", "asking", "shipped")
    assert work.answers("asking")[0].endswith("allowed")
    assert repo.read("weights", repo.pulls[0].pull.head) == "1"
    await _until_said(first, "waits for the runner `attic`")
    await eventually(lambda: _has_ended(attic, "cut"), timeout=PATIENCE)
    assert not work.answers("cut")
    fleet.lan.heal(attic.host)

    await work.begin(second, "broker")
    await work.begin(third, "hub")
    await work.done("cut", "waiting")
    await work.begin(first, "runner")

    fleet.broker().kill()
    work.release("broker")
    await work.give(second, "after-broker")
    await work.done("broker", "after-broker")

    hub.kill()
    work.release("hub")
    await eventually(lambda: _has_ended(lab, "hub"), timeout=PATIENCE)
    attic.kill()
    work.release("runner")
    hub.config["cluster"]["lost_minutes"] = 0.01
    await hub.start()
    await work.give(first, "after-runner")
    await asyncio.gather(attic.restart(), _lose_and_move(fleet, work, second, cellar))
    await work.done(*work.comments)

    # Only the task that was begun on the lost runner has had to start again.
    once = dict.fromkeys(work.comments, 1)
    assert work.runs() == once | {"moved": 2}
    assert {word: len(work.answers(word)) for word in work.comments} == once
    assert len(repo.pulls) == 2


async def _lose_and_move(fleet, work, issue, lost):
    def listed():
        return next(each for each in fleet.api("/runners") if each["name"] == lost.name)

    def has_told_all():
        [(told,)] = fleet.hub.query("SELECT cursor FROM runners WHERE name = ?", lost.name)
        return not lost.query("SELECT 1 FROM events WHERE number > ?", told)

    await work.begin(issue, "moved")
    await eventually(lambda: has_told_all() and listed()["state"] == "ready", timeout=PATIENCE)
    fleet.lan.cut(lost.host)
    work.release("moved")
    await eventually(lambda: _has_ended(lost, "moved"), timeout=PATIENCE)
    await eventually(lambda: listed()["state"] == "lost", timeout=PATIENCE)
    fleet.api(f"/runners/{lost.name}/evacuate", {})
    await eventually(lambda: fleet.runner_of(issue) != lost.name, timeout=PATIENCE)
    fleet.lan.heal(lost.host)
    await eventually(lambda: work.runs()["moved"] == 2, timeout=PATIENCE)
    await eventually(has_told_all, timeout=PATIENCE)
    assert fleet.api(f"/groups/widgets-{issue.number}")["open_tasks"]
    assert not work.answers("moved")
    work.release("moved")


async def _until_said(issue, text):
    await eventually(lambda: any(text in each.text for each in issue.replies), timeout=PATIENCE)


def _has_ended(machine, word):
    return machine.query("SELECT 1 FROM tasks WHERE result LIKE ?", f"You said: case-{word}\n%")
