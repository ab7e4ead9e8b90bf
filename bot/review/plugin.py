"""Puts the reviewer together."""

from functools import partial

from crewline.bot.plugins import Crew, Plugin
from crewline.bot.review import store
from crewline.bot.review.commands import CancelReview, GetReview, ReviewBranch
from crewline.bot.review.desk import Desk
from crewline.bot.review.local import Local
from crewline.bot.review.reviews import Reviews
from crewline.bot.review.settings import ReviewSettings
from crewline.bot.review.tools import WITHHELD, Tools


class Reviewer(Plugin):
    """Reviews pull requests and local branches, and proves what it finds."""

    Settings = ReviewSettings

    async def setup(self, crew: Crew, settings: ReviewSettings) -> None:
        await crew.db.migrate(store.SCHEMA)
        desk = Desk(crew, settings)
        reviews = Reviews(desk)
        local = Local(desk, reviews)
        crew.command(ReviewBranch, local.start)
        crew.command(GetReview, local.get)
        crew.command(CancelReview, local.cancel)
        for tool in Tools(desk).offered():
            crew.tool(tool)
        crew.withhold(*WITHHELD)
        crew.background(reviews.run)
        if crew.github:
            from crewline.bot.memory.findings import overhear
            from crewline.bot.review.github.hub import attach

            site = await attach(crew, settings, reviews)
            site.listeners.append(partial(overhear, crew.github))
