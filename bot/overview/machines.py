"""How the overview words a cluster's machines. No I/O."""

from collections.abc import Iterator, Sequence

from crewline.bot.publish.boxes import Box
from crewline.bot.publish.filter import OutputFilter
from crewline.runner.machines import Machine
from crewline.runner.phrases import count

_LIGHTS = {"ready": "🟢", "away": "🟠", "lost": "🔴", "revoked": "🔴", "draining": "🟡"}
_STAYS_SHOWN = 5
_MOST_BOXES = 10


def is_stranding(machine: Machine) -> bool:
    """Whether groups wait on a machine that is gone."""
    return machine.state in ("lost", "revoked") and machine.groups > 0


def line(machine: Machine, output: OutputFilter) -> str:
    load = f" · {machine.tasks}/{machine.capacity} tasks" if machine.capacity else ""
    head = f"{_LIGHTS.get(machine.condition, '⚪')} `{machine.name}` {machine.condition}{load}"
    return "<br>".join([head, *stays(machine, output)])


def need(machine: Machine) -> str:
    what = "They move once a machine can take them." if machine.is_emptied else "Move them below."
    waiting = count(machine.groups, "group")
    return f"🔴 The runner `{machine.name}` is {machine.state}, with {waiting}<br>{what}"


def stays(machine: Machine, output: OutputFilter) -> Iterator[str]:
    for each in machine.stays[:_STAYS_SHOWN]:
        yield f"`{each.group}`: {output.inline(each.why.replace('`', ''), 160)}"
    if len(machine.stays) > _STAYS_SHOWN:
        yield "and more"


def boxes(machines: Sequence[Machine]) -> list[Box]:
    lost = [each for each in machines if is_stranding(each) and not each.is_emptied]
    return [
        Box(f"Move the groups of `{each.name}` elsewhere", f"runner {each.name} evacuate")
        for each in lost[:_MOST_BOXES]
    ]


def alarm(machine: Machine) -> str:
    name, groups = machine.name, count(machine.groups, "group")
    if not machine.groups:
        return f"🔴 The runner `{name}` is lost. No group waits for it."
    if machine.is_emptied:
        return f"🔴 The runner `{name}` is lost, and its {groups} will be moved."
    return (
        f"🔴 The runner `{name}` is lost, with {groups}.\n\nIf it is only cut off, its agents work"
        f" on, and their results come when it is back. To go on without it, comment"
        f" `/crew runner {name} evacuate`, or tick the box above. Work since each group's last"
        " checkpoint then stays behind."
    )
