"""What was done to a thread between two of its states, and who did it."""

from collections.abc import Iterator
from dataclasses import replace

from crewline.bot.github import GitHub, Json, Refused, Repository, User
from crewline.bot.intake.happenings import Act, Deed, Happening, IssueFacts

_ACTIONS = {
    "synchronize": Act.PUSHED,
    "ready_for_review": Act.READY,
    "converted_to_draft": Act.DRAFTED,
    "labeled": Act.LABELLED,
    "closed": Act.CLOSED,
    "reopened": Act.REOPENED,
}
# Each with its name among an issue's events, and the event that takes it back.
_EVENTS = {
    Act.READY: ("ready_for_review", "convert_to_draft"),
    Act.DRAFTED: ("convert_to_draft", "ready_for_review"),
    Act.LABELLED: ("labeled", "unlabeled"),
    Act.CLOSED: ("closed", "reopened"),
    Act.REOPENED: ("reopened", "closed"),
    Act.MERGED: ("merged",),
    Act.RETARGETED: ("base_ref_changed",),
}


def announced(payload: Json, facts: IssueFacts) -> tuple[Deed, ...]:
    """A webhook names the doer of its own action only. Its state may show others' deeds too."""
    if (act := _ACTIONS.get(payload["action"])) is None:
        return ()
    if act is Act.PUSHED and not (facts.head and facts.head.sha == payload.get("after")):
        return ()
    if act is Act.CLOSED and facts.merged:
        act = Act.MERGED
    label = (payload.get("label") or {}).get("name") if act is Act.LABELLED else None
    return (Deed(act, label, User.parse(payload["sender"])),)


def at_first_sight(state: Happening, since: float) -> tuple[Deed, ...]:
    """`since` is when Crewline first started."""
    if state.issue is None or state.created_at < since:
        return state.deeds or (Deed(Act.NOTICED),)
    at_opening = replace(state.issue, labels=(), open=True, merged=False)
    return Deed(Act.OPENED, by=state.author), *between(at_opening, state.issue, state.deeds)


def between(old: IssueFacts, new: IssueFacts, told: tuple[Deed, ...]) -> tuple[Deed, ...]:
    """With the doers that are among `told`."""
    signed = {replace(deed, by=None): deed for deed in told}
    return tuple(signed.get(deed, deed) for deed in _differences(old, new))


def _differences(old: IssueFacts, new: IssueFacts) -> Iterator[Deed]:
    if new.open and not old.open:
        yield Deed(Act.REOPENED)
    if old.head and new.head and old.head.sha != new.head.sha:
        yield Deed(Act.PUSHED)
    if old.head and new.head and old.head.base_ref != new.head.base_ref:
        yield Deed(Act.RETARGETED)
    if old.draft != new.draft:
        yield Deed(Act.DRAFTED if new.draft else Act.READY)
    yield from (Deed(Act.LABELLED, label) for label in new.labels if label not in old.labels)
    if new.merged and not old.merged:
        yield Deed(Act.MERGED)
    elif old.open and not new.open:
        yield Deed(Act.CLOSED)


async def doer(github: GitHub, repository: Repository, state: Happening, deed: Deed) -> User | None:
    """A poll does not show who it was, so GitHub is asked.

    None if the deed has been taken back or GitHub does not say, which its lists may do only a few
    seconds later.
    """
    if deed.by:
        return deed.by
    if deed.act is Act.PUSHED:
        return await _pusher(github, repository, state)
    if (names := _EVENTS.get(deed.act)) is None:
        return None
    path = f"{repository.path}/issues/{state.thread.number}/events"
    events = [
        event
        async for event in github.pages(path, installation=repository.installation)
        if event["event"] in names and (event.get("label") or {}).get("name") == deed.label
    ]
    last = max(events, key=lambda event: (event["created_at"], event["id"]), default=None)
    return User.parse(last["actor"]) if last and last["event"] == names[0] else None


async def _pusher(github: GitHub, repository: Repository, state: Happening) -> User | None:
    """Not the commit's author, which is whatever the pusher wrote there."""
    if not (state.issue and (head := state.issue.head) and head.repository):
        return None
    path, params = f"/repositories/{head.repository}/activity", {"ref": f"refs/heads/{head.ref}"}
    try:
        pushes = await github.page(path, installation=repository.installation, params=params)
    except Refused:  # A private fork.
        return None
    return next((User.parse(p["actor"]) for p in pushes.items if p["after"] == head.sha), None)
