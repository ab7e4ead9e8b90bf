"""Works out what a task reads and contributes to.

It is worked out at each use and not at admission, since a preparer or a merge can change a task's
checkout, and a change of settings should hold at once.
"""

import re

from pydantic import TypeAdapter

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.memory.values import (
    SHARED,
    Audiences,
    Circumstances,
    group_audience,
    repository_audience,
)
from crewline.runner.settings import AudienceSettings, RunnerSettings
from crewline.runner.values import Checkout, MemoryAccess

_KEY = r"[\w-]{1,200}"
AUDIENCE = re.compile(rf"(group:)?{_KEY}|repository:{_KEY}(@{_KEY}|\.public)?", re.ASCII)
MAX_AUDIENCES = 20
MAX_RELATED = 50
MAX_HINT_CHARACTERS = 64_000

ACCESS = TypeAdapter(MemoryAccess)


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


def of(settings: RunnerSettings, task: Circumstances) -> Audiences:
    """A subtask contributes to none, as what it finds goes to its parent."""
    if task.isolated or not settings.memory.enabled:
        return Audiences()
    usual = by_default(settings, task.top, task.checkout, lasting=task.lasting)
    if task.parent:
        above, alike = (
            of(settings, task.parent),
            _origin(task.checkout) == _origin(task.parent.checkout),
        )
        return Audiences(tuple(each for each in above.read if alike or each in usual.read))
    asked = task.asked
    read = usual.read if asked.read is None else asked.read
    return Audiences(read, usual.write if asked.write is None else asked.write or None)


def _chosen(chosen: AudienceSettings, own: tuple[str, ...], written: str | None) -> Audiences:
    read = (each for name in chosen.read for each in (own if name == "own" else (name,)))
    write = {"own": written, "none": None}.get(chosen.write, chosen.write)
    return Audiences(tuple(dict.fromkeys(read)), write)


def _origin(checkout: Checkout | None) -> tuple[str, bool] | None:
    return (checkout.repository, checkout.trusted) if checkout else None
