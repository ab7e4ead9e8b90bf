"""Claude Code's command hooks: a payload on stdin, a reply on stdout."""

import asyncio
import contextlib
import json
import os
import re
import signal
from asyncio.subprocess import DEVNULL, PIPE, STDOUT


async def shell(command, *, stdin=b"", with_errors=False):
    """The exit status and output of a command, which ends when its caller is cancelled."""
    process = await asyncio.create_subprocess_shell(
        command,
        stdin=PIPE,
        stdout=PIPE,
        stderr=STDOUT if with_errors else DEVNULL,
        process_group=0,
    )
    try:
        output, _ = await process.communicate(stdin)
    except asyncio.CancelledError:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        raise
    return process.returncode, output.decode(errors="replace")


class Hooks:
    def __init__(self, settings, common):
        self._settings = settings
        self._common = common

    async def fire(self, event, **fields):
        """Run the event's hooks, and return their replies merged."""
        payload = {**self._common, "hook_event_name": event, **fields}
        stdin = json.dumps(payload, ensure_ascii=False, separators=(",", ":")).encode() + b"\n"
        reply = {}
        for hook in self._matching(event, fields.get("tool_name") or fields.get("source")):
            # A hook that fails, is late or prints something else lets the action through.
            with contextlib.suppress(TimeoutError, ValueError, TypeError):
                async with asyncio.timeout(hook.get("timeout", 600)):
                    status, output = await shell(hook["command"], stdin=stdin)
                if status == 0:
                    reply |= json.loads(output)
        return reply

    def _matching(self, event, subject):
        for settings in self._settings:
            for group in settings.get("hooks", {}).get(event, []):
                matcher = group.get("matcher", "")
                if subject is None or matcher in ("", "*") or re.fullmatch(matcher, subject):
                    yield from (hook for hook in group["hooks"] if hook["type"] == "command")
