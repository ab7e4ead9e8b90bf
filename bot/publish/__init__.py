"""Everything that the bot writes to GitHub: reactions, replies and dashboards."""

from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.outbox import Outbox
from crewline.bot.publish.publisher import Publisher
from crewline.bot.publish.subjects import Subject

__all__ = ["Outbox", "OutputFilter", "Publisher", "Subject"]
