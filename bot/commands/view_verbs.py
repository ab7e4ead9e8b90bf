"""The verbs that look at the work. A public thread is only told where to find the answer."""

import asyncio

from crewline.bot.commands import agents
from crewline.bot.commands.order import Order
from crewline.bot.commands.verbs import verb
from crewline.bot.publish.wording import NO_AGENT
from crewline.runner.commands import ListPastAgents, ReadScreen
from crewline.runner.history.commands import ShowChanges
from crewline.runner.values import Usage

_PATCH_CHARACTERS = 30_000


@verb(
    "screen [agent]",
    "Show the terminal of the lead, or of another agent.",
    names={"agent": agents.agent_names},
)
async def screen(order: Order) -> str:
    if (group := await order.group()) is None:
        return NO_AGENT
    agent = agents.named(group, order.args.get("agent", agents.LEAD))
    text = await order.parts.runner.execute(ReadScreen(agent.id, history=0))
    if not text.strip():
        return f"`{agent.name}` has shown nothing yet."
    headline = f"The {'screen' if agent.running else 'last screen'} of `{agent.name}`"
    return f"{headline}:\n\n{await order.confide(headline, text)}"


@verb("diff", "Show what has changed in the workspace, committed or not.")
async def diff(order: Order) -> str:
    group, output = await order.group(), order.parts.publisher.filter
    if group is None or not (group.has_clone or group.standing):
        return NO_AGENT
    changes = await order.parts.runner.execute(ShowChanges(group.id))
    if not changes.files:
        return "Nothing has changed in the workspace."
    title = "Patch" if len(changes.patch) <= _PATCH_CHARACTERS else "The start of the patch"
    patch = await asyncio.to_thread(output.code, changes.patch, _PATCH_CHARACTERS)
    coloured = patch.replace("\n", "diff\n", 1)
    detail = (
        f"{output.code(changes.files)}\n\n"
        f"<details><summary>{title}</summary>\n\n{coloured}\n\n</details>"
    )
    return await _answer(order, "Changes since the work began", detail)


@verb(
    "cost",
    "Show what each agent here has used: tokens, and the price if its CLI gives one.",
    overtakes=True,
)
async def cost(order: Order) -> str:
    if (group := await order.group()) is None:
        return NO_AGENT
    others = await order.parts.runner.execute(ListPastAgents(group.id, sides=True))
    spent = {f"`{agent.id}`": agent.usage for agent in group.agents}
    spent |= {
        f"`{agent.id}` ({'gone' if agent.group == group.id else 'on the side'})": agent.usage
        for agent in others
        if agent.usage.tokens
    }
    lines = [f"- {who}: {_total([usage])}<br>{_kinds(usage)}" for who, usage in spent.items()]
    if len(spent) > 1:
        lines.append(f"- In all: {_total(list(spent.values()))}")
    return await _answer(order, "Tokens used", "\n".join(lines))


def _kinds(usage: Usage) -> str:
    cached = {"cache read": usage.cache_read, "cache write": usage.cache_write}
    more = "".join(f" · {count:,} {kind}" for kind, count in cached.items() if count)
    return f"{usage.input:,} in · {usage.output:,} out{more}"


def _total(usages: list[Usage]) -> str:
    tokens = f"**{sum(usage.tokens for usage in usages):,}**"
    if not (cost := sum(usage.cost or 0 for usage in usages)):
        return tokens
    unpriced = sum(usage.tokens for usage in usages if not usage.cost)
    return f"{tokens} · **${cost:,.2f}**" + (
        f", and {unpriced:,} tokens with no price" * bool(unpriced)
    )


async def _answer(order: Order, headline: str, detail: str) -> str:
    record = order.record
    shown = await order.parts.publisher.confide(record.thread, record.key, headline, detail)
    return f"{headline}:\n\n{shown}"
