"""Which agents may go on with their next task. Pure."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Claim:
    """An agent asks for one task at a time, so the length of its queue costs nothing here."""

    agent: str
    task: int
    root: int
    """The task at the top of its tree. A tree takes one slot, however many of it run."""
    lane: str
    """The group that it takes turns as."""
    workspace: str
    background: bool = False
    slotless: bool = False
    paused: bool = False
    """It waits for a person in mid-turn. That frees its slot, but it may write at any moment."""
    stalled: bool = False
    """Its agent has no run, and `limits.live_agents` allows none."""
    pinned: bool = False
    """Its agent has a run that cannot hibernate to make room for another."""


def schedule(
    claims: Collection[Claim], holders: Collection[str], cap: int, served: Mapping[str, int]
) -> set[str]:
    """The agents that hold a turn from now on. `served` rises for a lane with each of its turns."""
    held = _fill([claim for claim in claims if claim.agent in holders], claims, cap, served)
    stalled = [claim for claim in held if claim.stalled]
    if stalled and (pinned := [claim for claim in claims if claim.pinned and claim not in held]):
        # Each would wait for what the other has.
        held = _fill([claim for claim in held if not claim.stalled], pinned, cap, served)
        held = _fill(_fill(held, stalled, cap, served), claims, cap, served)
    return {claim.agent for claim in held}


def _fill(
    held: list[Claim], asking: Collection[Claim], cap: int, served: Mapping[str, int]
) -> list[Claim]:
    while claim := _next(held, asking, cap, served):
        held = [*held, claim]
    return held


def _next(
    held: list[Claim], asking: Collection[Claim], cap: int, served: Mapping[str, int]
) -> Claim | None:
    workspaces = {claim.workspace for claim in held}
    roots = {claim.root: claim.lane for claim in held if not (claim.paused or claim.slotless)}
    running, free = Counter(roots.values()), cap - len(roots)
    kept_for_people = min(1, cap - 1)
    possible = (
        claim
        for claim in asking
        if claim.workspace not in workspaces
        and (
            claim.slotless
            or claim.root in roots
            or free > (kept_for_people if claim.background else 0)
        )
    )
    return min(
        possible,
        key=lambda each: (each.background, running[each.lane], served.get(each.lane, 0), each.task),
        default=None,
    )
