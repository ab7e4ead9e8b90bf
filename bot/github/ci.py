"""What CI says of one commit, from check runs and commit statuses. Its texts are untrusted."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, Self

from crewline.bot.github.values import Json

State = Literal["pending", "passed", "failed"]

_HARMLESS = ("success", "neutral", "skipped")
_INCONCLUSIVE = ("cancelled", "stale", "action_required")
_DECORATION = re.compile(
    r"^\ufeff?\d{4}-\d\d-\d\dT[\d:.]+Z ?|\x1b\[[0-?]*[ -/]*[@-~]|\r+$", re.MULTILINE
)
_STEP, _ERROR = "\n##[group]Run ", "\n##[error]"
_CUT = "\n[…]\n"


@dataclass(frozen=True)
class Check:
    id: int
    """A check that is run again gets a new one."""
    name: str
    state: State
    conclusion: str | None
    """GitHub's word, such as `failure`, `timed_out` or `cancelled`."""
    url: str
    report: str
    """What the check says of itself."""
    has_log: bool = False

    @classmethod
    def of_run(cls, run: Json) -> Self:
        state: State = "passed" if run["conclusion"] in _HARMLESS else "failed"
        said = (run["output"].get(name) for name in ("title", "summary", "text"))
        return cls(
            id=run["id"],
            name=run["name"],
            state=state if run["status"] == "completed" else "pending",
            conclusion=run["conclusion"],
            url=run["html_url"] or "",
            report="\n\n".join(filter(None, said)),
            has_log=(run["app"] or {}).get("slug") == "github-actions",
        )

    @classmethod
    def of_status(cls, status: Json) -> Self:
        state: State = "passed" if status["state"] == "success" else "failed"
        is_pending = status["state"] == "pending"
        return cls(
            id=status["id"],
            name=status["context"],
            state="pending" if is_pending else state,
            conclusion=None if is_pending else status["state"],
            url=status["target_url"] or "",
            report=status["description"] or "",
        )

    @property
    def blames_the_code(self) -> bool:
        """No commit mends a run that was cancelled, or that waits for approval."""
        return self.state == "failed" and self.conclusion not in _INCONCLUSIVE


@dataclass(frozen=True)
class CI:
    commit: str
    checks: tuple[Check, ...] = ()
    """The latest of each, sorted by name. The App's own check runs are not CI."""

    @property
    def failed(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.state == "failed")

    @property
    def pending(self) -> tuple[Check, ...]:
        return tuple(check for check in self.checks if check.state == "pending")

    @property
    def state(self) -> State | None:
        """Pending until every check has ended. None if there are none, or none yet."""
        if not self.checks:
            return None
        return "pending" if self.pending else "failed" if self.failed else "passed"


def current(runs: Iterable[Json], workflow_runs: Iterable[Json]) -> list[Json]:
    """The check runs whose workflow has not been started anew on the commit, by the same event.

    That makes another check suite, and GitHub's `latest` looks at each suite alone. Names will not
    do instead: two workflows may each have a job `build`.
    """
    in_order = sorted(workflow_runs, key=lambda each: each["id"])
    newest = {(each["workflow_id"], each["event"]): each for each in in_order}
    replaced = {each.get("check_suite_id") for each in in_order}
    replaced -= {None, *(each.get("check_suite_id") for each in newest.values())}
    return [run for run in runs if (run["check_suite"] or {}).get("id") not in replaced]


def failing_part(log: str, limit: int) -> str:
    """The first step of an Actions job that failed. Later ones clean up, or fail because of it."""
    text = "\n" + _DECORATION.sub("", log)
    if (error := text.find(_ERROR)) >= 0:
        following = text.find(_STEP, error)
        step = text[max(text.rfind(_STEP, 0, error), 0) : following if following >= 0 else None]
        end = step.find("\n", step.rfind(_ERROR) + 1)
        text = step[:end] if end >= 0 else step
    return shorten(re.sub(r"\n##\[endgroup\]|##\[group\]", "", text).strip(), limit)


def shorten(text: str, limit: int) -> str:
    """The start names the command, and test runners sum up at the end."""
    if len(text) <= limit:
        return text
    start = limit // 5
    return text[:start] + _CUT + text[len(text) - (limit - start - len(_CUT)) :]
