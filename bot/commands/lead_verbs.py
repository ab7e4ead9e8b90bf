"""The verb that gives a thread's lead a role. An issue form's Role field calls it too."""

from crewline.bot.commands import agents
from crewline.bot.commands.order import Order
from crewline.bot.commands.verbs import verb
from crewline.runner.commands import ChangeLead


@verb(
    "lead <role> [on <target>]",
    "Like `use`, and the new lead has that role from `config.yaml`.",
    example="lead researcher on codex",
    names={"role": agents.role_names, "target": agents.target_names},
)
async def lead(order: Order) -> str:
    role, target = order.args["role"], order.args.get("target")
    await order.parts.threads.open_group(order.binding, order.repository.full_name, role, target)
    change = ChangeLead(order.binding.group, target, order.record.key, role)
    agent = await order.parts.runner.execute(change)
    return f"`{agent.id}` leads now, as `{role}`."
