"""The program that a CLI runs as its hook: append one record to the spool and ring the service.

It runs inside the sandbox at every event, so it imports only what Python has already loaded,
until a person has to be asked.
"""

import os
import sys

TOOK = "crewline.took"
OFFER = "offer"
"""A file beside the bell: an event's name, a message's tag, then what to print at that event."""
REQUESTED = "crewline.requested"
RAN = "crewline.ran"
FORM = "Elicitation"
REPLY = "reply-"
"""With a request's digest, names the file beside the bell that holds the person's decision."""


def main(event: str) -> None:
    # Outside its strings, where none can be raw, a line break means nothing in JSON.
    data = sys.stdin.buffer.read().replace(b"\n", b"").strip() or b"null"
    spool, bell = os.environ["CREWLINE_SPOOL"], os.environ["CREWLINE_BELL"]
    if event == "PermissionRequest":
        return _decide(data, spool, bell)
    if event == FORM:
        return _fill_in(data, spool, bell)
    if event == "UserPromptSubmit":
        _wait_while_held(bell)
    # Whole files pass through the events of tool calls, and only the event matters.
    records = _record(event, b"null" if event.endswith("ToolUse") else data)
    # A message is for the agent itself, not for one of its subagents.
    if b'"agent_id":' not in data and (tag := _take_offer(event, spool, bell)):
        records += _record(TOOK, b'"%b"' % tag.encode())
    # An approval at the keyboard leaves the waiting hook running, and only this tells of it.
    if event.startswith("PostToolUse") and os.access(f"{spool}.asked", os.F_OK):
        records = _record(RAN, b'"%b"' % _call_in(data).encode()) + records
    return _spool(records, spool, bell)


def _spool(records: bytes, spool: str, bell: str) -> None:
    os.write(os.open(spool, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600), records)
    try:
        os.write(os.open(bell, os.O_WRONLY | os.O_NONBLOCK), b".")
    except OSError:
        return  # The service is down. It reads the spool when it is back.


def _wait_while_held(bell: str) -> None:
    """The service locks the bell's folder while it records the files that this turn may change."""
    import fcntl

    try:
        folder = os.open(bell.rpartition("/")[0], os.O_RDONLY)
        fcntl.flock(folder, fcntl.LOCK_SH)
        os.close(folder)
    except OSError:
        return  # The run has ended, or the service could not have locked it either.


def _decide(data: bytes, spool: str, bell: str) -> None:
    import json

    call = json.loads(data)
    tool, wanted = call["tool_name"], call["tool_input"]
    os.open(f"{spool}.asked", os.O_CREAT, 0o600)
    decision: dict[str, object] = {"behavior": "allow"}
    if tool == "AskUserQuestion":
        answers = {}
        for question in wanted["questions"]:
            granted, text = _ask({"call": _call_in(data), "question": question}, spool, bell)
            answers[question["question"]] = text
            if not granted:
                break
        decision["updatedInput"] = {**wanted, "answers": answers}
    else:
        request = {"call": _call_in(data), "tool": tool, "input": wanted, "folder": call.get("cwd")}
        granted, text = _ask(request, spool, bell)
        if tool == "ExitPlanMode":  # Claude Code ignores a plain yes to a plan.
            decision["updatedInput"] = wanted
    if not granted:
        decision = {"behavior": "deny", "message": text}
    output = {"hookEventName": "PermissionRequest", "decision": decision}
    print(json.dumps({"hookSpecificOutput": output}))


def _fill_in(data: bytes, spool: str, bell: str) -> None:
    import json
    import runpy

    def ask(question: str, labels: list[str]) -> str | None:
        asked = {"question": question, "options": [{"label": label} for label in labels]}
        granted, text = _ask({"question": asked}, spool, bell)
        return text if granted else None

    forms = runpy.run_path(f"{__file__.rpartition('/')[0]}/forms.py")
    reply = forms["fill_in"](json.loads(data), ask)
    print(json.dumps({"hookSpecificOutput": {"hookEventName": FORM, **reply}}))


def _ask(request: dict[str, object], spool: str, bell: str) -> tuple[bool, str]:
    """Waits on a file, which needs no service to be up."""
    import json
    import time

    body = json.dumps({**request, "nonce": os.urandom(16).hex()})
    _spool(_record(REQUESTED, json.dumps(body).encode()), spool, bell)
    path = f"{bell.rpartition('/')[0]}/{REPLY}{_digest(body)}"
    eager_until = time.monotonic() + 600
    while not os.access(path, os.F_OK):
        if not os.access(bell, os.F_OK):
            return False, "The run has ended."
        time.sleep(0.01 if time.monotonic() < eager_until else 0.25)
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        reply = json.load(file)
    return reply["granted"], reply["text"]


def _call_in(data: bytes) -> str:
    """The same before and after a call. Answering a question adds to its input."""
    import json

    call = json.loads(data)
    wanted = call.get("tool_input")
    if isinstance(wanted, dict):
        wanted = wanted.get("questions") or wanted.get("command") or wanted
    return _digest(json.dumps([call.get("tool_name"), wanted], sort_keys=True))


def _digest(text: str) -> str:
    import hashlib

    return hashlib.sha256(text.encode()).hexdigest()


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
