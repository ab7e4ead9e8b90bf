"""`crewline backup` and `restore` as commands, on the stored home with ten workspaces added.

Each is a git repository with 500 files of 8 KiB, cut from Python's own library. The service is not
running. The floor is `tar` with `gzip -1` on the same home, plus a Python that imports pydantic.
"""

import shutil
import subprocess
import sys
from itertools import count
from pathlib import Path

from tests.app.data import stored
from tests.app.installation import Installation

from . import floors
from .figures import duration, timed, timing_row

SAMPLES = 3
WORKSPACES, FILES, BYTES = 10, 500, 8192


async def measure(folder):
    crewline, numbers = Installation(folder), count()
    home = crewline.home.create()
    stored.load(max(stored.HOMES.iterdir()), home.database)
    _fill(home.places.workspaces)
    python = floors.program_run(sys.executable, "-c", "import pydantic.main", times=SAMPLES)

    def floor(script):
        def run():
            subprocess.run(["sh", "-ec", script, home.root], cwd=folder, check=True)

        return f"tar and Python {duration(min(timed(run, SAMPLES)) + python)}"

    try:
        what = f"{WORKSPACES * FILES:,} files"
        packing = floor('tar -C "$0" -cf - . | gzip -1 >floor.tar.gz')
        samples = timed(lambda: crewline.run("backup", f"{next(numbers)}.tar.gz"), SAMPLES)
        yield timing_row(f"Backup, {what}", samples, p50=3, floor=packing)
        unpacking = floor('tar -C "$(mktemp -d ./floor.XXXX)" -xzf floor.tar.gz; sync')
        samples = timed(lambda: crewline.run("restore", "0.tar.gz"), SAMPLES)
        yield timing_row(f"Restore, {what}", samples, p50=4, floor=unpacking)
    finally:
        crewline.close()


def _fill(workspaces):
    library = sorted(Path(shutil.__file__).parent.glob("*.py"))
    text = b"".join(each.read_bytes() for each in library) * 2
    for number in range(WORKSPACES):
        (clone := workspaces / f"group-{number}").mkdir(parents=True)
        subprocess.run(["git", "init", "-q", "--template=", clone], check=True)
        for index in range(FILES):
            (clone / f"{index}.py").write_bytes(text[index * BYTES :][:BYTES])
