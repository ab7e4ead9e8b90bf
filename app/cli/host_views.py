"""How the network guard's rules are printed."""

import time
from collections.abc import Iterable

from crewline.app.cli.client import Json
from crewline.app.cli.layout import Cell, fit, span, table


def hosts(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        return ["Sandboxes reach only their model. Other hosts are listed here once allowed."]
    return table(
        [(rule["host"], _verdict(rule), rule["where"], _origin(rule)) for rule in answer], width
    )


def revoked(answer: list[Json], width: int) -> Iterable[str]:
    return [fit(f"Forgot {rule['host']} ({rule['where']}).", width) for rule in answer]


def _verdict(rule: Json) -> Cell:
    return Cell("allowed", "green") if rule["allowed"] else Cell("denied", "red")


def _origin(rule: Json) -> str:
    if rule["scope"] == "config":
        return "in config.yaml"
    return f"by {rule['by']}" + (
        f", for {span(rule['until'] - time.time())}" if rule["until"] else ""
    )
