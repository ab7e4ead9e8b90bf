"""From a clone on this machine to a checkpoint, and back. Hub and runners do it alike."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from crewline.runner.cluster.checkpoints.messages import MAX_CHECKPOINT_MIB, Checkpoint
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.history import parcel, snapshots
from crewline.runner.history.work_tree import WorkTree
from crewline.runner.pool import roster
from crewline.runner.pool.parts import Parts
from crewline.runner.tasks import ledger
from crewline.runner.workspaces import record as records
from crewline.runner.workspaces.git import GitError


@contextmanager
def scratch_file(parts: Parts) -> Iterator[Path]:
    """A start of the service clears those that a crash has left."""
    (mirrors := parts.launcher.places.mirrors).mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=mirrors, prefix=".quarantine-") as folder:
        yield Path(folder, "checkpoint")


async def record(parts: Parts, group: str, file: Path, snapshot: str | None) -> Checkpoint | None:
    """Of that snapshot, or else of the files as they are now. None if it has no clone."""
    checkout, _ = await roster.workspace_of(parts.db, group)
    if not (checkout and (tree := await parts.snapshots.work_tree(group))):
        return None
    try:
        snapshot = snapshot or await tree.snapshot()
        start, foundations = await parcel.pack(tree, snapshot, file)
    except GitError as error:
        raise UserError(f"No checkpoint of `{group}` could be taken: {error}") from None
    if file.stat().st_size > MAX_CHECKPOINT_MIB << 20:
        raise TooLarge(f"The work of `{group}` is over {MAX_CHECKPOINT_MIB} MiB: no checkpoint.")
    known = records.load(tree.path)
    if known.export:
        start, foundations = known.export, (known.export,)
    checkout = replace(checkout, trusted=checkout.trusted and not known.untrusted)
    return Checkpoint(group, snapshot, checkout, start, foundations)


async def remake(parts: Parts, checkpoint: Checkpoint, file: Path) -> None:
    """The group's next task runs the set-up command, on the files as they were."""
    group, checkout, start = checkpoint.group, checkpoint.checkout, checkpoint.start
    worksites = parts.launcher.worksites
    workspaces = worksites.workspaces
    await roster.group_row(parts.db, group)
    path, mirror = workspaces.path(group), workspaces.mirror(checkout.repository)
    if path.is_dir() and records.load(path).checkpoint == checkpoint.snapshot:
        return
    running = await roster.live_runs(parts.db)
    if any(row["id"] in running for row in await roster.addresses(parts.db, group)):
        raise UserError(f"`{group}` has an agent running, so its workspace is not replaced.")
    await parts.snapshots.taken(group)
    await mirror.catch_up(*checkpoint.foundations)
    await workspaces.make_room(group, checkout.repository)
    # Its ref may be gone by now, and an agent may have pointed `start` anywhere.
    first = replace(checkout, ref=None, commit=start if await mirror.holds(start or "") else None)
    prepared = await workspaces.prepare(group, first, set_up=False)
    try:
        await parcel.unpack(WorkTree(path, workspaces.borrowed(checkout), worksites.sandbox), file)
    except GitError as error:
        raise UserError(f"The checkpoint of `{group}` could not be opened: {error}") from None
    async with parts.db.write() as tx:
        await tx.run(
            "UPDATE groups SET checkout = ?, checkout_instructions = ? WHERE id = ?",
            (ledger.stored(checkout), prepared.instructions, group),
        )
        await snapshots.forget_all(tx, group)
    records.save(path, replace(records.load(path), checkpoint=checkpoint.snapshot))
    parts.snapshots.begin(group)
