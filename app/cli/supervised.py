"""Jobs and services, as the command line shows them."""

from collections.abc import Iterator, Sequence

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, Cell, fit, paragraph, span, table, words

_COLOURS = {
    "starting": "cyan",
    "running": "green",
    "unhealthy": "yellow",
    "restarting": "yellow",
    "stopped": "grey",
    "exited 0": None,
}


def jobs(shown: Sequence[Json], width: int, now: float, indent: str = "") -> Iterator[str]:
    rows = [_job_row(job, now) for job in shown]
    for job, line in zip(shown, table(rows, width, indent=indent), strict=True):
        yield line
        deeper = indent + INDENT * 2
        yield from (deeper + fit(each, width - len(deeper)) for each in job["log"].splitlines())


def services(shown: Sequence[Json], width: int, now: float) -> Iterator[str]:
    rows = [
        (
            each["name"],
            _state(each["state"]),
            span(now - each["since"]),
            f"127.0.0.1:{each['port']}" if each["port"] else "",
        )
        for each in shown
    ]
    head, *lines = table(rows, width, ("SERVICE", "STATE", "FOR", "ADDRESS"))
    yield head
    for each, line in zip(shown, lines, strict=True):
        yield line
        if each["reason"]:
            yield from paragraph(each["reason"], width, INDENT * 2)


def _job_row(job: Json, now: float) -> Sequence[str | Cell]:
    status = "" if job["exit_status"] is None else f" {job['exit_status']}"
    took = span((job["ended_at"] or now) - job["started_at"])
    state = _state(words(job["state"]) + status)
    return f"job {job['id']}", state, took, f"{job['agent']}: {job['command']}"


def _state(state: str) -> Cell:
    return Cell(state, _COLOURS.get(state, "red"))
