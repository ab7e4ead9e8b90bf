"""Works out what a task reads and contributes to.

It is worked out at each use and not at admission, since a preparer or a merge can change a task's
checkout, and a change of settings should hold at once.
"""

import re
from dataclasses import dataclass

from pydantic import TypeAdapter

from crewline.runner.errors import NotFound, TooLarge, UserError
from crewline.runner.memory.values import SHARED, Audiences, group_audience, repository_audience
from crewline.runner.settings import AudienceSettings, RunnerSettings
from crewline.runner.storage import Reader
from crewline.runner.values import Checkout, MemoryAccess

_KEY = r"[\w-]{1,200}"
AUDIENCE = re.compile(rf"(group:)?{_KEY}|repository:{_KEY}(@{_KEY}|\.public)?", re.ASCII)
MAX_AUDIENCES = 20
MAX_RELATED = 50
MAX_HINT_CHARACTERS = 64_000

ACCESS = TypeAdapter(MemoryAccess)
_CHECKOUT = TypeAdapter(Checkout)


@dataclass(frozen=True)
class Standing:
    """Where a task stands, as far as memory goes."""

    audiences: Audiences
    asked: MemoryAccess
    groups: tuple[str, ...]
    """Its own, and then its top group if it has one."""
    title: str
    checkout: Checkout | None


def check(access: MemoryAccess) -> None:
    named = (*(access.read or ()), *filter(None, [access.write]))
    if len(access.read or ()) > MAX_AUDIENCES or len(access.related) > MAX_RELATED:
        raise TooLarge(f"A task reads {MAX_AUDIENCES} audiences and {MAX_RELATED} related groups.")
    if sum(map(len, (*access.hints, *access.related))) > MAX_HINT_CHARACTERS:
        raise TooLarge(f"A task's hints take up to {MAX_HINT_CHARACTERS:,} characters.")
    if not all(map(AUDIENCE.fullmatch, named)):
        raise UserError("An audience's name is made of letters, digits, `-` and `_`.")
    if access.write == SHARED:
        raise UserError(f"Only operators write to `{SHARED}`.")


def by_default(
    settings: RunnerSettings, group: str, checkout: Checkout | None, *, lasting: bool = True
) -> Audiences:
    """`group` is a top group. One that is not `lasting` has nobody to remember anything for."""
    if not settings.memory.enabled:
        return Audiences()
    here = group_audience(group)
    if checkout is None:
        chosen = settings.groups[group].memory if group in settings.groups else AudienceSettings()
        return _chosen(chosen, (here,), here if lasting else None)
    code = repository_audience(checkout.repository, public=checkout.public)
    own = (code, repository_audience(checkout.repository, public=True))
    chosen = settings.repository(checkout.name).memory
    if not checkout.trusted:
        # An outsider's code can steer the agent: into telling what it read, or teaching the rest.
        harmless = {"own": (here, code) if checkout.public else (here,), SHARED: (SHARED,)}
        read = tuple(each for name in chosen.read for each in harmless.get(name, ()))
        return Audiences(read, here if lasting and chosen.write != "none" else None)
    if checkout.asked_in:
        # What is said in one repository about another's code is for neither's other threads.
        both = repository_audience(checkout.repository, checkout.asked_in)
        read = _chosen(chosen, (both, *own), None).read
        return Audiences(read, None if chosen.write == "none" else both)
    return _chosen(chosen, own, code)


async def of_group(
    db: Reader, settings: RunnerSettings, group: str, checkout: Checkout | None = None
) -> Audiences:
    row = await db.one("SELECT top, checkout, disposable FROM groups WHERE id = ?", (group,))
    if row is None:
        return by_default(settings, group, checkout)
    checkout = checkout or (row["checkout"] and _CHECKOUT.validate_json(row["checkout"]))
    return by_default(settings, row["top"] or group, checkout, lasting=not row["disposable"])


async def of_task(db: Reader, settings: RunnerSettings, task: int) -> Audiences:
    """A subtask contributes to none, as what it finds goes to its parent."""
    return (await standing(db, settings, task)).audiences


async def standing(db: Reader, settings: RunnerSettings, task: int) -> Standing:
    row = 0 < task < 2**63 and await db.one(
        "SELECT t.memory, t.parent, t.group_id, t.lane, g.disposable, top.title, s.isolated,"
        " coalesce(t.checkout, g.checkout) AS checkout"
        " FROM tasks t JOIN groups g ON g.id = t.group_id JOIN groups top ON top.id = t.lane"
        " LEFT JOIN subtasks s ON s.id = t.id WHERE t.id = ?",
        (task,),
    )
    if not row:
        raise NotFound(f"There is no task {task}.")
    asked = ACCESS.validate_json(row["memory"]) if row["memory"] else MemoryAccess()
    checkout = row["checkout"] and _CHECKOUT.validate_json(row["checkout"])
    usual = by_default(settings, row["lane"], checkout, lasting=not row["disposable"])
    if row["isolated"] or not settings.memory.enabled:
        audiences = Audiences()
    elif row["parent"]:
        above = await standing(db, settings, row["parent"])
        alike = _origin(checkout) == _origin(above.checkout)
        audiences = Audiences(tuple(a for a in above.audiences.read if alike or a in usual.read))
    else:
        read = usual.read if asked.read is None else asked.read
        audiences = Audiences(read, usual.write if asked.write is None else asked.write or None)
    groups = tuple(dict.fromkeys((row["group_id"], row["lane"])))
    return Standing(audiences, asked, groups, row["title"], checkout)


def _chosen(chosen: AudienceSettings, own: tuple[str, ...], written: str | None) -> Audiences:
    read = (each for name in chosen.read for each in (own if name == "own" else (name,)))
    write = {"own": written, "none": None}.get(chosen.write, chosen.write)
    return Audiences(tuple(dict.fromkeys(read)), write)


def _origin(checkout: Checkout | None) -> tuple[str, bool] | None:
    return (checkout.repository, checkout.trusted) if checkout else None
