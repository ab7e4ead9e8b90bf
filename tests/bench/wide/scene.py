"""A real service with work of every kind in it, and what one call to it costs."""

import asyncio
import inspect
import json
import shlex
import sys
import time
from contextlib import asynccontextmanager
from itertools import count
from operator import attrgetter
from pathlib import Path
from urllib.parse import quote

import httpx
import yaml

from crewline.app.operations import API, OPERATIONS
from tests.runner.subtasks.requests import call, create, git

from ..rig import rig
from . import meter
from .history import History

PATIENCE = 60
THREAD, TEAM = "widgets-1", "team"
HOLD = "sleep: 600"
COMMIT = "run: date +%N >> stamp; git add stamp; git commit -qm Stamp"
BY_VERB = {operation.verb: operation for operation in OPERATIONS}

_HOLD_REFUTER = {"when": "Call `review_judge`", "say": "", "steps": [HOLD]}
_STANDING_GROUPS = 3
_UNHANDLED = "SELECT 1 FROM inbox WHERE outcome IS NULL"
_STILL_SECONDS = 0.004


class Refused(Exception):
    """An entry could not be timed."""


@asynccontextmanager
async def scene_in(folder):
    with rig(folder) as service:
        scene = Scene(service)
        with httpx.Client(base_url=service.url, timeout=PATIENCE, trust_env=False) as scene.http:
            await scene.open()
            yield scene
        assert "Traceback" not in service.log, service.log.partition("Traceback")[2][:4000]


class Scene:
    def __init__(self, service):
        self.service, self.github, self.history = service, service.github, History(service.home)
        self.checkout = service.folder / "checkout"
        self.known = {}
        """By a field's name, what an entry is given unless it says otherwise."""
        self._serial = count(1)
        self._launcher = service.folder / "metered"

    async def open(self):
        service, config = self.service, self.service.config
        program = shlex.join([sys.executable, "-P", meter.__file__, str(service.folder)])
        self._launcher.write_text(f'#!/bin/sh\nexec {program} "$@"\n')
        self._launcher.chmod(0o700)
        git(service.folder, "clone", "-q", self.github.repo.git.folder, self.checkout)
        git(self.checkout, "switch", "-qc", "work")
        self.github.limits.primary = self.github.limits.per_hour
        usual = config["integrations"]["claude-code"]
        del usual["env"]["STANDIN_LOG"]
        (cues := service.folder / "agent" / "cues.json").write_text(json.dumps([_HOLD_REFUTER]))
        config["integrations"]["other"] = usual | {
            "kind": "claude-code",
            "read": [str(cues.parent)],
            "env": usual["env"] | {"STANDIN_CUES": str(cues)},
        }
        config["github"] |= {"overview": True, "role_tokens": {"helper": {"issues": "read"}}}
        config |= {
            "roles": {"helper": {"description": "Helps."}},
            "limits": {"live_agents": 50},
            "services": {"lab": {"command": "seq 1000; sleep 3600"}},
            "repositories": {self.github.repo.full_name: {"check": "true"}},
            "groups": {TEAM: {"agents": [{"id": "first"}, {"id": "mate", "role": "helper"}]}},
        }
        service.home.config_file.write_text(yaml.safe_dump(config))
        await self._start()
        await self._work()

    async def _work(self):
        """The first row of each kind."""
        self.issue = await self.github.repo.open_issue()
        job = call("start_job", command="true")
        await self.say(f"/crew count\n{job}\npermit: an installer")
        self.rest("allow", number=await self.decision())
        await self.idle()
        done = call("complete_subtask", result="3", evidence=["README.md"])
        asked = await self.say(f"/crew split it\n{create('Count', done)}")
        self.rest("task", group=TEAM, text="Get ready.")
        await self.idle()
        self.pull = await self.new_pull()
        [(subtask,)] = self.query("SELECT id FROM subtasks")
        self.known = {
            "group": TEAM,
            "agent": self.lead(),
            "task": self.query("SELECT parent FROM tasks WHERE id = ?", subtask)[0][0],
            "subtask": subtask,
            "job": 1,
            "url": f"{self.github.url}/acme/widgets/issues/1#issuecomment-{asked.id}",
            "audience": f"repository:{self.github.repo.id}",
            "role": "helper",
            "service": "lab",
            "plugin": "review",
            "integration": "claude-code",
            "position": 1,
        }

    async def grow(self, scale):
        self.service.kill()
        await self.history.grow(scale, (THREAD, TEAM), self.known["audience"])
        self.history.change_files(self.service.home.places.workspaces / THREAD)
        self.history.change_files(self.checkout)
        git(self.checkout, "add", ".")
        git(self.checkout, "commit", "-qm", "Change files")
        file = self.service.home.config_file
        config = yaml.safe_load(file.read_text())
        for number in range(1, scale * _STANDING_GROUPS):
            agents = [{"id": f"member-{number}-{each}"} for each in range(3)]
            config["groups"][f"standing-{number}"] = {"agents": agents}
        file.write_text(yaml.safe_dump(config, sort_keys=False))
        await self._start()
        self.known |= {
            "account": self.query("SELECT id FROM memory_accounts LIMIT 1")[0][0],
            "query": self.history.text(2),
            "text": self.history.text(30),
            "summary": self.history.text(6),
        }
        await asyncio.sleep(1)  # What a start sets off is no entry's cost.
        await self.at_rest()

    async def _start(self):
        service, executable = self.service, self.service.executable
        service.executable = self._launcher
        await service.restart()
        service.executable, self._meter = executable, meter.Meter(service.folder)

    def query(self, sql, *values):
        return self.service.query(sql, *values)

    def name(self, stem):
        return f"{stem}-{next(self._serial)}"

    def lead(self, group=THREAD):
        return self.rest("group show", group=group)["agents"][0]["id"]

    def request(self, verb, **values):
        operation, places = BY_VERB[verb], {"path": {}, "query": {}, "body": {}}
        for name, value in values.items():
            places[operation.place_of(name)][name] = value
        path = {name: quote(str(value), safe="") for name, value in places["path"].items()}
        return checked(
            self.http.request(
                operation.method,
                API + operation.path.format(**path),
                params=places["query"],
                json=places["body"] or None,
                headers={"Authorization": f"Bearer {self.service.home.token()}"},
            )
        )

    def rest(self, verb, **values):
        return self.request(verb, **values).json()

    async def say(self, text, issue=None):
        """Returns the comment once the bot has dealt with it."""
        comment = await (issue or self.issue).comment(text)
        dealt_with = "SELECT 1 FROM inbox WHERE subject = ? AND outcome NOT NULL"
        await self.rows(dealt_with, f"comment:{comment.issue.repo.id}:{comment.id}")
        return comment

    async def new_pull(self):
        """One of the crew's own."""
        repo = self.github.repo
        before = len(repo.pulls)
        await self.say(f"/crew pr stamp it\n{COMMIT}", await repo.open_issue())
        await self.until(lambda: len(repo.pulls) > before, "a pull request")
        await self.idle()
        return repo.pulls[-1]

    async def overview(self):
        await self.rows("SELECT 1 FROM overview_pins")
        return next(iter(self.github.control.live_issues))

    async def decision(self):
        return (await self.rows("SELECT number FROM decisions WHERE state = 'open'"))[0][0]

    async def asking(self, step, issue=None):
        """The number of a new decision, by default of the thread's."""
        await self.say(f"/crew go on\n{step}", issue)
        number = await self.decision()
        posted = "SELECT 1 FROM ballots JOIN outbox ON key = comment_key WHERE comment_id NOT NULL"
        await self.rows(f"{posted} AND decision = ?", number)
        return number

    async def holding(self, group=THREAD):
        """A task that its agent is in the middle of."""
        task = self.rest("task", group=group, text=HOLD)["id"]
        await self.rows("SELECT 1 FROM task_receipts WHERE task = ?", task)
        return task

    async def undoable(self):
        """Twice, as one that follows a cancelled task at once has no snapshot."""
        for _ in range(2):
            task = self.rest("task", group=THREAD, text="run: date +%N > stamp")["id"]
            await self.rows(
                "SELECT 1 FROM tasks t JOIN snapshots USING (group_id)"
                " WHERE t.id = ? AND at >= ended_at",
                task,
            )

    async def idle(self):
        busy = (
            f"{_UNHANDLED} UNION SELECT 1 FROM tasks WHERE ended_at IS NULL"
            " UNION SELECT 1 FROM shipments WHERE stage NOT IN ('working', 'ended')"
        )
        await self.until(lambda: not self.query(busy), "the work to end")

    async def clear(self):
        """Ends whatever work an entry has left."""
        unfinished = "SELECT group_id, id FROM tasks WHERE ended_at IS NULL ORDER BY id"
        while found := self.query(unfinished):
            self.rest("cancel", group=found[0][0], task=found[0][1])
        await self.idle()

    async def rows(self, sql, *values):
        return await self.until(lambda: self.query(sql, *values), sql)

    async def until(self, found, what):
        deadline = time.monotonic() + PATIENCE
        while not (answer := found()):
            if time.monotonic() > deadline:
                raise Refused(f"Waited in vain for {what}")
            await asyncio.sleep(0.005)
        return answer

    async def cost(self, act, *, reads=False):
        """`act` returns the answer's text."""
        await self.at_rest()
        costs = [await self._cost(act, reads) for _ in range(3 if reads else 1)]
        return sorted(costs, key=attrgetter("processor"))[len(costs) // 2]

    async def _cost(self, act, reads):
        position, used, began = self._meter.position(), self._used(), time.perf_counter()
        if inspect.isawaitable(answer := act()):
            answer = await answer
        seconds = time.perf_counter() - began
        if not reads:
            await self.at_rest()
        used, statements = self._used() - used, self._meter.since(position)
        scans = self._meter.scans(self.service.home.database, statements)
        return meter.Cost(seconds, used, len(statements), len(answer), scans)

    async def at_rest(self):
        used = None
        while used != (used := self._used()) or self._is_runnable():
            await asyncio.sleep(_STILL_SECONDS)

    def _used(self):
        """By the process's own clock, as `clock_getcpuclockid` names it."""
        return time.clock_gettime(~self.service.process.pid << 3 | 2)

    def _is_runnable(self):
        return ") R " in Path(f"/proc/{self.service.process.pid}/stat").read_text()


def checked(response):
    if response.is_error:
        raise Refused(f"{response.status_code} {response.text[-300:]}")
    return response


async def resolved(case, scene):
    """A case is its values, or a function that sets the scene and returns them."""
    values = case(scene) if callable(case) else case
    return await values if inspect.isawaitable(values) else values
