"""Which machine a new group goes to. Pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from crewline.runner.assignments import Choice, assign, parse_target
from crewline.runner.cluster.moving.luggage import Luggage
from crewline.runner.commands import OpenGroup
from crewline.runner.errors import UserError
from crewline.runner.machines import Machine
from crewline.runner.names import labels_named
from crewline.runner.settings import RunnerSettings


@dataclass(frozen=True)
class Needs:
    labels: frozenset[str] = frozenset()
    integrations: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Candidate:
    machine: Machine
    integrations: Collection[str]


def needs_of(settings: RunnerSettings, opening: OpenGroup) -> Needs:
    named, _ = parse_target(opening.for_target or opening.target)
    lead = assign(settings, "", "", None, Choice(role=opening.for_role or opening.role))
    labels = [*lead.role.runs_on, *settings.repository(opening.repository or "").runs_on]
    return Needs(frozenset(labels), frozenset([named or lead.integration]))


def standing_needs(settings: RunnerSettings, group: str) -> Needs:
    agents = [assign(settings, group, agent.id) for agent in settings.groups[group].agents]
    return Needs(
        frozenset(label for agent in agents for label in agent.role.runs_on),
        frozenset(agent.integration for agent in agents),
    )


def moving_needs(settings: RunnerSettings, family: Sequence[Luggage], repository: str) -> Needs:
    if family[0].standing and family[0].group in settings.groups:
        return standing_needs(settings, family[0].group)
    seats = [seat for luggage in family for seat in luggage.head.seats]
    roles = [assign(settings, "", "", seat.integration, seat.choice).role for seat in seats]
    labels = [label for role in roles for label in role.runs_on]
    return Needs(
        frozenset([*labels, *settings.repository(repository).runs_on]),
        frozenset(seat.integration for seat in seats),
    )


def choose(needs: Needs, candidates: Sequence[Candidate]) -> Machine:
    """The least busy one that fits, even if it is full, as tasks then queue there.

    A group stays where it is put, so one that is away wins over one that lacks the login.
    """
    taking = [c for c in candidates if c.machine.state == "ready" and c.machine.capacity]
    labelled = [each for each in taking if needs.labels <= set(each.machine.labels)]
    able = [each.machine for each in labelled if needs.integrations <= set(each.integrations)]
    if not able:
        raise UserError(_why_none(needs, taking, labelled))
    return min(
        able,
        key=lambda machine: (
            machine.problem is not None,
            len(needs.integrations - set(machine.logins)),
            not machine.present or machine.paused,
            machine.tasks / machine.capacity,
            len(machine.labels),  # Keeps the special ones for the work that needs them.
            machine.groups / machine.capacity,
        ),
    )


def _why_none(needs: Needs, taking: Sequence[Candidate], labelled: Sequence[Candidate]) -> str:
    having = f" with {labels_named(needs.labels)}" if needs.labels else ""
    if labelled:
        names = ", ".join(f"`{name}`" for name in sorted(needs.integrations))
        return f"No machine{having} has {names} among its `integrations`."
    if not needs.labels:
        return "No machine takes work: the hub is switched off for it, and no runner is ready."
    known = {label for each in taking for label in each.machine.labels}
    offered = f"Those that take work have {labels_named(known)}." if known else ""
    return (
        f"No machine{having} takes work. {offered}".strip()
        + " Set `cluster.labels` on one, or change `runs_on`."
    )
