"""The verbs that change who works in a thread, and speak to them."""

from pydantic import TypeAdapter

from crewline.bot.commands import agents
from crewline.bot.commands.order import Order
from crewline.bot.commands.verbs import submit, verb
from crewline.runner.commands import ChangeLead, GetGroup, JoinGroup, LeaveGroup
from crewline.runner.errors import UserError
from crewline.runner.values import Group

_AGENT = TypeAdapter(str)


@verb(
    "tell <agents> <message>",
    "Give a task to one agent, to several with commas between them, or to `all`.",
    example="tell reviewer look at the tests",
    is_task=True,
    names={"agents": agents.recipient_names},
)
async def tell(order: Order) -> None:
    group, names = await _opened(order), order.args["agents"].split(", ")
    recipients = group.agents if agents.ALL in names else [agents.named(group, n) for n in names]
    for number, agent in enumerate(dict.fromkeys(agent.id for agent in recipients)):
        await submit(order, agent, f"/{agent}" if number else "")


@verb(
    "add <role> [on <target>]",
    "Add an agent with a role from `config.yaml`. It shares the workspace.",
    example="add reviewer on codex",
    names={"role": agents.role_names, "target": agents.target_names},
)
async def add(order: Order) -> str:
    group, args = await _opened(order), order.args
    joining = JoinGroup(group.id, args["role"], args.get("target"), order.record.key)
    agent = await order.parts.runner.execute(joining)
    return (
        f"Added `{agent.name}`, on `{agent.integration}`."
        f" Give it work with `/crew tell {agent.name} <message>`."
    )


@verb(
    "remove <agent>",
    "Remove an agent that was added, and cancel its tasks. Its changes stay.",
    example="remove reviewer",
    names={"agent": agents.agent_names},
)
async def remove(order: Order) -> str:
    if (agent := order.pinned(_AGENT)) is None:
        group = await _opened(order)
        agent = agents.named(group, order.args["agent"]).id
        if agent == group.agents[0].id and not group.standing:
            raise UserError("The lead cannot be removed. Replace it with `/crew use <target>`.")
        await order.pin(_AGENT, agent)
    await order.parts.runner.execute(LeaveGroup(order.binding.group, agent))
    return f"Removed `{order.args['agent']}`. What it changed is still in the workspace."


@verb(
    "use <target>",
    "Hand the workspace and the open tasks to a new lead on another CLI or model.",
    example="use codex",
    names={"target": agents.target_names},
)
async def use(order: Order) -> str:
    group = await _opened(order)
    change = ChangeLead(group.id, order.args["target"], order.record.key)
    lead = await order.parts.runner.execute(change)
    busy = any(task.agent in (lead.id, group.agents[0].id) for task in group.open_tasks)
    then = "and goes on with the open work" if busy else "with your next request"
    where = f", on `{lead.integration}`" if group.standing else ""
    return (
        f"`{lead.id}` leads now{where}. It has the workspace as it stands, and reads the"
        f" conversation so far {then}."
    )


async def _opened(order: Order) -> Group:
    role, target = order.args.get("role"), order.args.get("target")
    await order.parts.threads.open_group(order.binding, order.repository.full_name, role, target)
    return await order.parts.runner.execute(GetGroup(order.binding.group))
