"""The pool's agent. It writes a line to a named pipe once it runs, and one for each prompt.

A line has its id, the time at which it read the Enter, and the checksum of the request's text.
"""

import os
import sys
import time
import tty
from zlib import crc32

END_OF_PASTE_AND_ENTER = b"\x1b[201~\r"

agent, pipe = os.environ["GIT_AUTHOR_NAME"], os.open(sys.argv[1], os.O_WRONLY)
tty.setraw(0)
os.write(1, b"\x1b[?2004hready")
os.write(pipe, f"{agent} {time.time()} 0\n".encode())
pending = bytearray()
while chunk := os.read(0, 1 << 16):
    now, searched = time.time(), max(0, len(pending) - len(END_OF_PASTE_AND_ENTER))
    pending += chunk
    while (end := pending.find(END_OF_PASTE_AND_ENTER, searched)) >= 0:
        first = pending.index(b"\n", pending.index(b"\n[request ") + 1) + 1
        text = pending[first : pending.rindex(b"\n[end ", 0, end)]
        os.write(pipe, f"{agent} {now} {crc32(text)}\n".encode())
        del pending[: end + len(END_OF_PASTE_AND_ENTER)]
        searched = 0
