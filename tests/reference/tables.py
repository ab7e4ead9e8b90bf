import re


def table(heads, rows):
    lines = [_row(heads), "|" + "---|" * len(heads), *map(_row, rows)]
    return "\n".join(lines)


def _row(cells):
    return "| " + " | ".join(map(_cell, cells)) + " |"


def _cell(text):
    """On one line. Outside code, a `<` that is not our own `<br>` would open a tag."""
    text = " ".join(text.split()).replace("|", "\\|")
    return re.sub(r"(`[^`]*`)|<(?!br>)", lambda found: found[1] or "&lt;", text)
