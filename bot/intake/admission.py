"""Which happenings belong in the inbox, whichever source reports them."""

from collections.abc import Iterable
from dataclasses import replace

from crewline.bot.intake.happenings import Happening


def admit(
    happenings: Iterable[Happening], *, since: float, own_login: str | None
) -> list[Happening]:
    """Drops what predates `since`, edited later or not, and the App's own text.

    Other bots' text is kept as context, with no actor.
    """
    admitted = []
    for each in happenings:
        if (each.created_at if each.kind.is_text else each.at) < since:
            continue
        if each.by_person or not each.kind.is_text:
            admitted.append(each)
        elif each.author is None or each.author.login != own_login:
            admitted.append(replace(each, actor=None))
    return admitted
