"""How a cluster's machines are printed."""

from collections.abc import Iterable, Iterator

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, Cell, ago, paragraph, table
from crewline.app.cluster.commands import NO_HUB
from crewline.app.home import Home

_HEADS = ("RUNNER", "STATE", "TASKS", "GROUPS", "LABELS", "LOGINS")
_COLOURS = {"ready": "green", "lost": "red", "revoked": "red", "invited": "grey", "drained": "grey"}


def invitation(answer: Json, width: int) -> Iterable[str]:
    words = (
        "On the other machine, run `crewline runner join` and paste the line below. It dials "
        f"{answer['url']}. Keep the line secret: it works until you run "
        f"`crewline runner revoke {answer['runner']}`."
    )
    return [*paragraph(words, width), "", answer["credential"]]


def runners(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        has_joined = Home.find().runner_credential_file.exists()
        return paragraph(
            "This machine has joined a hub. Ask there." if has_joined else NO_HUB, width
        )
    lines = table([_row(machine) for machine in answer], width, _HEADS, spare="LOGINS")
    for machine in answer:
        if machine["problem"]:
            lines += ["", f"{machine['name']} refuses the hub's settings:"]
            lines += paragraph(machine["problem"], width, INDENT, most=6)
        lines += _leaving(machine, width)
    return lines


def runner(answer: Json, width: int) -> Iterable[str]:
    lines = list(runners([answer], width))
    if answer["stays"]:
        lines += ["", *paragraph("`crewline runner list` shows how it goes on.", width)]
    return lines


def _leaving(machine: Json, width: int) -> Iterator[str]:
    name = machine["name"]
    if machine["stays"]:
        yield from ("", f"Leaving {name}:")
        for each in machine["stays"]:
            yield from paragraph(f"{each['group']}: {each['why']}", width, INDENT)
    elif machine["state"] == "lost" and machine["groups"]:
        words = (
            f"{name} is lost: it was last heard {ago(machine['away_since'])}. To move its groups"
            f" from their last checkpoints: crewline runner evacuate {name}"
        )
        yield from ("", *paragraph(words, width))


def _row(machine: Json) -> tuple[str | Cell, ...]:
    load = f"{machine['tasks']}/{machine['capacity']}" if machine["capacity"] else "-"
    labels, logins = (", ".join(machine[each]) for each in ("labels", "logins"))
    return machine["name"], _state(machine), load, str(machine["groups"]), labels, logins


def _state(machine: Json) -> Cell:
    return Cell(machine["condition"], _COLOURS.get(machine["condition"], "yellow"))
