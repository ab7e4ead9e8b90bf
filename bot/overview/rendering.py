"""The overview's body: short lines and no table, for a phone. No I/O."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import TypeVar

from crewline.bot.overview import machines
from crewline.bot.overview.notes import Note
from crewline.bot.publish import boxes, wording
from crewline.bot.publish.boxes import Box
from crewline.bot.publish.dashboard import ASKS
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.subtasks import are_awaited
from crewline.runner.commands import PERSON
from crewline.runner.decisions.values import Decision
from crewline.runner.jobs.values import Service, ServiceState
from crewline.runner.machines import Machine
from crewline.runner.pausing.commands import Pause, on_all
from crewline.runner.values import Cause, Group, Task, TaskState

TITLE = "Crewline overview"
HEARTBEAT_SECONDS = 1800
_LEEWAY = 300
_FAILURES_STAY = 7 * 86400
_DONE_STAY = 86400
# Six lists and the boxes stay below GitHub's 65,536 bytes.
_BYTES_A_LIST = 9000
_SERVICES_WITH_BOXES = 20
_LIGHTS = {
    ServiceState.RUNNING: "🟢",
    ServiceState.STARTING: "🟡",
    ServiceState.STOPPED: "⚪",
    ServiceState.FAILED: "🔴",
}

Item = TypeVar("Item")


@dataclass(frozen=True)
class Entry:
    group: Group
    url: str | None = None
    """Of its thread, if it has one."""
    is_open: bool = True


@dataclass(frozen=True)
class Picture:
    entries: Sequence[Entry]
    decisions: Sequence[Decision] = ()
    links: Mapping[int, str] = field(default_factory=dict)
    """To the decisions' comments, by number."""
    services: Sequence[Service] = ()
    config_problem: str | None = None
    pauses: Sequence[Pause] = ()
    incidents: Sequence[Note] = field(default=(), kw_only=True)
    runners: Sequence[Machine] = field(default=(), kw_only=True)


@dataclass(frozen=True)
class Page:
    """All but the time, so that two can be compared."""

    needs: str
    work: str
    services: str
    boxes: str

    def body(self, now: float, zone: tzinfo | None = None) -> str:
        """`zone` is this machine's by default."""
        seen, due = (
            datetime.fromtimestamp(at).astimezone(zone)
            for at in (now, now + HEARTBEAT_SECONDS + _LEEWAY)
        )
        last_seen = (
            f"**Last seen** {seen.day} {seen:%b, %H:%M %Z}\n\n<sub>The next update is due by"
            f" {due:%H:%M}. After that, the machine is asleep or offline, and what you ask for"
            " waits for it.</sub>"
        )
        return "\n\n".join(
            filter(None, (self.needs, self.work, self.services, self.boxes, "---", last_seen))
        )


def render(picture: Picture, output: OutputFilter, now: float) -> Page:
    """Only the lines that are shown are worded, which is what keeps it quick."""
    entries = {entry.group.id: entry for entry in picture.entries}
    output = output.for_one_page()

    def name(entry: Entry) -> str:
        title = output.inline(entry.group.title or entry.group.id, 70)
        if entry.url is None:
            return f"**{title}**"
        # A title's own brackets stay outside the link, where they cannot end it.
        place, _, rest = entry.group.title.partition(" ")
        link = f"[{output.inline(place.rpartition('/')[2], 110)}]({entry.url})"
        return f"{link} {output.inline(rest, 60)}".rstrip()

    def decision(each: Decision) -> str:
        group = each.shown_with
        where = name(entries[group]) if group in entries else f"`{group or each.agent}`"
        what = f"Decision {each.number}"
        what = f"[{what}]({url})" if (url := picture.links.get(each.number)) else what
        return f"🟠 {where}<br>{what}: {ASKS[each.kind]}"

    def need(item: Decision | Machine | Service | tuple[Entry, str] | str) -> str:
        match item:
            case Decision():
                return decision(item)
            case Machine():
                return machines.need(item)
            case Service():
                return f"🔴 The service `{item.name}` could not be kept running"
            case str():
                return f"⚠️ **`config.yaml`**<br>{output.inline(item, 400)}"
        return f"🔴 {name(item[0])}<br>{output.inline(item[1], 160)}"

    def busy(entry: Entry) -> str:
        task, more = entry.group.open_tasks[0], len(entry.group.open_tasks) - 1
        told = (a.progress for a in entry.group.agents if a.id == task.agent)
        progress = next(told, None)
        is_current = progress and task.started_at is not None and progress.at >= task.started_at
        step = output.inline(progress.summary if progress and is_current else task.summary, 80)
        awaited = "subtasks" if are_awaited(task, entry.group.subtasks) else "a job"
        notes = [
            step,
            f"waits for {awaited}" if task.waiting else "",
            f"{more} queued" if more else "",
            _whereabouts(entry.group),
        ]
        return f"{name(entry)}<br>{' · '.join(filter(None, notes))}"

    def done(item: tuple[Entry, Task]) -> str:
        icon = wording.ENDINGS[item[1].state].split()[0]
        return f"{icon} {name(item[0])}<br>{output.inline(item[1].summary, 80)}"

    def service(each: Service) -> str:
        port = f" · port {each.port}" if each.port else ""
        return f"{_LIGHTS.get(each.state, '🟠')} `{each.name}` {each.state}{port}"

    def incident(each: Note) -> str:
        at = datetime.fromtimestamp(each.at).astimezone()
        times = f"{each.times} times, last " if each.times > 1 else ""
        when = f"{times}on {at.day} {at:%b, %H:%M %Z}"
        return (
            f"⚠️ Crewline went down {when}, and was restarted<br>{output.inline(each.reason, 200)}"
        )

    asking = {each.shown_with for each in picture.decisions}
    troubles = [
        (entry, trouble)
        for entry in picture.entries
        if entry.group.id not in asking and (trouble := _trouble(entry, now))
    ]
    needs: list[Decision | Machine | Service | tuple[Entry, str] | str] = [
        *filter(None, [picture.config_problem]),
        *filter(machines.is_stranding, picture.runners),
        *picture.decisions,
        *sorted(troubles, key=lambda item: not item[0].group.open_tasks),
        *(each for each in picture.services if each.state is ServiceState.FAILED),
    ]
    listed = asking | {entry.group.id for entry, _ in troubles}
    others = [entry for entry in picture.entries if entry.group.id not in listed]
    working = [entry for entry in others if _has_begun(entry.group) and not picture.pauses]
    at_work = {entry.group.id for entry in working}
    queued = [entry for entry in others if entry.group.open_tasks and entry.group.id not in at_work]
    ended = [
        (entry, task)
        for entry in others
        if (task := entry.group.last_task) and now - (task.ended_at or 0) < _DONE_STAY
    ]
    ended.sort(key=lambda item: -(item[1].ended_at or 0))
    runners = sorted(picture.runners, key=lambda each: each.condition == "ready")
    work = [
        _list("Incidents", picture.incidents, incident, 3),
        _list("Working", working, busy, 20),
        _list("Queued", queued, busy, 10),
        _list("Recently done", ended, done, 10),
        _list("Runners", runners, lambda each: machines.line(each, output), 12),
    ]
    return Page(
        _paused(picture.pauses, output)
        + (_list("Needs you", needs, need, 30) or "### Nothing needs you"),
        "\n\n".join(filter(None, work)),
        _list("Services", picture.services, service, 50),
        boxes.section(
            [
                *machines.boxes(picture.runners),
                *_service_boxes(picture.services[:_SERVICES_WITH_BOXES]),
                _pause_box(picture.pauses),
            ]
        ),
    )


def _whereabouts(group: Group) -> str:
    absence = f", which is {group.absence}" if group.absence else ""
    return f"on `{group.runner}`{absence}" if group.runner else ""


def is_past(group: Group, now: float) -> bool:
    """Whether no list has a line for it, until it has news."""
    if group.standing or group.open_tasks:
        return False
    if (last := group.last_task) is None:
        return True
    stay = _FAILURES_STAY if last.state is TaskState.FAILED else _DONE_STAY
    return now - (last.ended_at or 0) > stay


def _trouble(entry: Entry, now: float) -> str | None:
    group, last = entry.group, entry.group.last_task
    if not (entry.is_open or group.open_tasks):
        return None
    for agent in group.agents:
        if agent.attention and (group.open_tasks or group.standing):
            return f"{agent.name}: {agent.attention}"
    if group.open_tasks or last is None or last.state is not TaskState.FAILED:
        return None
    if now - (last.ended_at or 0) > _FAILURES_STAY:
        return None
    integration = next((each.integration for each in group.agents if each.id == last.agent), "")
    return f"Failed: {wording.cause_of(last.cause or Cause.INTERNAL, integration)}"


def _paused(pauses: Sequence[Pause], output: OutputFilter) -> str:
    lines = []
    if everywhere := on_all(pauses):
        reasons = [output.inline(each.reason, 200) for each in everywhere if each.reason]
        lines += ["### ⏸️ All work is paused", *reasons, "New requests wait, and nothing is lost."]
    for each in pauses:
        if each.runner:
            lines.append(f"⏸️ Work on `{each.runner}` is paused. {output.inline(each.reason, 200)}")
    return "".join(f"{line}\n\n" for line in lines)


def _pause_box(pauses: Sequence[Pause]) -> Box:
    if any(each.holder == PERSON for each in pauses):
        return Box("Resume all work", "resume")
    return Box("Pause all work", "pause")


def _has_begun(group: Group) -> bool:
    return any(task.started_at is not None for task in group.open_tasks)


def _list(heading: str, items: Sequence[Item], word: Callable[[Item], str], most: int) -> str:
    lines, room = [], _BYTES_A_LIST
    for item in items[:most]:
        line = f"- {word(item)}"
        if (room := room - len(line.encode()) - 1) < 0:
            break
        lines.append(line)
    if len(items) > len(lines):
        lines.append(f"- and {len(items) - len(lines)} more")
    return "\n".join([f"### {heading} ({len(items)})", "", *lines]) if items else ""


def _service_boxes(services: Sequence[Service]) -> Iterator[Box]:
    for each in services:
        is_down = each.state in (ServiceState.STOPPED, ServiceState.FAILED)
        for action in ("start",) if is_down else ("restart", "stop"):
            yield Box(f"{action.capitalize()} `{each.name}`", f"service {each.name} {action}")
