"""Small pieces of wording that every surface needs."""

import textwrap


def noun_for(number: int, noun: str) -> str:
    return noun if number == 1 else f"{noun}s"


def count(number: int, noun: str) -> str:
    return f"{number} {noun_for(number, noun)}"


def clipped(line: str, width: int) -> str:
    return line if len(line) <= width else line[: width - 1] + "…"


def paragraphs(*texts: str | None) -> str:
    """Empty ones are left out."""
    return "\n\n".join(filter(None, texts))


def quoted(text: str) -> str:
    """Every line is marked, a blank one too, so none can pose as the quoter's own."""
    return textwrap.indent(text, "> ", lambda _: True)
