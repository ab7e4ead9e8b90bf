"""The verbs that start and interrupt agents, and repeat or take back a task."""

from collections.abc import Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from crewline.bot.commands import agents, ledger, repeatable_tasks
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.parsing import REQUEST, Call
from crewline.bot.commands.verbs import VERBS, verb
from crewline.bot.github import Thread
from crewline.runner.commands import (
    CancelTask,
    InterruptAgent,
    RestartAgent,
    StartAgent,
    StartGroup,
)
from crewline.runner.errors import UserError
from crewline.runner.history.commands import UndoTask
from crewline.runner.tasks.commands import RetryTask
from crewline.runner.values import Activity, Agent, Group, Started, TaskState

_GENERATIONS = TypeAdapter(dict[str, int])
_TASKS = TypeAdapter(list[int])
_IN_A_TURN = (Activity.WORKING, Activity.STUCK, Activity.WAITING)
_WAS_PUSHED = (
    "**That work was pushed, and GitHub still has it.** A new commit in the workspace takes it"
    " back, and goes up with the next push.\n\n"
)
_OUTCOMES = {
    "started": "has started",
    "already_running": "is running already",
    "waiting": "is waiting to start",
    "failed": "could not start",
}


@verb(
    "start [agent]",
    "Start all agents or one, each in its earlier session.",
    names={"agent": agents.agent_names},
)
async def start(order: Order) -> str:
    group, runner = await _with_workspace(order), order.parts.runner
    if name := order.args.get("agent"):
        started = [await runner.execute(StartAgent(agents.named(group, name).id))]
    else:
        started = list(await runner.execute(StartGroup(group.id)))
    return await _report(order, started)


@verb(
    "restart [agent]",
    "Give the running agents, or one, a new process in the same session.",
    names={"agent": agents.agent_names},
)
async def restart(order: Order) -> str:
    group = await _with_workspace(order)
    if (before := order.pinned(_GENERATIONS)) is None:
        chosen = [agent for agent in group.agents if agent.running]
        if "agent" in order.args or not chosen:
            chosen = [agents.named(group, order.args.get("agent", agents.LEAD))]
        before = await order.pin(_GENERATIONS, {agent.id: agent.generation for agent in chosen})
    started = []
    for agent in (agent for agent in group.agents if agent.id in before):
        command = RestartAgent if agent.generation == before[agent.id] else StartAgent
        started.append(await order.parts.runner.execute(command(agent.id)))
    return await _report(order, started)


async def _lead_is_at_work(parts: Parts, thread: Thread) -> bool:
    group = await agents.group_in(parts, thread)
    return group is not None and any(map(_is_in_a_turn, group.agents[:1]))


@verb(
    "interrupt [message]",
    "End the turns in progress, and keep the agents running. A message is the lead's next task.",
    example="interrupt wrong file, look in cli.py",
    expected=_lead_is_at_work,
)
async def interrupt(order: Order) -> str | None:
    group, runner = await order.group(), order.parts.runner
    concerned = (group.agents[:1] if order.text else group.agents) if group else ()
    busy = [agent.id for agent in concerned if _is_in_a_turn(agent)]
    if (tasks := order.pinned(_TASKS)) is None:
        if not (busy or order.text):
            return "No agent is in a turn, so there is nothing to interrupt."
        in_hand = {
            task.agent: task.id
            for task in (group.open_tasks if group else ())
            if task.state is TaskState.RUNNING and task.agent in busy
        }
        tasks = await order.pin(_TASKS, list(in_hand.values()))
        for agent in (agent for agent in busy if agent not in in_hand):
            await runner.execute(InterruptAgent(agent))
    for task in tasks:
        await runner.execute(CancelTask(order.binding.group, task))
    if order.text:
        return await _become(order, Call(REQUEST, order.text))
    return "Interrupted. The session and the work so far are kept."


@verb("retry", "Send the last task again.", is_task=True)
async def retry(order: Order) -> str | None:
    group = await order.group()
    if group is None or (last := group.last_task) is None:
        raise UserError("No task has ended here, so there is nothing to retry.")
    if group.open_tasks and last.state is TaskState.DONE:
        raise UserError("A task is still open. To start it over, `/crew cancel` it first.")
    if not await repeatable_tasks.is_offered(order.parts, order.record.thread, last):
        raise UserError("The last task was not a request in this thread. Write it as one.")
    record = await repeatable_tasks.call_behind(order.parts, last)
    if record is None or record.call.verb == order.record.call.verb:
        # An approval or an answer began it, so only the runner has its text.
        again = RetryTask(last.id, order.operator.login, order.record.key)
        await order.parts.runner.execute(again)
        return None
    call = record.call
    if "agents" in call.args:
        # After a move, an agent has another id and the same name.
        known = {name for agent in group.agents for name in (agent.id, agent.name)}
        names = (name for name in (last.agent, call.args["agents"]) if name in known)
        call = replace(call, args={"agents": next(names, agents.LEAD)})
    return await _become(replace(order, summary=last.summary), call)


@verb("undo", "Put the workspace back to before the last task. Ignored files stay as they are.")
async def undo(order: Order) -> str:
    group = await _with_workspace(order)
    undone = await order.parts.runner.execute(UndoTask(group.id, order.record.key))
    files = await order.confide("Restored files", undone.files) if undone.files else None
    return (
        f"The workspace is back to before: {order.name_task(undone.summary)}\n\n"
        f"{files or 'That task had changed no file.'}\n\n"
        f"{_WAS_PUSHED if undone.was_pushed else ''}"
        f"What was there is kept on `{undone.ref}`. Another `/crew undo` goes one task further."
    )


def _is_in_a_turn(agent: Agent) -> bool:
    return agent.running and agent.activity in _IN_A_TURN


async def _with_workspace(order: Order) -> Group:
    group = await order.group()
    if group is None or not (group.has_clone or group.standing):
        raise UserError("There is no workspace here yet. Comment `/crew` and a request first.")
    return group


async def _become(order: Order, call: Call) -> str | None:
    """Go on as another call, which is also what a replay or a later `retry` finds."""
    record = replace(order.record, call=call, pinned=None)
    async with order.parts.db.write() as tx:
        await ledger.restate(tx, record)
        await order.expect(tx, record.key)
    return await VERBS[call.verb].handler(replace(order, record=record, text=call.text))


async def _report(order: Order, started: Sequence[Started]) -> str:
    names = {agent.id: agent.name for agent in (await _with_workspace(order)).agents}
    named = [(names.get(each.agent, each.agent), each) for each in started]
    text = " ".join(f"`{name}` {_OUTCOMES[each.outcome]}." for name, each in named)
    if details := "\n".join(f"{name}: {each.detail}" for name, each in named if each.detail):
        return f"{text}\n\n{await order.confide('Why an agent has not started', details)}"
    return text
