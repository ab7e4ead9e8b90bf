"""How pull requests, and the work on its way to one, are printed."""

from collections.abc import Iterable

from crewline.app.cli.client import Json
from crewline.app.cli.layout import INDENT, paragraph, table, words
from crewline.app.terminal import inert
from crewline.runner.phrases import count

_OUTPUT_LINES = 20


def pull_list(answer: list[Json], width: int) -> Iterable[str]:
    if not answer:
        return ["No pull request has been asked for."]
    rows = [(each["group"], _state(each), _check(each), each["url"] or "") for each in answer]
    return table(rows, width, ("GROUP", "STATE", "CHECK", "PULL REQUEST"))


def pull_detail(pull: Json, width: int) -> Iterable[str]:
    check = pull["check"]
    yield f"{pull['group']}: {_state(pull)}"
    facts = {
        "issue": pull["issue"],
        "pull request": pull["url"],
        "branch": pull["branch"],
        "commit": pull["commit"],
        "check": _check(pull) + (f": {check['command']}" if check else ""),
        "sent back": pull["rounds"] and count(pull["rounds"], "time"),
    }
    # Not a table, which would cut an address short.
    yield from (inert(f"{INDENT}{name:<14}{fact}") for name, fact in facts.items() if fact)
    output = check["output"].splitlines()[-_OUTPUT_LINES:] if check and not check["passed"] else []
    if detail := pull["problem"] or "\n".join(output):
        yield ""
        yield from paragraph(detail, width, INDENT)


def _state(pull: Json) -> str:
    if pull["stage"] != "ended":
        return str(pull["stage"])
    if pull["outcome"] not in ("opened", "updated"):
        return words(pull["outcome"])
    if not pull["is_open"]:
        return "merged" if pull["is_merged"] else "closed"
    return "draft" if pull["is_draft"] else "open"


def _check(pull: Json) -> str:
    if check := pull["check"]:
        return "passed" if check["passed"] else "failed"
    return "none ran" if pull["commit"] else ""
