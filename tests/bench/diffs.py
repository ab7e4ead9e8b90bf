"""Reading a change of 5,000 files from the mirror, with every file's counts and hunks.

Each file has 60 lines. Of every ten, seven change in two places, one is renamed and changed, one is
removed and one is new. The floor is `git diff` of the same two commits, with its output unread.
"""

import subprocess
import time
from statistics import median

from crewline.runner.shipping.diffs import read_diff
from crewline.runner.shipping.store import Store
from crewline.runner.workspaces.git import environment

from .figures import duration, timed, timing_row

FILES = 5000
ROUNDS = 5


async def measure(folder):
    mirror = folder / "mirror.git"
    git, old, new = large_change(mirror)
    samples = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        files = await read_diff(Store(mirror), old, new, hunks=True)
        samples.append(time.perf_counter() - began)
        assert len(files) == FILES
    floor = duration(median(timed(lambda: git("diff", old, new), ROUNDS)))
    yield timing_row(f"Diff of {FILES:,} files, with hunks", samples, p50=1.0, floor=floor)


def large_change(mirror):
    def git(*arguments, stdin=b""):
        argv = ["git", f"--git-dir={mirror}", *arguments]
        return subprocess.check_output(argv, input=stdin, env=environment())

    git("init", "--quiet", "--bare")
    git("fast-import", "--quiet", stdin=_commit("old") + _commit("new"))
    old, new = git("rev-parse", "old", "new").decode().split()
    return git, old, new


def _commit(side):
    stream = f"commit refs/heads/{side}\ncommitter A <a@example.com> 0 +0000\ndata 0\n"
    for number in range(FILES):
        if number % 10 == (0 if side == "old" else 1):
            continue
        lines = [f"{hash((number, line)):x} = {line}\n" for line in range(60)]
        if side == "new":
            lines[10] = lines[40] = "changed = True\n"
        top, text = side if number % 10 == 2 else "src", "".join(lines)
        stream += f"M 100644 inline {top}/{number // 100}/{number}.py\ndata {len(text)}\n{text}\n"
    return stream.encode()
