"""A real service, and the messages and tasks that it is given."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, closing
from statistics import median_low

import psutil

from tests.bench.arrivals import Arrivals
from tests.bench.rig import rig
from tests.bench.senders import GROUP, OVER_HTTP, Sender
from tests.bench.team import Team
from tests.support.waiting import eventually

READERS = [f"reader-{n}" for n in range(10)]
WORKERS = [f"workers-{n}" for n in range(4)]
MIB = 2**20
_BURST = 500
_PATIENCE = 900


@asynccontextmanager
async def under_load(folder):
    with closing(Arrivals(folder / "echo")) as arrivals, rig(folder) as service:
        echo = {"kind": "plain", "command": arrivals.command, "read": [str(arrivals.folder)]}
        service.config["integrations"]["echo"] = echo
        del service.config["integrations"]["claude-code"]["env"]["STANDIN_LOG"]
        service.config["groups"] = {
            GROUP: {"agents": [{"id": name, "integration": "echo"} for name in READERS]},
            **{name: {"agents": [{"id": f"lead-of-{name}"}]} for name in WORKERS},
        }
        service.github.limits.primary = service.github.limits.per_hour
        await service.start()
        team = Team(service, READERS, arrivals)
        team.start()
        yield Load(team)
        assert "Traceback" not in service.log, service.log_tail(40)


class Load:
    def __init__(self, team):
        self.messages = self.tasks = 0
        self._team, self._service = team, team.service

    def send_messages(self, count):
        """In bursts over REST and MCP. Each must arrive once, whole and in order."""
        for sent in range(0, count, _BURST):
            each = min(_BURST, count - sent) // len(READERS)
            texts = {a: [f"{self.messages + n} for {a}" for n in range(each)] for a in READERS}
            with ThreadPoolExecutor(len(READERS)) as threads:
                list(threads.map(self._send_all, texts.items()))
            self._team.arrivals.all_read(texts)
            self.messages += each * len(READERS)

    def _send_all(self, texts_for):
        agent, texts = texts_for
        surfaces = list(OVER_HTTP.values())
        with self._team.sender() as sender:
            for number, text in enumerate(texts):
                surfaces[number % len(surfaces)](sender, text, agent)

    async def run_tasks(self, count):
        """Returns the last one's seconds from admission to result."""
        with self._team.sender() as sender:
            for _ in range(count):
                group = WORKERS[self.tasks % len(WORKERS)]
                _, task = sender.post(f"/api/groups/{group}/tasks", {"text": f"job {self.tasks}"})
                self.tasks += 1
        await self._all_done()
        [(took,)] = self._service.query(
            "SELECT ended_at - created_at FROM tasks WHERE id = ?", task["id"]
        )
        return took

    async def hold_conversation(self, count):
        """A thread's whole life: a clone, a launch, its tasks, and the end of its group."""
        issue = await self._service.github.repo.open_issue()
        for number in range(count):
            last = await issue.comment(f"/crew job {number}")
        await last.gets_reaction("rocket", timeout=_PATIENCE)
        assert len(issue.replies) == count, issue.replies
        self.tasks += count
        await issue.close()
        await eventually(self._has_only_standing_agents, timeout=_PATIENCE, interval=0.2)

    def time_message(self):
        with self._team.sender() as sender:
            began = Sender.by_rest(sender, "probe", READERS[0])
        return self._team.arrivals.all_read({READERS[0]: ["probe"]}) - began

    async def usage(self):
        service = psutil.Process(self._service.process.pid)
        tmux = psutil.Process(int(self._service.tmux("display", "-p", "#{pid}")))
        # It fills over thousands of tasks, up to tmux's `history-limit`.
        scrollback = self._service.tmux("list-panes", "-aF", "#{history_bytes}")
        descriptors, connections = [], []
        for _ in range(10):  # The median leaves out what a request in flight has open.
            connections.append(tcp := len(service.net_connections("tcp")))
            descriptors.append(service.num_fds() - tcp + tmux.num_fds())
            await asyncio.sleep(0.05)
        return {
            "service MiB": service.memory_info().rss / MIB,
            "tmux MiB": (tmux.memory_info().rss - sum(map(int, scrollback.split()))) / MIB,
            "descriptors": median_low(descriptors),
            "TCP sockets": median_low(connections),
            "threads": service.num_threads(),
            "database MiB": self._service.home.database.stat().st_size / MIB,
        }

    async def _all_done(self):
        query = self._service.query
        unfinished = "SELECT 1 FROM tasks WHERE ended_at IS NULL LIMIT 1"
        await eventually(lambda: not query(unfinished), timeout=_PATIENCE, interval=0.05)
        assert not query("SELECT id, cause, result FROM tasks WHERE state = 'failed'")

    def _has_only_standing_agents(self):
        sessions = self._service.tmux("list-sessions", "-F", "#S").split()
        return not any(name.startswith("claude-code") for name in sessions)
