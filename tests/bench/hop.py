"""What the way to another machine adds.

A hub, its broker and one runner are three processes, joined by TLS over loopback, so a real
network adds its own delay. Each machine has one stand-in agent in its sandbox. Requests go to the
hub's REST API, for the two agents in turn, each once the last has been answered. A figure is the
remote agent's median less the local one's.

A message and a task are timed from before the request opens its connection until the
agent reads the Enter. A result is timed from the task's `ended_at` until a reader of the hub's
`/api/events` has its `TaskEnded`. The agent takes 30 ms over each request. Before it pastes a task,
a runner also asks the hub for notes from memory, which is a second round trip.

The floor is a request and its reply between two nats-py clients in one process, through the same
broker over TLS, without JetStream. A result also needs a second synced commit, on the hub.
"""

import asyncio
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from statistics import median
from time import perf_counter

import nats

from crewline.app.cluster.keys import broker_of
from crewline.runner.cluster import dialling
from crewline.runner.cluster.broker_config import Keys
from tests.support.fleet import Fleet
from tests.support.waiting import eventually

from . import floors
from .event_stream import event_stream
from .figures import Row, duration
from .rig import PATIENCE, rig, take_arrival
from .senders import Sender

SAMPLES = 30
TARGET = 0.005
_TEXT = "sleep: 0.03"
_LOG = "prompts.jsonl"


async def measure(folder):
    with rig(folder, transport="poll") as hub, Fleet(hub) as fleet:
        del hub.config["github"]
        hub.config["integrations"]["claude-code"]["env"]["STANDIN_LOG"] = f"~/{_LOG}"
        hub.config |= {
            "memory": {"learn": False},
            "roles": {"far": {"runs_on": ["far"]}},
            "groups": {
                "local": {"agents": [{"id": "near"}]},
                "remote": {"agents": [{"id": "far", "role": "far"}]},
            },
        }
        await hub.start()
        await fleet.join(other=["far"])
        await eventually(lambda: len(hub.groups()) == 2)
        for group in hub.groups():
            await asyncio.to_thread(fleet.api, f"/groups/{group['id']}/start", {})
        samples = await _samples(hub, {"local": hub, "remote": fleet.runners["other"]})
        floor = f"NATS round trip {duration(await _round_trip(hub))}"
    commit = f", commit {duration(floors.synced_commit(folder, _TEXT))}"
    for what, by_place in samples.items():
        local, remote = (median(by_place[place][1:]) for place in ("local", "remote"))
        yield Row(
            f"The hop to a runner: {what}",
            f"adds {duration(remote - local)}: p50 {duration(remote)} there,"
            f" {duration(local)} on the hub (n = {SAMPLES})",
            f"adds ≤ {duration(TARGET)}",
            remote - local <= TARGET,
            floor + ("" if what.startswith("message") else commit),
        )


async def _samples(hub, machines):
    """The first of each has had to start the agent, or to load code."""
    samples = defaultdict(lambda: defaultdict(list))
    with closing(Sender(hub, None)) as sender:
        async with event_stream(hub) as next_event, asyncio.timeout(3 * PATIENCE):
            for group, machine in list(machines.items()) * (SAMPLES + 1):
                for kind, end in (("message", "DeliveryEnded"), ("task", "TaskEnded")):
                    began, _ = sender.post(f"/api/groups/{group}/{kind}s", {"text": _TEXT})
                    sender.close()
                    event = await next_event(end)
                    [log] = machine.home.places.agents.glob(f"*/home/{_LOG}")
                    samples[f"{kind} → Enter"][group].append(take_arrival(log, _TEXT) - began)
                    await asyncio.sleep(0.03)
                samples["result → event"][group].append(event["seen"] - event["task"]["ended_at"])
    return samples


async def _round_trip(hub):
    broker = broker_of(hub.home, hub.config["cluster"]["url"])
    credential = replace(
        broker.credential("other"), secret=Keys.load(hub.home.hub_keys_file).hub_secret
    )
    asker, answerer = [await nats.connect(**dialling.options(credential, "hub")) for _ in range(2)]

    async def answer(message):
        await message.respond(message.data)

    await answerer.subscribe("floor", cb=answer)
    await answerer.flush()
    samples = []
    for _ in range(100):
        await asyncio.sleep(0.002)
        began = perf_counter()
        await asker.request("floor", _TEXT.encode(), timeout=PATIENCE)
        samples.append(perf_counter() - began)
    for client in (asker, answerer):
        await dialling.hang_up(client)
    return median(samples)
