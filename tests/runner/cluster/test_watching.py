"""Watching an agent that runs elsewhere, with neither machine's secrets showing."""

import asyncio
import json
from types import SimpleNamespace

import pytest
from websockets.asyncio.client import unix_connect

from crewline.app.cli.attach_remotely import Keys
from crewline.runner.cluster.calls.concealing import concealed
from crewline.runner.commands import ReadScreen, StopAgent
from crewline.runner.errors import NotFound
from crewline.runner.jobs.commands import GetJob, ListJobs
from crewline.runner.transcripts.commands import (
    ExportTranscript,
    ListTranscripts,
    LocateTask,
    ReadTranscript,
    SearchTranscript,
)
from crewline.runner.values import Checkout, Document, Secrets
from tests.support.waiting import eventually

RUNNERS, HUBS = "only-the-runner-knows-this", "only-the-hub-knows-this"


async def test_a_remote_agent_is_watched(unopened_cluster):
    async def secrets():
        return Secrets(frozenset([HUBS]))

    pool = unopened_cluster
    pool.host = SimpleNamespace(secrets=secrets, repository_names=dict)
    await pool.open()
    login = pool.integration | {"env": {"ANTHROPIC_API_KEY": RUNNERS}}
    one = await pool.join("one", integrations={"claude-code": login})
    await no_secret_shows(pool, one)
    await its_terminal_takes_keys_and_a_size(pool, one)


async def no_secret_shows(pool, one):
    job = json.dumps({"command": f"echo logged {RUNNERS} {HUBS}"})
    task = await pool.submit(
        f"run: echo {RUNNERS} {HUBS}\ncall: start_job {job}\n"
        f'call: report_progress {{"summary": "using {RUNNERS}"}}'
    )
    assert (await pool.outcome(task)).state == "done"
    await one.outcome(task)
    assert RUNNERS in repr(one.events)
    assert RUNNERS not in repr((pool.events, pool.runner.replica.views, pool.runner.secrets()))
    agent = await pool.lead()
    assert agent.progress.summary == "using [redacted]"

    [job], [transcript] = await pool.do(ListJobs()), await pool.do(ListTranscripts())
    assert transcript.agent == (await pool.do(LocateTask(task.id))).begins.agent == agent.id
    for command in (
        GetJob(job.id),
        ReadScreen(agent.id),
        ReadTranscript(agent.id),
        ExportTranscript(agent.id),
        SearchTranscript(agent.id, "echo"),
    ):
        shown = repr(await pool.do(command))
        assert "[redacted] [redacted]" in shown, command
        assert "knows-this" not in shown, command
    for query in ("only-the-hub", "only-the-runner"):
        assert not (await pool.do(SearchTranscript(agent.id, query))).hits


async def its_terminal_takes_keys_and_a_size(pool, one):
    agent = await pool.lead()
    async with (
        asyncio.timeout(60),
        pool.runner.terminal(agent.id, sizing=True) as socket,
        unix_connect(str(socket), "ws://ttyd/ws", subprotocols=["tty"]) as ttyd,
    ):
        await ttyd.send(b'{"columns": 100, "rows": 30}')
        await ttyd.send(b"0typed from afar")
        await ttyd.send(b'1{"columns": 90, "rows": 30}')
        seen = b""
        while b"afar" not in seen:
            seen += (await ttyd.recv())[1:]
        await eventually(lambda: one.in_pane(agent, "display", "-p", "#{window_width}") == "90\n")
    await eventually(lambda: not list(one.places.runtime.glob("ttyd-*")))
    assert not socket.exists()
    await pool.do(StopAgent(agent.id))
    with pytest.raises(NotFound, match="no terminal"):
        async with pool.runner.terminal(agent.id):
            pass


def test_names_are_left_as_they_are():
    checkout = Checkout("postgres", "postgres-16", name="acme/postgres")
    assert concealed(checkout, ["postgres"]) is checkout
    masked = concealed((Document("postgres", "it is postgres"),), ["postgres"])
    assert masked == (Document("postgres", "it is [redacted]"),)


@pytest.mark.parametrize(
    ("typed", "passed", "leaves"),
    [
        ([b"add\x02", b"dlater"], b"add", True),
        ([b"\x1b[27;5;98~D"], b"", True),
        ([b"\x02\x02d", b"\x02x"], b"\x02d\x02x", False),
    ],
)
def test_the_keys_that_leave_an_attached_terminal(typed, passed, leaves):
    keys = Keys()
    assert (b"".join(map(keys.passed, typed)), keys.leaves) == (passed, leaves)
