"""Which happenings belong in the inbox, whichever source reports them."""

from collections.abc import Iterable
from dataclasses import replace

from crewline.bot.intake.happenings import Happening


def admit(
    happenings: Iterable[Happening],
    *,
    since: float,
    own_login: str | None,
    texts_since: float | None = None,
) -> list[Happening]:
    """Drops what predates `since`, edited later or not, and the App's own text.

    `texts_since` takes the place of `since` for people's texts. Other bots' text is kept as
    context, with no actor.
    """
    admitted = []
    for each in happenings:
        is_written = each.kind.is_text and each.by_person
        earliest = texts_since if is_written and texts_since is not None else since
        if (each.created_at if each.kind.is_text else each.at) < earliest:
            continue
        if each.by_person or not each.kind.is_text:
            admitted.append(each)
        elif each.author is None or each.author.login != own_login:
            admitted.append(replace(each, actor=None))
    return admitted
