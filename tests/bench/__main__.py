import argparse
import asyncio
import importlib
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

from tests.support import tools

from . import GROUPS, machine, page
from .figures import Row
from .table import markdown

FAILED = "it failed"


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.bench")
    parser.add_argument("groups", nargs="*", help=f"default: {' '.join(GROUPS)}")
    parser.add_argument("--methods", action="store_true", help="describe them, and run nothing")
    parser.add_argument("--write", action="store_true", help="renew docs/performance.md")
    options = parser.parse_args()
    if options.write and (options.groups or options.methods):
        parser.error("`--write` goes alone, as the page is of one whole run")
    if unknown := [name for name in options.groups if name not in GROUPS]:
        parser.error(f"there is no group `{unknown[0]}`. Choose from: {', '.join(GROUPS)}")
    groups = {name: importlib.import_module(f"{__package__}.{name}") for name in GROUPS}
    chosen = {name: groups[name] for name in options.groups or GROUPS}
    if options.methods:
        print(page.methods(chosen))
        return
    if options.write:
        page.written_by_hand(page.FILE.read_text())  # It had better fail before the run.
    tools.put_on_path()
    hardware = machine.describe()
    try:
        rows = asyncio.run(measure(chosen))
    except (KeyboardInterrupt, asyncio.CancelledError):
        sys.exit("Interrupted.")
    print(f"\n{markdown(rows)}\n\n{hardware}")
    if options.write:
        _write(hardware, rows, chosen)
    if any(row.measured == FAILED for row in rows):
        sys.exit(1)


def _write(hardware, rows, groups):
    page.FILE.write_text(page.renewed(page.FILE.read_text(), hardware, rows, groups))
    print(f"\nWrote {page.FILE}. See that the README's figures still agree with it.")
    if missed := [row for row in rows if not row.met]:
        print(f"`Where it falls short` should explain these:\n\n{markdown(missed)}")


async def measure(groups):
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, asyncio.current_task().cancel)
    rows = []
    for name, group in groups.items():
        began = time.monotonic()
        print(f"{name}…", end=" ", file=sys.stderr, flush=True)
        try:
            with tempfile.TemporaryDirectory(prefix="crewline-bench-") as folder:
                rows += [row async for row in group.measure(Path(folder).resolve())]
        except Exception:  # The other groups' figures are still worth having.
            traceback.print_exc()
            rows.append(Row(f"The group `{name}`", FAILED, "it runs", False))
        print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)
    return rows


main()
