"""Draw the stock as bars, to stock.png. The demo's agent adds this file to its project."""

import struct
import zlib
from pathlib import Path

from widgets import totals

WIDTH, BAR, GAP = 640, 44, 20
PAPER = bytes.fromhex("f6f8fa")
INKS = [bytes.fromhex(ink) for ink in ("0969da", "1a7f37", "bf8700")]


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def png(rows):
    header = struct.pack(">IIBBBBB", WIDTH, len(rows), 8, 2, 0, 0, 0)
    pixels = zlib.compress(b"".join(b"\0" + row for row in rows))
    chunks = chunk(b"IHDR", header) + chunk(b"IDAT", pixels) + chunk(b"IEND", b"")
    return b"\x89PNG\r\n\x1a\n" + chunks


def bars(counts):
    gap = [PAPER * WIDTH] * GAP
    rows = [*gap]
    for number, count in enumerate(counts):
        length = (WIDTH - 2 * GAP) * count // max(counts)
        bar = PAPER * GAP + INKS[number % len(INKS)] * length + PAPER * (WIDTH - GAP - length)
        rows += [bar] * BAR + gap
    return rows


stock = totals(Path("stock.csv").read_text().splitlines())
Path("stock.png").write_bytes(png(bars(list(stock.values()))))
