import argparse
import asyncio
import signal
import tempfile
from pathlib import Path

from ..figures import duration
from ..table import markdown
from . import rows
from .sweep import SURFACES, sweep


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench.wide")
    parser.add_argument("surfaces", nargs="*", help=f"default: {' '.join(SURFACES)}")
    chosen = parser.parse_args().surfaces or list(SURFACES)
    if unknown := [name for name in chosen if name not in SURFACES]:
        parser.error(f"there is no surface `{unknown[0]}`. Choose from: {', '.join(SURFACES)}")
    entries, floor = asyncio.run(_sweep(chosen))
    print("| Surface | Entry | Time | Processor | Statements | Bytes | Growth | Scans |")
    print("| --- " * 8 + "|")
    for entry in entries:
        print("|", " | ".join([entry.surface, f"`{entry.name}`", *_cells(entry)]), "|")
    print("\nNot timed:\n")
    for surface in chosen:
        for name, why in SURFACES[surface].NOT_TIMED.items():
            print(f"- {surface} `{name}`: {why}")
    print(f"\n{markdown(list(rows(entries, floor)))}")


async def _sweep(surfaces):
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    with tempfile.TemporaryDirectory(prefix="crewline-bench-") as folder:
        return await sweep(Path(folder).resolve(), surfaces)


def _cells(entry):
    if entry.problem:
        return [entry.problem]
    forms = {"seconds": duration, "processor": duration, "statements": str, "size": str}
    pairs = [
        f"{form(getattr(entry.usual, name))} → {form(getattr(entry.large, name))}"
        for name, form in forms.items()
    ]
    return [*pairs, f"{entry.growth:.1f}", ", ".join(sorted(entry.large.scans))]


main()
