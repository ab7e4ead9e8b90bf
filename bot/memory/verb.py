"""`/crew memory`. It reaches only the thread's audiences, and shows a public thread nothing."""

import re
from collections.abc import Collection, Sequence

from pydantic import TypeAdapter

from crewline.bot.briefing.cleaner import clean
from crewline.bot.commands import ledger
from crewline.bot.commands.forms import ACTION
from crewline.bot.commands.order import Order
from crewline.bot.commands.verbs import verb
from crewline.bot.memory.audiences import of_thread
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.wording import folded
from crewline.runner.errors import NotFound, UserError
from crewline.runner.memory.commands import (
    AddMemory,
    DropMemory,
    GetTaskMemory,
    ReadMemory,
    SearchMemory,
)
from crewline.runner.memory.values import SHARED, Injection, group_audience
from crewline.runner.tasks.commands import GetTask, ListTasks
from crewline.runner.values import Task

_FOR_ALL = re.compile(rf"{SHARED}\s?:\s*", re.IGNORECASE)
_ID = TypeAdapter(str)
_HITS = 8
_RECENT_TASKS = 20


@verb(
    "memory add|drop|search|given [text]",
    "Teach the crew, make it forget, search what it knows, or show what the last task was given.",
    example="memory add we never mock the database",
)
async def memory(order: Order) -> str:
    here = await of_thread(order.parts, order.repository, order.record.thread, order.binding)
    if not (here.read or here.write):
        raise UserError("Memory is switched off here. `memory` in `config.yaml` has the switches.")
    text, action = order.text.strip(), order.args[ACTION]
    if action == "add":
        return await _add(order, clean(text).strip(), here.write)
    within = (*here.read, *filter(None, [here.write]), group_audience(order.binding.own_group))
    return await {"drop": _drop, "search": _search, "given": _given}[action](order, text, within)


async def _add(order: Order, text: str, audience: str | None) -> str:
    if for_all := _FOR_ALL.match(text):
        audience, text = SHARED, text[for_all.end() :]
    if not text:
        raise UserError(
            "Say what to remember, as in `/crew memory add we never mock the database`."
        )
    if audience is None:
        raise UserError("This repository adds to no audience, as its `memory.write` is `none`.")
    source = order.entry.happening.url or None
    note = await order.parts.runner.execute(
        AddMemory(audience, text, author=order.operator.login, source=source)
    )
    whom = "in every repository" if for_all else "here"
    return f"Noted for later tasks {whom}. To undo that, comment `/crew memory drop {note.id}`."


async def _drop(order: Order, text: str, within: tuple[str, ...]) -> str:
    if not text:
        raise UserError("Say what to drop, as in `/crew memory drop <id>`. A search shows the ids.")
    runner, (typed, *words) = order.parts.runner, text.split(maxsplit=1)
    containing = words[0].strip("\"'`\u201c\u201d") if words else None
    repeated = order.pinned(_ID)
    id = repeated or (await runner.execute(ReadMemory(typed.strip("`.,:"), within))).id
    await order.pin(_ID, id)
    try:
        gone = await runner.execute(DropMemory(id, containing, within))
    except NotFound:
        if repeated:
            return f"`{id}` no longer holds that."
        raise
    headline = f"Dropped {'' if gone.whole else 'from '}`{id}`, and it will not be learnt again"
    return f"{headline}:\n\n{await order.confide(headline, gone.text)}"


async def _search(order: Order, text: str, within: tuple[str, ...]) -> str:
    hits = await order.parts.runner.execute(SearchMemory(text, limit=_HITS, within=within))
    output = order.parts.publisher.filter
    found = [
        f"- `{hit.id}` **{output.inline(hit.title)}**<br>{output.inline(hit.excerpt, 400)}"
        for hit in hits
    ]
    # Even that nothing was found is for operators only.
    return await _answer(order, "From memory", "\n".join(found) or "Nothing matches.")


async def _given(order: Order, text: str, within: tuple[str, ...]) -> str:
    runner, group = order.parts.runner, await order.group()
    if group and re.fullmatch(r"#?[0-9]{1,18}\.?", text):
        task = await runner.execute(GetTask(int(text.strip("#."))))
        if task.group != group.id or not await _asked_here(order, [task]):
            raise UserError(f"Task {task.id} is not this thread's.")
    elif text and group:
        raise UserError("`/crew memory given` takes a task's number, or nothing for the last task.")
    else:
        tasks = await runner.execute(ListTasks(group.id, limit=_RECENT_TASKS)) if group else ()
        if not (begun := [each for each in await _asked_here(order, tasks) if each.started_at]):
            return "No task has started here yet."
        task = begun[-1]
    given, output = await runner.execute(GetTaskMemory(task.id)), order.parts.publisher.filter
    shown = [_injection(each, within, task.id, output) for each in given.injections]
    detail = "\n\n".join(shown) or "Nothing. No note matched it."
    return await _answer(order, f"What task {task.id} was given from memory", detail)


async def _asked_here(order: Order, tasks: Sequence[Task]) -> Sequence[Task]:
    """A standing group also works for threads of other repositories."""
    if not order.binding.standing:
        return tasks
    keys = {each.key for each in await ledger.tasks_in(order.parts.db, [order.record.thread])}
    return [task for task in tasks if (task.key or "").partition("/")[0] in keys]


def _injection(given: Injection, within: Collection[str], task: int, output: OutputFilter) -> str:
    if any(each.audience not in within for each in given.considered):
        return f"Some of it is not this repository's. `crewline memory given {task}` shows it."
    lines = [
        f"- {'⚪' if each.left_out else '🟢'} `{each.account}` **{output.inline(each.title)}**<br>"
        + output.inline(f"Left out: {each.left_out}" if each.left_out else f"Given: {each.why}")
        for each in given.considered
    ]
    if given.text:
        lines += ["", folded("The exact text", output.code(given.text))]
    return "\n".join(lines)


async def _answer(order: Order, headline: str, detail: str) -> str:
    record = order.record
    shown = await order.parts.publisher.confide(record.thread, record.key, headline, detail)
    return f"{headline}:\n\n{shown}"
