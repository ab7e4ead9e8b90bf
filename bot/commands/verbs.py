"""The verbs. Parsing, dispatch, help and docs/commands.md all read these definitions."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import TypeAdapter

from crewline.bot.commands import replies
from crewline.bot.commands.order import Order
from crewline.bot.commands.parsing import PREFIX
from crewline.bot.commands.pulls import PIN, Pin, pin_head
from crewline.bot.commands.retrying import patiently
from crewline.bot.github import User
from crewline.runner.commands import CancelTask, StopGroup, SubmitTask
from crewline.runner.values import Checkout, Group, TaskState

Handler = Callable[[Order], Awaitable[str | None]]
"""Returns the reply. A user's mistake is a `UserError` that names the next step."""

_TARGETS = TypeAdapter(dict[int, str])


@dataclass(frozen=True)
class Verb:
    form: str
    example: str
    help: str
    handler: Handler
    is_task: bool
    """Its outcome comes later, from the agent, and it counts toward the thread's hourly cap."""

    @property
    def takes_text(self) -> bool:
        return " " in self.form


VERBS: dict[str, Verb] = {}


def verb(
    form: str, help: str, *, example: str = "", is_task: bool = False
) -> Callable[[Handler], Handler]:
    def declare(handler: Handler) -> Handler:
        VERBS[form.split()[0]] = Verb(form, example or form, help, handler, is_task)
        return handler

    return declare


def grammar() -> dict[str, bool]:
    return {name: each.takes_text for name, each in VERBS.items()}


def verb_table() -> str:
    rows = [
        f"| `{PREFIX} {each.form}` | {each.help}"
        + (f" Example: `{PREFIX} {each.example}`" if each.example != each.form else "")
        + " |"
        for each in VERBS.values()
    ]
    return "\n".join(["| Command | Effect |", "|---|---|", *rows])


@verb(
    "do <request>",
    "Give the agent a task, with the rest of the comment. The `do` can be left out.",
    example="do add a JSON flag",
    is_task=True,
)
async def do(order: Order) -> None:
    repository, binding = order.repository, order.binding
    checkout = Checkout(str(repository.id), repository.default_branch)
    if binding.is_pull:
        checkout = (order.pinned(PIN) or await order.pin(PIN, await _pin_pull(order))).checkout
    await order.parts.threads.open_group(binding)
    task = SubmitTask(
        binding.group, order.text, order.operator.login, key=order.record.key, checkout=checkout
    )
    await order.parts.runner.execute(task)


@verb("status", "Show what the agent is doing and what is waiting.")
async def status(order: Order) -> str:
    return await order.parts.publisher.status(order.record.thread, await order.group())


@verb("cancel", "Cancel the task in hand. The agent goes on to the next one.")
async def cancel(order: Order) -> str:
    targets = await _targets(order, await order.group(), limit=1)
    if not targets:
        return replies.NOTHING_TO_CANCEL
    ((task_id, summary),) = targets.items()
    task = await order.parts.runner.execute(CancelTask(order.binding.group, task_id))
    group = await order.group()
    # On a replay, the task may have been cancelled already.
    task = task or (group.last_task if group else None)
    if group and task and task.id == task_id and task.state is TaskState.CANCELLED:
        return replies.cancelled(summary, len(group.open_tasks))
    return replies.already_ended(summary)


@verb("stop", "Stop the agent and cancel its tasks. Its work and its session are kept.")
async def stop(order: Order) -> str:
    if (group := await order.group()) is None:
        return replies.NOTHING_TO_STOP
    targets = await _targets(order, group)
    # Only a replay can meet tasks that came after the command.
    newer_work = any(task.id not in targets for task in group.open_tasks)
    if newer_work:
        for task_id in targets:
            await order.parts.runner.execute(CancelTask(group.id, task_id))
    else:
        await order.parts.runner.execute(StopGroup(group.id))
    return replies.stopped(list(targets.values()), newer_work=newer_work)


@verb("help", "List the commands.")
async def show_help(order: Order) -> str:
    return f"Start a line with `{PREFIX}`, or with a mention of this App.\n\n{verb_table()}"


async def _targets(order: Order, group: Group | None, limit: int | None = None) -> dict[int, str]:
    """The summaries, by id, of the tasks that were open when the order was first tried."""
    if (pinned := order.pinned(_TARGETS)) is not None:
        return pinned
    tasks = group.open_tasks[:limit] if group else ()
    inline = order.parts.publisher.filter.inline
    return await order.pin(_TARGETS, {task.id: inline(task.summary) for task in tasks})


async def _pin_pull(order: Order) -> Pin:
    parts, repository, thread = order.parts, order.repository, order.record.thread
    path = f"{repository.path}/pulls/{thread.number}"
    response = await patiently(
        lambda: parts.github.request("GET", path, installation=repository.installation)
    )
    pull = response.json()
    source = pull["head"]["repo"]
    trusted = source is not None and (
        source["id"] == repository.id
        or await parts.operators.include(repository, User.parse(source["owner"]))
    )
    history = [] if trusted else await parts.inbox.history(thread, None, None)
    return pin_head(repository, pull, trusted, order.entry, history)
