"""What `/crew undo` needs of a CLI that is pasted into before its clone has been recorded."""

import math
from pathlib import Path
from unittest.mock import patch

from crewline.runner.history.commands import UndoTask
from crewline.runner.history.work_tree import WorkTree
from crewline.runner.integrations import KINDS
from tests.support.waiting import eventually


async def waits_at_its_prompt_for_the_snapshot(rig):
    if not KINDS[rig.recipe.kind].waits_at_prompt:
        return
    go, file, snapshot, held = rig.scratch / "go", rig.workspace / "turn", WorkTree.snapshot, []

    async def slow_snapshot(tree, **options):
        if file.exists() and not held:
            held.append(await eventually(lambda: _waiting_hooks(rig), timeout=30))
        return await snapshot(tree, **options)

    with (
        patch.object(WorkTree, "snapshot", slow_snapshot),
        patch("crewline.runner.pool.undo_point._QUICK_SECONDS", math.inf),
        patch("crewline.runner.pool.undo_point._LONGEST_HOLD_SECONDS", 600),
    ):
        await rig.submit(f"run: until test -e {go}; do sleep 0.02; done")
        await rig.submit(f"run: echo before > {file}")
        last = await rig.submit(f"run: echo after > {file}")
        go.touch()
        assert (await rig.outcome(last)).state == "done"
    assert held
    assert file.read_text() == "after\n"
    assert (await rig.do(UndoTask(last.group))).task == last.id
    assert file.read_text() == "before\n"


def _waiting_hooks(rig):
    folders = [f":{run.stat().st_ino} " for run in (rig.places.runtime / "runs").iterdir()]
    waiting = (line for line in Path("/proc/locks").read_text().splitlines() if "->" in line)
    return [line for line in waiting if any(folder in line for folder in folders)]
