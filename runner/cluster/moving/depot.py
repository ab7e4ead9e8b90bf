"""The hub's copy of each remote group's luggage, which is all that it has of a lost runner."""

from dataclasses import replace

from pydantic import TypeAdapter

from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.commons import warrants
from crewline.runner.cluster.directory import Directory, Misplaced
from crewline.runner.cluster.moving.luggage import Head, Letter, Luggage, OpenTask, Past, Repacking
from crewline.runner.cluster.vetting import Vetting
from crewline.runner.errors import UserError
from crewline.runner.storage import Reader, Transaction
from crewline.runner.tasks import admission
from crewline.runner.values import NO_MEMORY, Checkout, MemoryAccess

MAX_MIB_OF_ONE_GROUP = 32

_HEAD, _PAST = TypeAdapter(Head), TypeAdapter(Past)
_TASK, _LETTER = TypeAdapter(OpenTask), TypeAdapter(Letter)


async def store(tx: Transaction, change: Repacking) -> None:
    group = change.group
    pieces = [("head", 0, _HEAD.dump_json(change.head))] if change.head else []
    pieces += [("past", 0, _PAST.dump_json(change.past))] if change.past else []
    pieces += [("task", each.task.id, _TASK.dump_json(each)) for each in change.tasks]
    pieces += [("letter", each.number, _LETTER.dump_json(each)) for each in change.letters]
    held = await tx.all(
        "SELECT kind, number, length(piece) FROM luggage WHERE group_id = ?", (group,)
    )
    sizes = {(kind, number): size for kind, number, size in held}
    for number in {n for kind, n in sizes if kind == "letter"} - set(change.waiting):
        del sizes["letter", number]
        await _drop(tx, group, "letter", number)
    room = (MAX_MIB_OF_ONE_GROUP << 20) - sum(sizes.values())
    for kind, number, piece in pieces:
        growth = len(piece) - sizes.get((kind, number), 0)
        if growth <= room and 0 <= number < 2**62:
            room -= growth
            await tx.run("REPLACE INTO luggage VALUES (?, ?, ?, ?)", (group, kind, number, piece))


async def drop_task(tx: Transaction, group: str, task: int) -> None:
    await _drop(tx, group, "task", task)


async def fetch(db: Reader, vetting: Vetting, group: str, *, whole: bool) -> Luggage | None:
    """Another machine acts on it, so it is held to what the hub gave that group."""
    rows = await db.all(
        "SELECT kind, piece FROM luggage WHERE group_id = ? AND (? OR kind = 'head')"
        " ORDER BY kind, number",
        (group, whole),
    )

    def pieces(kind: str) -> list[bytes]:
        return [piece for each, piece in rows if each == kind]

    directory = vetting.directory
    placement = directory.placement(group)
    head = next(map(_HEAD.validate_json, pieces("head")), None)
    if not (placement and head and head.seats):
        return None
    tasks = [
        await _vetted(vetting, group, each) for each in map(_TASK.validate_json, pieces("task"))
    ]
    letters = map(_LETTER.validate_json, pieces("letter"))
    return Luggage(
        group,
        replace(head, checkout=await _granted(db, directory, group, head.checkout)),
        next(map(_PAST.validate_json, pieces("past")), Past()),
        tuple(filter(None, tasks)),
        tuple(each for each in letters if each.draft.group == group),
        placement.parent,
        placement.standing,
    )


async def _vetted(vetting: Vetting, group: str, open_task: OpenTask) -> OpenTask | None:
    db, directory, request = vetting.db, vetting.directory, open_task.request
    known = await remote_tasks.get(db, open_task.task.id)
    if (known and known.ended_at) or {request.group, open_task.task.group} != {group}:
        return None
    checkout = await _granted(db, directory, group, request.checkout)
    try:
        admission.check(request)
        await vetting.check(replace(open_task.task, data=request.data, owner=request.owner))
        for key, data in [
            (request.key, request.data),
            *((m.key, m.data) for m in open_task.merges),
        ]:
            await vetting.require_key(key)
            await vetting.require_owner(request.owner, data)
        if request.checkout and not checkout:
            raise Misplaced("It names a repository that the group was not given.")
    except UserError:
        return None
    asked = request.memory or MemoryAccess()
    rightful = await warrants.handed(db, directory, directory.top_of(group))
    is_given = MemoryAccess(asked.read, asked.write) in (each.asked for each in rightful)
    memory = request.memory if is_given or not request.memory else NO_MEMORY
    return replace(
        open_task,
        task=replace(open_task.task, key=request.key, owner=request.owner, data=request.data),
        request=replace(request, checkout=checkout, memory=memory, target=None),
    )


async def _granted(
    db: Reader, directory: Directory, group: str, checkout: Checkout | None
) -> Checkout | None:
    if not (checkout and (grant := directory.grants_of(group).get(checkout.repository))):
        return None
    trusted = checkout.trusted and not grant.untrusted and (grant.privileged or checkout.export)
    given = await warrants.last_checkout(db, group, directory.top_of(group))
    public, asked_in = (given.public, given.asked_in) if given else (False, None)
    return replace(checkout, name=grant.name, trusted=trusted, public=public, asked_in=asked_in)


async def _drop(tx: Transaction, group: str, kind: str, number: int) -> None:
    await tx.run(
        "DELETE FROM luggage WHERE (group_id, kind, number) = (?, ?, ?)", (group, kind, number)
    )
