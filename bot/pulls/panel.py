"""A dashboard's lines on the pull request, and its box that asks for one."""

from crewline.bot.commands.order import Parts
from crewline.bot.github import Thread
from crewline.bot.plugins import Box, Panel
from crewline.bot.pulls import store, wording
from crewline.bot.pulls.telling import pull_link
from crewline.bot.pulls.values import Proposal, Stage
from crewline.runner.commands import GetGroup
from crewline.runner.values import Group

_OPEN = Box("Open a pull request", "pr")
_STOP = Box("Stop", "stop")


async def panel(parts: Parts, thread: Thread) -> Panel | None:
    binding = parts.threads.find(thread)
    if binding is None or binding.standing:
        return None
    is_theirs = binding.is_pull and not binding.joined
    if is_theirs and not await store.proposal(parts.db, binding.group):
        return None
    group = await parts.runner.execute(GetGroup(binding.group))
    proposal, shipment = (
        await store.proposal(parts.db, group.id),
        await store.latest(parts.db, group.id),
    )
    facts = _facts(parts, proposal, thread, group) if proposal else []
    is_at_rest = not (group.open_tasks or group.jobs)
    if shipment and shipment.stage in wording.STAGES:
        state = wording.STAGES[shipment.stage]
        if is_at_rest:
            return Panel(_section(facts), [_STOP], state)
        return Panel(_section([*facts, state]))
    has_worked = group.has_clone and group.last_task and group.last_task.started_at is not None
    is_busy = shipment is not None and shipment.stage is not Stage.ENDED
    may_open = is_at_rest and has_worked and binding.is_open and not (is_busy or is_theirs)
    boxes = [_OPEN] if may_open and not parts.threads.open_pull(group.id) else []
    return Panel(_section(facts), boxes)


def _section(facts: list[str]) -> list[str]:
    return ["**Pull request**", *(f"- {fact}" for fact in facts)] if facts else []


def _facts(parts: Parts, proposal: Proposal, thread: Thread, group: Group) -> list[str]:
    if proposal.number is None or proposal.proof is None:
        return []
    binding = parts.threads.find(Thread(proposal.repository, proposal.number))
    state = "closed" if binding and not binding.is_open else "draft" if proposal.drafted else "open"
    state = "merged" if proposal.is_merged else state
    source = "" if proposal.branch == group.branch else f", from `{proposal.branch}`"
    return [
        f"{pull_link(parts, proposal, thread)}, {state}{source}",
        wording.verdict(proposal.proof, f"`{proposal.proof.commit[:7]}`"),
    ]
