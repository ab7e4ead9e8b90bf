"""From GitHub to the inbox: webhooks, the deliveries log and polling."""

from crewline.bot.intake.errors import MAX_WEBHOOK_BYTES, BadPayload, BadSignature
from crewline.bot.intake.happenings import Happening, Head, IssueFacts, Kind
from crewline.bot.intake.inbox import Entry, Inbox
from crewline.bot.intake.service import Intake

__all__ = [
    "MAX_WEBHOOK_BYTES",
    "BadPayload",
    "BadSignature",
    "Entry",
    "Happening",
    "Head",
    "Inbox",
    "Intake",
    "IssueFacts",
    "Kind",
]
