"""Others' words in a text for an agent."""

from crewline.bot.briefing.cleaner import clean_code


def marked(text: str) -> str:
    """Every line is marked, so none can pose as Crewline's or an operator's."""
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def quoted(text: str, limit: int) -> str:
    """Its first `limit` characters without the invisible ones, and a line on what is left out."""
    rest = f"Its last {len(text) - limit} characters are left out." if len(text) > limit else ""
    return "\n".join(filter(None, (marked(clean_code(text[:limit])), rest)))
