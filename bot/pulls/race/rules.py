"""How long a race waits for an entrant, and in which order they are shown. No I/O."""

from crewline.bot.pulls.race.values import Entrant, Leg, Race
from crewline.runner.values import Cause

MOST_ENTRANTS = 5


def side_group(group: str, number: int | str) -> str:
    return f"{group}_try{number}"


def deadline(race: Race, entrant: Entrant, patience: float) -> float | None:
    """When it is cut off. Never while there is nothing to pick, as it holds nobody up then."""
    ready = [each.finished_at for each in race.entrants if each.can_win]
    if not ready or entrant.cause is Cause.PAUSED:
        return None
    unfinished = (each for each in race.entrants if each.leg is not Leg.FINISHED)
    if entrant.cause and all(each.cause not in (None, Cause.PAUSED) for each in unfinished):
        return max(ready)
    return max(*ready, entrant.resumed_at) + patience


def standings(race: Race) -> list[Entrant]:
    """Those that can be picked come first, and among them those whose check is not red."""

    def place(entrant: Entrant) -> tuple[bool, bool, int]:
        return not entrant.can_win, bool(entrant.proof and entrant.proof.is_red), entrant.number

    return sorted(race.entrants, key=place)
