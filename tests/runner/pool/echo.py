"""A plain program: raw mode with bracketed paste, one JSON line in its log for each prompt."""

import json
import os
import sys
import tty

tty.setraw(0)
os.write(1, b"\x1b[?2004hready")
pending = b""
with open(sys.argv[1], "a", buffering=1) as log:  # noqa: PTH123
    while chunk := os.read(0, 1 << 16):
        *prompts, pending = (pending + chunk).split(b"\x1b[201~\r")
        for prompt in prompts:
            log.write(json.dumps(prompt.decode().rpartition("\x1b[200~")[2]) + "\n")
        if pending.endswith(b"\x03"):
            log.write('"interrupted"\n')
