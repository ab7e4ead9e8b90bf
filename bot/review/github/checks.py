"""A review's check run."""

from crewline.bot.publish.pull_values import CheckRun, Conclusion
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.triggers import COMMAND
from crewline.bot.review.github.values import Run
from crewline.runner.storage import Transaction

NAME = "Crewline review"


async def show(
    site: Site,
    tx: Transaction,
    run: Run,
    title: str,
    summary: str,
    conclusion: Conclusion | None = None,
) -> None:
    # Without webhooks, a press of the button would never arrive.
    app = site.parts.github.app
    rerun = None if app and not app.events else COMMAND
    check = CheckRun(NAME, run.head, title, summary, conclusion, run.url or None, rerun)
    await site.parts.publisher.outbox.check_run(tx, run.thread, f"{run.key}:check", check)
