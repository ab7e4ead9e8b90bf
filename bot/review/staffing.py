"""Which role and integration each of a review's agents gets, and how its task is known again."""

from typing import NamedTuple

from crewline.bot.review.values import Kind, Review, ReviewRequest
from crewline.runner.commands import GetOffer
from crewline.runner.ports import Runner
from crewline.runner.roles import REVIEW_LEAD, REVIEW_REFUTER
from crewline.runner.tasks.commands import ExplainRole
from crewline.runner.values import Task

LEAD = "lead"
REFUTER = "refuter"


class Post(NamedTuple):
    """A task's place in a review. It is kept as the task's `data`, which no agent can set."""

    review: int
    part: str

    @property
    def data(self) -> str:
        return f'"{self.review}/{self.part}"'

    @property
    def key(self) -> str:
        return f"review:{self.review}:{self.part}"

    @property
    def group(self) -> str:
        """Of the lead or the refuter."""
        return f"review_{self.review}" + ("" if self.part == LEAD else f"_{self.part}")


def post_of(task: Task | None, owner: str) -> Post | None:
    number, _, part = task.data.strip('"').partition("/") if task else ("", "", "")
    return Post(int(number), part) if task and task.owner == owner and number.isdecimal() else None


async def lead_target(runner: Runner, request: ReviewRequest) -> str | None:
    if request.target or not request.avoid_integration:
        return request.target
    if (await _integration(runner, REVIEW_LEAD))[0] != request.avoid_integration:
        return None
    return await _other_than(runner, request.avoid_integration)


async def refuter_target(runner: Runner, review: Review) -> str | None:
    """None if there is no second integration. One that its role names is used in any case."""
    named, is_own = await _integration(runner, REVIEW_REFUTER)
    return named if is_own else await _other_than(runner, review.integration)


async def part_role(runner: Runner, kind: Kind) -> str | None:
    """Without a role of its own, a part runs just as the lead does."""
    role = f"review-{kind}"
    return role if role in (await runner.execute(GetOffer())).roles else None


async def _integration(runner: Runner, role: str) -> tuple[str | None, bool]:
    """And whether the role itself names it."""
    explained = (await runner.execute(ExplainRole(role))).settings
    found = next(each for each in explained if each.setting == "integration")
    return found.value, found.source.startswith("roles.")


async def _other_than(runner: Runner, integration: str | None) -> str | None:
    configured = (await runner.execute(GetOffer())).configured
    return next((name for name in configured if name != integration), None)
