"""From sending a message to the Enter in an agent's pane, and a burst of 500.

The service has no GitHub App. Its ten agents are `plain`, each an echo program in its sandbox that
notes when it reads the Enter, and the checksum of the text. The clock starts before the request
is written to an open connection, or before `crewline send` is started. MCP is a `tools/call` of the
per-request protocol, and older MCP one of the `initialize` handshake. Each message is sent 10 ms
after the last has arrived. The CLI has to start Python, and has the limit of its other verbs.

In the burst, ten senders each send 50 messages to an agent of their own, one as soon as the last
is answered. It lasts from the first request to the last Enter, and fails unless each message was
one prompt, whole and in order.

The floor is one synced SQLite commit of the text, and its paste by a tmux control client.

Nanasa, as quoted and not measured here: p50 552 ms and p99 580 ms, of which 500 ms is a pause
before Enter; a burst at 16.5 a second, with prompts merged and out of order.
"""

from concurrent.futures import ThreadPoolExecutor

from . import floors
from .bare_tmux import bare_tmux
from .figures import Row, duration, timing_row
from .senders import OVER_HTTP, SURFACES
from .team import TEXTS, team

AGENTS = 10
BURST = 500
SAMPLES = {"small": 100, "64 KB": 100, "1 MiB": 10}
CLI_SAMPLES = 5


async def measure(folder):
    with bare_tmux() as tmux:
        tmux.start(["floor"])
        pastes = {size: tmux.paste(["floor"], text, 20) for size, text in TEXTS.items()}
    commits = {size: floors.synced_commit(folder, text, 20) for size, text in TEXTS.items()}
    async with team(folder, AGENTS) as crew:
        crew.start()
        for size, text in TEXTS.items():
            floor = f"commit {duration(commits[size])}, paste {duration(pastes[size])}"
            for name, send in SURFACES.items():
                count = CLI_SAMPLES if name == "CLI" else SAMPLES[size]
                targets = {"p50": 0.2} if name == "CLI" else {"p50": 0.008, "p99": 0.025}
                samples = await crew.send_times(send, text, count)
                yield timing_row(f"Send by {name} → Enter, {size}", samples, floor=floor, **targets)
        for name, send in OVER_HTTP.items():
            rate = burst_rate(crew, send)
            yield Row(
                f"Burst of {BURST} over {AGENTS} agents by {name}",
                f"{rate:.0f}/s, one prompt each, in order",
                "≥ 300/s",
                rate >= 300,
                f"{1 / (commits['small'] + pastes['small']):.0f}/s, one after another",
            )


def burst_rate(crew, send):
    texts = {a: [f"step {n} for {a}" for n in range(BURST // AGENTS)] for a in crew.agents[:AGENTS]}

    def send_all(agent):
        with crew.sender() as sender:
            return min(send(sender, text, agent) for text in texts[agent])

    with ThreadPoolExecutor(AGENTS) as threads:
        began = min(threads.map(send_all, texts))
    return BURST / (crew.arrivals.all_read(texts) - began)
