"""What a report must hold. No I/O."""

import re
from dataclasses import dataclass
from typing import Literal

from crewline.runner.commands import Command
from crewline.runner.errors import TooLarge, UserError
from crewline.runner.offers import Answer

MAX_SECTION = 20_000
_SHORTEST_ACCOUNT = 20
_PLACEHOLDER = re.compile(r"[\W_]*+(?:(?:todo|tbd|n/?a|see above)[\W_]*+)?", re.IGNORECASE)
_NOTHING = re.compile(r"[\W_]*+(?:nothing|none|no)(?: is)?(?: left)?[\W_]*+", re.IGNORECASE)
_CHECKABLE = re.compile(r"`[^`\s]|^```|^~~~|https?://\S", re.MULTILINE)


@dataclass(frozen=True)
class WrapUp(Command[Answer]):
    """File the report on a larger task, before your answer. The answer gets a link to it.

    The files that you attached in this task are shown in it, so attach them first.
    """

    outcome: Literal["complete", "partial", "blocked"]
    done: str
    """What you changed or found, and why. Markdown, as are the others."""
    evidence: str
    """How you checked it: the commands that you ran, in backticks, and what they showed."""
    left: str
    """What is not done or not checked. Or else `Nothing.`"""


def check(report: WrapUp, *, has_files: bool) -> None:
    """Raises with every fault at once, so that one more call is enough."""
    sections = {"done": report.done, "evidence": report.evidence, "left": report.left}
    for name, text in sections.items():
        if len(text) > MAX_SECTION:
            raise TooLarge(f"`{name}` takes up to {MAX_SECTION:,} characters. Attach the rest.")
    empty = [name for name, text in sections.items() if _PLACEHOLDER.fullmatch(text)]
    faults = [f"`{name}` is empty or a placeholder." for name in empty]
    if "done" not in empty and len(report.done.strip()) < _SHORTEST_ACCOUNT:
        faults.append("`done` is too short to tell what was done.")
    if "evidence" not in empty and not (has_files or _CHECKABLE.search(report.evidence)):
        faults.append(
            "`evidence` has nothing to check. Give a command or a file's name in backticks,"
            " or a link, or attach a file."
        )
    if report.outcome != "complete" and _NOTHING.fullmatch(report.left):
        faults.append(f"The work is {report.outcome}, so `left` must say what remains.")
    if faults:
        raise UserError(f"The report was not filed. {' '.join(faults)}")
