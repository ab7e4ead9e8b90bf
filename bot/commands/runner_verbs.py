"""The verb that empties a machine of a cluster. It counts on the overview only."""

from crewline.bot.commands.forms import ACTION
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.verbs import verb
from crewline.bot.github import Thread
from crewline.bot.overview import machines
from crewline.bot.overview.place import overview_thread
from crewline.runner.errors import UserError
from crewline.runner.machines import DrainRunner, EvacuateRunner, ListRunners, ResumeRunner

_ANSWERS = {
    "drain": "`{}` gets no new groups, and each of its own moves once its task in hand has ended.",
    "evacuate": "The groups of `{}` move now, from their last checkpoints. Each thread is told.",
    "resume": "`{}` keeps the groups that it still has, and takes new ones.",
}


async def _runner_names(parts: Parts, _thread: Thread) -> list[str]:
    return [each.name for each in await parts.runner.execute(ListRunners())]


@verb(
    "runner <name> drain|evacuate|resume",
    "On the overview of a cluster: move a machine's groups as their tasks end, move them now, or"
    " take that back.",
    example="runner lab evacuate",
    names={"name": _runner_names},
    is_for_clusters=True,
)
async def runner(order: Order) -> str:
    name, action, parts = order.args["name"], order.args[ACTION], order.parts
    if order.record.thread != await overview_thread(parts.db):
        raise UserError("`/crew runner` is for a whole machine, so it counts only on the overview.")
    commands = {
        "drain": DrainRunner(name),
        "evacuate": EvacuateRunner(name),
        "resume": ResumeRunner(name),
    }
    machine = await parts.runner.execute(commands[action])
    stays = "\n".join(f"- {line}" for line in machines.stays(machine, parts.publisher.filter))
    return f"{_ANSWERS[action].format(name)}\n\n{stays}".strip()
