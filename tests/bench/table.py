"""The rows as Markdown that also reads well in a terminal."""

_HEADINGS = ("What", "Measured", "Target", "Met", "Floor")


def markdown(rows):
    body = [(r.what, r.measured, r.target, "yes" if r.met else "**no**", r.floor) for r in rows]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *body, strict=True)]
    lines = [_HEADINGS, ["-" * width for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)
