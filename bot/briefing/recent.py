"""What is new in a thread, from the inbox alone."""

from collections.abc import Iterable
from dataclasses import replace

from crewline.bot.briefing.remarks import Discussion, Remark
from crewline.bot.intake import Happening, Kind


def recent_discussion(news: Iterable[Happening], command: Happening) -> Discussion:
    remarks: dict[str, Remark] = {}
    for text in sorted(news, key=lambda text: text.at):
        if text.kind is Kind.DELETED:
            remarks.pop(text.subject, None)
        elif text.kind.is_text and text.at <= command.at and text.subject != command.subject:
            remark = Remark.of(text)
            if earlier := remarks.get(text.subject):
                remark = replace(remark, editors=earlier.editors + remark.editors)
            remarks[text.subject] = remark
    return Discussion(tuple(sorted(remarks.values(), key=lambda remark: remark.at)))
