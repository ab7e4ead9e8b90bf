"""A group of 50 agents, and one of 500: starting, sending, resting and stopping.

The service has no GitHub App, and the agents are the sandboxed echo programs of `messages`.

- Start: one REST call, until it is answered and every program runs. Each is a Python that starts,
  as it is in the floor: the same programs in bare tmux, in sandboxes of one mount and no relay.
- Broadcast: until the last agent has read the Enter. The floor is one tmux client that pastes.
- Idle: the processor time of the service, tmux and all in the sandboxes, over 10 s, by the
  scheduler's count in nanoseconds.
- Memory: PSS after all that, so with the MCP SDK loaded. The first figure is the service and tmux.
  The second is bubblewrap and the relay, for each agent. The echo programs are in neither.
- Stop: one REST call, until it is answered and the agent's processes are gone.

With 500, a cost that goes with the number of agents may be ten times as high, and no other higher.

Nanasa at 50, as quoted and not measured here: start 9.4 s, broadcast 3.4 s, idle 110% of a core,
230 MiB, and no answer to a stop in 120 s.
"""

import asyncio
import time
from pathlib import Path

import psutil

from tests.support.deployment import is_running
from tests.support.waiting import eventually

from .bare_tmux import bare_tmux
from .figures import Row, duration, timing_row
from .senders import SURFACES
from .team import TEXTS, team

SIZES = (50, 500)
IDLE_SECONDS = 10
STOPS = 10
MIB = 2**20


async def measure(folder):
    for size in SIZES:
        async with team(folder / str(size), size) as crew:
            async for row in _rows(crew, size, growth=size // SIZES[0]):
                yield row


async def _rows(crew, size, growth):
    text = TEXTS["small"]
    with bare_tmux() as tmux:
        start, paste = tmux.start(crew.agents), tmux.paste(crew.agents, text, 5)
    await asyncio.sleep(growth / 2)  # for the kernel to take the floor's sandboxes down
    took, limit = crew.start(), 2 * growth
    yield Row(
        f"Start {size} agents", duration(took), f"≤ {limit} s", took <= limit, duration(start)
    )
    for name, send in SURFACES.items():
        samples = await crew.send_times(send, text, max(3, 10 // growth), to_all=True)
        what = f"Broadcast to {size} by {name}"
        yield timing_row(what, samples, p50=0.15 * growth, floor=f"paste {duration(paste)}")
    samples = await crew.send_times(SURFACES["REST"], text, 100)
    yield timing_row(f"Send by REST → Enter, one of {size}", samples, p50=0.008, p99=0.025)
    yield await _idle(crew, size)
    for row in _memory(crew, size, growth):
        yield row
    samples = [await _stop(crew, agent) for agent in crew.agents[:STOPS]]
    yield timing_row(f"Stop one agent of {size}", samples, p50=0.1)


async def _idle(crew, size):
    await asyncio.sleep(2)
    processes = crew.service.processes()
    before, began = _seconds_used(processes), time.monotonic()
    await asyncio.sleep(IDLE_SECONDS)
    share = (_seconds_used(processes) - before) / (time.monotonic() - began)
    return Row(f"Idle, {size} agents", f"{share:.2%} of a core", "≤ 0.5%", share <= 0.005)


def _seconds_used(processes):
    threads = (file for each in processes for file in Path(f"/proc/{each.pid}/task").iterdir())
    return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 1e9


def _memory(crew, size, growth):
    server = psutil.Process(int(crew.service.tmux("display", "-p", "#{pid}")))
    in_panes = set(server.children(recursive=True))
    programs = {each for each in in_panes if each.cmdline() == crew.arrivals.command}
    assert len(programs) == size
    own, limit = _pss(set(crew.service.processes()) - in_panes), 115 * growth
    yield Row(
        f"Memory of the service and tmux, {size} agents",
        f"{own:.0f} MiB",
        f"≤ {limit} MiB",
        own <= limit,
    )
    each = _pss(in_panes - programs) / size
    yield Row(f"Memory of each sandbox, {size} agents", f"{each:.2f} MiB", "≤ 1.5 MiB", each <= 1.5)


def _pss(processes):
    return sum(process.memory_full_info().pss for process in processes) / MIB


async def _stop(crew, agent):
    pane = psutil.Process(int(crew.service.tmux("display", "-pt", f"={agent}:", "#{pane_pid}")))
    processes = [pane, *pane.children(recursive=True)]
    with crew.sender() as sender:
        began, _ = sender.post(f"/api/agents/{agent}/stop")
    await eventually(lambda: not any(map(is_running, processes)), interval=0.001)
    return time.time() - began
