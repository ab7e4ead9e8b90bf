"""Every comment verb, REST operation, MCP tool, CLI verb and portal view, in a home of two sizes.

The usual home has 100 threads, a fifth of them open, and 3 standing groups. Each thread has an
agent and 10 tasks, with their messages, comments and events, and some decisions and jobs. The
thread and the group that are worked on have 100 tasks each, a transcript of 0.5 MB and 20 changed
files. Memory has 200 accounts. The real service makes the first row of each kind, and the rest are
copies with seeded text. The large home has ten times all of that, and the service is started anew
on each.

The entries come from the registries, and the MCP tools from what each kind of agent is shown. One
that is refused fails its row. What only reads is asked three times, for the median, and the rest
once. The clock stops at the answer: for a comment, when the bot has carried it out or handed it to
the agent. By CLI, `memory rebuild` and `review` wait for their agents to finish. `interrupt` comes
before the agent's first output, so it is not confirmed, and takes the 2 s after which a CLI is
restarted. Processor time and SQL statements are the service's, until it is at rest again.

Growth is processor time in the large home over that in the usual one, each with 5 ms added against
noise. Where the answer or the job has grown too, the figure is divided by the greater of those two
growths. Only these name a job: the accounts of `memory export` and `memory import` by CLI, the
bytes of a transcript that is searched, and the changed files of `review_split` and of `review` by
CLI. The floor is `/health`.

`python -m tests.bench.wide [surface…]` prints every entry, with its statements and the tables that
they scan, and what is not timed and why.
"""

from statistics import median

from ..figures import Row, duration
from .sweep import SURFACES, sweep

MEDIAN_SECONDS = {"comment": 0.05, "REST": 0.02, "MCP": 0.02, "CLI": 0.2, "portal": 0.05}
SLOWEST_SECONDS = 2
MOST_GROWTH = 3


async def measure(folder):
    entries, floor = await sweep(folder, list(SURFACES))
    for row in rows(entries, floor):
        yield row


def rows(entries, floor):
    for surface in dict.fromkeys(entry.surface for entry in entries):
        own = [entry for entry in entries if entry.surface == surface]
        what, limit = f"{len(own)} entries by {surface}", MEDIAN_SECONDS[surface]
        if refused := [entry.name for entry in own if entry.problem]:
            yield Row(f"{what}: not timed", ", ".join(refused), "none", False)
        if not (own := [entry for entry in own if not entry.problem]):
            continue
        usual = median(entry.usual.seconds for entry in own)
        large = median(entry.large.seconds for entry in own)
        measured = f"{duration(usual)}, and {duration(large)} at ten times the size"
        met = max(usual, large) <= limit
        yield Row(f"{what}: median", measured, f"≤ {duration(limit)}", met, duration(floor))
        slowest = max(own, key=lambda entry: entry.large.seconds)
        yield Row(
            f"The slowest by {surface}, at ten times the size",
            f"`{slowest.name}`, {duration(slowest.large.seconds)}",
            f"≤ {duration(SLOWEST_SECONDS)}",
            slowest.large.seconds <= SLOWEST_SECONDS,
        )
        worst = max(own, key=lambda entry: entry.growth)
        measured = f"`{worst.name}`, {worst.growth:.1f} times"
        met = worst.growth <= MOST_GROWTH
        yield Row(f"The worst growth by {surface}", measured, f"≤ {MOST_GROWTH}", met)
