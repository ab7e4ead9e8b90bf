"""The program that a CLI runs as its hook: append one record to the spool and ring the service.

It runs inside the sandbox at every event, so it imports only what Python has already loaded.
"""

import os
import sys

TOOK = "crewline.took"
OFFER = "offer"
"""A file beside the bell: an event's name, a message's tag, then what to print at that event."""


def main(event: str) -> None:
    # Outside its strings, where none can be raw, a line break means nothing in JSON.
    data = sys.stdin.buffer.read().replace(b"\n", b"").strip() or b"null"
    spool, bell = os.environ["CREWLINE_SPOOL"], os.environ["CREWLINE_BELL"]
    # Whole files pass through the events of tool calls, and only the event matters.
    records = _record(event, b"null" if event.endswith("ToolUse") else data)
    # A message is for the agent itself, not for one of its subagents.
    if b'"agent_id":' not in data and (tag := _take_offer(event, spool, bell)):
        records += _record(TOOK, b'"%b"' % tag.encode())
    os.write(os.open(spool, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), records)
    try:
        os.write(os.open(bell, os.O_WRONLY | os.O_NONBLOCK), b".")
    except OSError:
        return  # The service is down. It reads the spool when it is back.


def _record(event: str, data: bytes) -> bytes:
    return b'\n{"event":"%b","data":%b}\n' % (event.encode(), data)


def _take_offer(event: str, spool: str, bell: str) -> str | None:
    try:
        with open(f"{bell.rpartition('/')[0]}/{OFFER}", encoding="utf-8") as offer:  # noqa: PTH123
            for_event, tag, reply = offer.read().split("\n", 2)
        if for_event != event:
            return None
        # Tool calls run in parallel, and only one may take it.
        os.open(f"{spool}.{tag}", os.O_CREAT | os.O_EXCL, 0o600)
    except OSError:
        return None
    sys.stdout.buffer.write(reply.encode())
    sys.stdout.flush()
    return tag


if __name__ == "__main__":
    main(sys.argv[1])
