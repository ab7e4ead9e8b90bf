"""The rows as Markdown, which if aligned also reads well in a terminal."""

_HEADINGS = ("What", "Measured", "Target", "Met", "Floor")


def markdown(rows, *, aligned=True):
    body = [(r.what, r.measured, r.target, "yes" if r.met else "**no**", r.floor) for r in rows]
    widths = [max(map(len, column)) for column in zip(_HEADINGS, *body, strict=True)]
    widths = widths if aligned else [0] * len(widths)
    lines = [_HEADINGS, ["-" * max(3, width) for width in widths], *body]
    return "\n".join(f"| {' | '.join(map(str.ljust, cells, widths))} |" for cells in lines)
