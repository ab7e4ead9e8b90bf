"""What `make demo-cluster` adds: three runners, and a round trip on each."""

from .round_trip import round_trip
from .screen import say

LABELS = {"attic": [], "cellar": [], "lab": ["gpu"]}
ROLES = {"trainer": {"description": "Does the work that needs a GPU.", "runs_on": ["gpu"]}}
_FOR_THE_GPU = "/crew lead trainer\n"


async def round_trips(fleet, *, own_agent):
    """Returns the first issue."""
    say("\nInviting three runners, which join over TLS. `lab` has the label `gpu`.")
    await fleet.join(**LABELS)
    issues = []
    for first in ("", "", _FOR_THE_GPU):
        issues.append(issue := await round_trip(fleet.hub, own_agent=own_agent, first=first))
        why = ", as the role `trainer` asks for `gpu`" if first else ""
        say(f"  🖥  ran on `{fleet.runner_of(issue)}`{why}")
    say(f"\n$ crewline runner list\n{fleet.hub.run('runner', 'list').rstrip()}")
    return issues[0]


def summary(fleet):
    homes = {name: machine.home for name, machine in fleet.runners.items()}
    facts = {name: {"home": str(h.root), "pid_file": str(h.pid_file)} for name, h in homes.items()}
    return {"runners": facts}
