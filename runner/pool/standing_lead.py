"""A standing group's lead keeps its id and role when a person moves it to another CLI."""

from dataclasses import replace

from crewline.runner.assignments import assign, parse_target
from crewline.runner.commands import ChangeLead
from crewline.runner.errors import UserError
from crewline.runner.pool import roster
from crewline.runner.pool.records import Member, Wanted
from crewline.runner.settings import RunnerSettings
from crewline.runner.storage import Transaction


async def move(tx: Transaction, settings: RunnerSettings, lead: Member, to: ChangeLead) -> None:
    if to.role:
        raise UserError(f"The roles in `{to.group}` are set in `config.yaml`. Change them there.")
    integration, choice = parse_target(to.target)
    choice = replace(choice, instead_of=assign(settings, to.group, lead.id).integration)
    integration = integration or choice.instead_of
    assign(settings, to.group, lead.id, integration, choice)  # Refuses an unknown one.
    await tx.run(
        "UPDATE agents SET integration = ?, choice = ?, made_by = ? WHERE id = ?",
        (integration, roster.CHOICE.dump_json(choice), to.key, lead.id),
    )
    gave_up = lead.wanted is Wanted.GIVEN_UP
    await roster.want(tx, lead.id, Wanted.ON_DEMAND if gave_up else lead.wanted)
    await roster.retire_run(tx, lead.id)


async def still_moved(tx: Transaction, settings: RunnerSettings, group: str) -> dict[str, str]:
    """Each moved agent's integration. An edit of `config.yaml` that changes its own wins."""
    moved = {}
    for agent, integration, stored in await tx.all(
        "SELECT id, integration, choice FROM agents WHERE group_id = ? AND choice NOT NULL",
        (group,),
    ):
        if not (instead_of := roster.CHOICE.validate_json(stored).instead_of):
            continue
        unchanged = instead_of == assign(settings, group, agent).integration
        if unchanged and _exists(settings, integration):
            moved[agent] = integration
        else:
            await tx.run("UPDATE agents SET choice = NULL WHERE id = ?", (agent,))
    return moved


def _exists(settings: RunnerSettings, integration: str) -> bool:
    try:
        settings.integration(integration)
    except UserError:
        return False
    return True
