"""The program that a CLI runs as its hook: append one record to the spool and ring the service.

It runs inside the sandbox at every event, so it imports only what Python has already loaded.
"""

import os
import sys


def main(event: str) -> None:
    # Outside its strings, where none can be raw, a line break means nothing in JSON.
    data = sys.stdin.buffer.read().replace(b"\n", b"").strip() or b"null"
    if event.endswith("ToolUse"):
        data = b"null"  # Whole files pass through these, and only the event matters.
    spool = os.open(os.environ["CREWLINE_SPOOL"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
    os.write(spool, b'\n{"event":"%b","data":%b}\n' % (event.encode(), data))
    try:
        os.write(os.open(os.environ["CREWLINE_BELL"], os.O_WRONLY | os.O_NONBLOCK), b".")
    except OSError:
        return  # The service is down. It reads the spool when it is back.


if __name__ == "__main__":
    main(sys.argv[1])
