"""What can be named in a thread, and which agent a name means."""

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.groups import find_group
from crewline.runner.commands import GetOffer
from crewline.runner.errors import NotFound
from crewline.runner.values import Agent, Group

LEAD = "lead"
ALL = "all"


async def group_in(parts: Parts, thread: Thread) -> Group | None:
    binding = parts.threads.find(thread)
    return await find_group(parts.runner, binding.group) if binding else None


async def agent_names(parts: Parts, thread: Thread) -> list[str]:
    group = await group_in(parts, thread)
    agents = group.agents if group else ()
    return [LEAD, *(name for agent in agents for name in (agent.id, agent.name))]


async def recipient_names(parts: Parts, thread: Thread) -> list[str]:
    """Roles count, as an earlier line of the same comment may add an agent of that name."""
    return [ALL, *await role_names(parts, thread), *await agent_names(parts, thread)]


async def role_names(parts: Parts, thread: Thread) -> tuple[str, ...]:
    return (await parts.runner.execute(GetOffer())).roles


async def target_names(parts: Parts, thread: Thread) -> tuple[str, ...]:
    return (await parts.runner.execute(GetOffer())).integrations


async def standing_names(parts: Parts, thread: Thread) -> tuple[str, ...]:
    return (await parts.runner.execute(GetOffer())).standing_groups


def named(group: Group, name: str) -> Agent:
    found = (
        [agent for agent in group.agents if agent.id == name]
        or [agent for agent in group.agents if agent.name == name]
        or [agent for agent in group.agents if agent.role and agent.role.id == name]
        or list(group.agents[:1] if name == LEAD else ())
    )
    if len(found) > 1:
        ids = ", ".join(f"`{agent.id}`" for agent in found)
        raise NotFound(f"Several agents here are `{name}`. Use an id: {ids}.")
    if not found:
        raise NotFound(f"There is no agent `{name}` here. `/crew status` lists the agents.")
    return found[0]
