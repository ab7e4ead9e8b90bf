"""The verbs. Parsing, dispatch, help and docs/commands.md all read these definitions."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TypeVar

from pydantic import TypeAdapter

from crewline.bot.commands import agents, replies
from crewline.bot.commands.checkouts import checkout_for
from crewline.bot.commands.forms import Form
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.parsing import PREFIX
from crewline.bot.coordinator import requests
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.github import Thread
from crewline.bot.intake import Kind
from crewline.bot.memory.audiences import for_standing_group
from crewline.bot.triggers.forms import first_answer, read_form
from crewline.runner.commands import CancelTask, Command, StopAgent, StopGroup, SubmitTask
from crewline.runner.machines import ListRunners
from crewline.runner.values import Group, TaskState

Handler = Callable[[Order], Awaitable[str | None]]
"""Returns the reply. A user's mistake is a `UserError` that names the next step."""

Found = TypeVar("Found")
Lookup = Callable[[Parts, Thread], Awaitable[Found]]

_TARGETS = TypeAdapter(dict[int, str])


@dataclass(frozen=True)
class Verb:
    form: str
    example: str
    help: str
    handler: Handler
    is_task: bool
    """Its outcome comes later, from the agent, and it counts toward the thread's hourly cap."""
    names: Mapping[str, Lookup[Collection[str]]]
    """For a slot of the form, the words that can fill it in a thread."""
    expected: Lookup[bool] | None
    """Whether text straight after the verb is meant for it. If not, the line is a request."""
    plugin: str = ""
    is_listed: bool = True
    """Not while its plugin is stopped. It is still read as a verb then, and its handler says so."""
    is_for_clusters: bool = False
    """`/crew help` leaves it out on one machine."""
    overtakes: bool = False
    """It changes nothing and asks no runner, so it need not wait behind a comment that does."""

    @property
    def shape(self) -> Form:
        return Form(self.form, dict.fromkeys(self.names, ()), self.expected is None)


VERBS: dict[str, Verb] = {}


def verb(
    form: str,
    help: str,
    *,
    example: str = "",
    is_task: bool = False,
    names: Mapping[str, Lookup[Collection[str]]] | None = None,
    expected: Lookup[bool] | None = None,
    is_for_clusters: bool = False,
    overtakes: bool = False,
) -> Callable[[Handler], Handler]:
    """`forms` says how to write a form. Its text is `order.text`, and the rest `order.args`."""

    def declare(handler: Handler) -> Handler:
        declared = Verb(
            form,
            example or form.partition(" [")[0],
            help,
            handler,
            is_task,
            names or {},
            expected,
            is_for_clusters=is_for_clusters,
            overtakes=overtakes,
        )
        VERBS[form.split()[0]] = declared
        return handler

    return declare


def grammar() -> dict[str, Form]:
    """The forms where nothing has a name and nothing is expected."""
    return {name: each.shape for name, each in VERBS.items()}


async def grammar_in(parts: Parts, thread: Thread, verbs: Iterable[str]) -> dict[str, Form]:
    """The forms, with the names that `verbs` can take in this thread."""
    forms = grammar()
    for name in verbs:
        each = VERBS[name]
        names = {slot: await look_up(parts, thread) for slot, look_up in each.names.items()}
        expected = each.expected is None or await each.expected(parts, thread)
        forms[name] = Form(each.form, names, expected)
    return forms


def verb_table() -> str:
    rows = [
        f"| `{PREFIX} "
        + each.form.replace("|", "\\|")
        + f"` | {each.help}"
        + (f" Example: `{PREFIX} {each.example}`" if not each.form.startswith(each.example) else "")
        + " |"
        for each in _listed()
    ]
    return "\n".join(["| Command | Effect |", "|---|---|", *rows])


def _listed() -> list[Verb]:
    return sorted((each for each in VERBS.values() if each.is_listed), key=_place)


def _place(each: Verb) -> tuple[str, bool, str]:
    """By module, so that the order of imports does not matter."""
    return each.plugin, each.handler.__module__ != __name__, each.handler.__module__


@verb(
    "do <request>",
    "Give the agent a task, with the rest of the comment. The `do` can be left out.",
    example="do add a JSON flag",
    is_task=True,
)
async def do(order: Order) -> None:
    await submit(order)


async def submit(
    order: Order, agent: str | None = None, suffix: str = "", *, plan: bool = False
) -> None:
    """`suffix` starts with a slash, and tells a call's further tasks from its first."""
    task = await task_for(order)
    key = order.record.key + suffix
    if suffix:
        async with order.parts.db.write() as tx:
            await order.expect(tx, key)
    await order.parts.runner.execute(replace(task, key=key, agent=agent, plan=plan))


async def task_for(order: Order) -> SubmitTask:
    """The order's text as a task for the lead of its group, which is open by then."""
    binding, checkout = order.binding, None
    if not binding.standing:
        if is_coordinator(binding.group):
            await requests.note(order)
        else:
            checkout = await checkout_for(order)
    repository = checkout.name if checkout else order.repository.full_name
    await order.parts.threads.open_group(binding, repository)
    task = SubmitTask(binding.group, order.text, order.operator.login, key=order.record.key)
    if binding.standing:
        where = (order.parts, order.repository, order.record.thread, binding)
        task = replace(task, memory=await for_standing_group(*where))
    return replace(task, summary=order.summary or _summary(order), checkout=checkout, briefed=True)


def _summary(order: Order) -> str:
    """What dashboards call the task. If empty, the start of the request."""
    text = order.entry.happening
    if text.kind in (Kind.LABEL, Kind.SCHEDULE) and not order.repository.private:
        return f"The request of a {text.kind}"  # Its words are the config's.
    if text.kind is Kind.DELEGATION and not order.repository.private:
        return "A request that was made elsewhere"
    return first_answer(order.text) if text.kind is Kind.ISSUE and read_form(text.body) else ""


@verb("status", "Show what the agent is doing and what is waiting.", overtakes=True)
async def status(order: Order) -> str:
    return await order.parts.publisher.status(order.record.thread, await order.group())


@verb("cancel", "Cancel the task in hand. The agent goes on to the next one.")
async def cancel(order: Order) -> str:
    targets = await _targets(order, await order.group(), limit=1)
    if not targets:
        return await _end_other_work(order, has_tasks=False) or replies.NOTHING_TO_CANCEL
    ((task_id, summary),) = targets.items()
    task = await order.parts.runner.execute(CancelTask(order.binding.group, task_id))
    group = await order.group()
    # On a replay, the task may have been cancelled already.
    task = task or (group.last_task if group else None)
    if group and task and task.id == task_id and task.state is TaskState.CANCELLED:
        return replies.cancelled(summary, len(group.open_tasks))
    return replies.already_ended(summary)


@verb(
    "stop [agent]",
    "Stop all agents or one, and cancel their tasks. Work and sessions are kept.",
    names={"agent": agents.agent_names},
)
async def stop(order: Order) -> str:
    if (group := await order.group()) is None:
        return replies.NOTHING_TO_STOP
    command: Command[object] = StopGroup(group.id)
    if name := order.args.get("agent"):
        agent = agents.named(group, name).id
        command = StopAgent(agent)
        group = replace(group, open_tasks=tuple(t for t in group.open_tasks if t.agent == agent))
    targets = await _targets(order, group)
    other = "" if name else await _end_other_work(order, has_tasks=bool(targets))
    # Only a replay can meet tasks that came after the command.
    newer_work = any(task.id not in targets for task in group.open_tasks)
    if newer_work:
        for task_id in targets:
            await order.parts.runner.execute(CancelTask(group.id, task_id))
    else:
        await order.parts.runner.execute(command)
    stopped = replies.stopped(list(targets.values()), newer_work=newer_work)
    return f"{stopped}\n\n{other}".strip() if targets or not other else other


async def _end_other_work(order: Order, *, has_tasks: bool) -> str:
    ended = [await end(order, has_tasks) for end in tuple(order.parts.enders)]
    return "\n\n".join(filter(None, ended))


@verb("help", "List the commands.", overtakes=True)
async def show_help(order: Order) -> str:
    """As a list, since a phone has no room for a table's second column."""
    is_cluster = bool(await order.parts.runner.execute(ListRunners()))
    verbs = [each for each in _listed() if is_cluster or not each.is_for_clusters]
    items = "\n".join(f"- `{PREFIX} {each.form}`<br>{each.help}" for each in verbs)
    return f"Start a line with `{PREFIX}`, or with a mention of this App.\n\n{items}"


async def _targets(order: Order, group: Group | None, limit: int | None = None) -> dict[int, str]:
    """The summaries, by id, of the tasks that were open when the order was first tried."""
    if (pinned := order.pinned(_TARGETS)) is not None:
        return pinned
    tasks = group.open_tasks[:limit] if group else ()
    return await order.pin(_TARGETS, {task.id: order.name_task(task.summary) for task in tasks})
