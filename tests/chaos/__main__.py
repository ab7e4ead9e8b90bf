"""python -m tests.chaos [--cluster] [--seed 1] [--commands 2000] [--threads 50] [--minutes N]"""

import argparse
import asyncio
import math
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.support import tools
from tests.support.lan import Lan

from . import tally
from .plan import CLUSTER_KILLS, KILLS, MISHAPS, plan
from .run import chaos

COMMANDS_PER_KILL = 25
COMMANDS_PER_MISHAP = 8
SHOWN = 10


async def main(folder, seed, count, threads, lan, **limits):
    began = time.monotonic()

    def say(line):
        print(f"{time.monotonic() - began:5.0f} s  {line}", flush=True)

    troubles = count // COMMANDS_PER_KILL, count // COMMANDS_PER_MISHAP
    commands = plan(seed, count, threads, *troubles, CLUSTER_KILLS if lan else KILLS)
    say(f"Seed {seed}: {count:,} commands over {threads} threads, in {folder}")
    async with chaos(folder, commands, seed, lan=lan, say=say, **limits) as run:
        say(f"At rest after {len(run.commands):,} commands")
        faults, strays = tally.faults(run), run.havoc.end_strays()
        mishaps = Counter(t for command in run.commands for t in command.troubles if t in MISHAPS)
        _show("Written", Counter(command.kind for command in run.commands))
        _show("Troubles", {**run.havoc.kills, **mishaps})
        _show("Outcomes", tally.outcomes(run))
        counts = {name: len(cases) for name, cases in faults.items()}
        counts |= {
            "More failures than kills": tally.excess_failures(run),
            "Stray processes": strays,
        }
        _show("Must be 0", counts)
        for cases in faults.values():
            print(*(f"{case}\n" for case in cases[:SHOWN]), sep="", end="")
        if any(counts.values()):
            (folder / "threads.txt").write_text("\n".join(map(_conversation, run.issues)))
    return not any(counts.values())


def _show(heading, counts):
    print(f"\n{heading}", *(f"{n:7,}  {name}" for name, n in counts.items()), sep="\n", flush=True)


def _conversation(issue):
    return "\n".join(f"#{issue.number} {c.id} {c} {c.bot_reactions}" for c in issue.comments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tests.chaos")
    parser.add_argument("--cluster", action="store_true", help="with three runners")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--commands", dest="count", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=50)
    parser.add_argument("--patience", type=float, default=120, help="seconds without a verdict")
    parser.add_argument("--minutes", type=float, default=math.inf, help="write no more after this")
    if parser.parse_args().cluster:
        parser.set_defaults(count=600, threads=15)
    given = vars(parser.parse_args())
    lan = Lan() if given.pop("cluster") else None
    tools.put_on_path()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that nothing is left running
    folder = Path(tempfile.mkdtemp(prefix="crewline-chaos-"))
    if not asyncio.run(main(folder, lan=lan, **given)):
        sys.exit(f"\nFailed. The home, its log and the threads are kept in {folder}")
    shutil.rmtree(folder)
