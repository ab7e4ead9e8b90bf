"""The input box, and the turns that it starts."""

import asyncio
import json
import os
import re
import sys
import time
from pathlib import Path

from .keyboard import INPUT_MARK, pasted
from .turn import Turn


class Session:
    def __init__(self, *, home, transcript, hooks, permission_mode, system_prompt, mcp_servers):
        self.transcript = transcript
        self.hooks = hooks
        self.permission_mode = permission_mode
        self.system_prompt = system_prompt
        self.mcp_servers = mcp_servers
        self.closed = asyncio.Event()
        self._swallow_mark = home / "enter-swallowed"
        self._swallow = os.environ.get("STANDIN_SWALLOW_ENTER")
        self._box = ""
        self._last_ctrl_c = None
        self._turn = None
        self._working = None
        self._waiting = []  # prompts that came during the turn
        self._hooks_in_order = asyncio.Lock()
        self._tasks = set()

    def spawn(self, coroutine):
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def show(self, text=None):
        """Print a line above the input box, and draw the box's last characters."""
        above = "" if text is None else f"{text}\n\n"
        lines = f"{above}{INPUT_MARK} " + self._box[-60:].replace("\n", " ")
        visible = re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "", lines).replace("\n", "\r\n")
        sys.stdout.write(f"\r\x1b[K{visible}")
        sys.stdout.flush()

    async def start(self, source):
        async with self._hooks_in_order:
            await self.hooks.fire("SessionStart", source=source)
        for server in self.mcp_servers.values():
            if "url" in server:
                from .mcp import list_tools  # urllib would slow the start

                await asyncio.to_thread(list_tools, server)

    def press(self, key):
        match key.name:
            case "paste":
                if delay := os.environ.get("STANDIN_PASTE_DELAY"):
                    time.sleep(float(delay))
                self._box += pasted(key.text)
            case "text":
                self._box += key.text
            case "backspace":
                self._box = self._box[:-1]
            case "ctrl-u":
                self._box = self._box[: self._box.rfind("\n") + 1]
            case "enter" if not self._swallows_enter():
                self._enter()
            case "escape" | "ctrl-c" if self._turn:
                self._interrupt()
            case "ctrl-c":
                self._box = ""
                # A second one exits, but only while the hint to press it again is up.
                if self._last_ctrl_c and time.monotonic() - self._last_ctrl_c < 0.8:
                    self.closed.set()
                self._last_ctrl_c = time.monotonic()

    def _swallows_enter(self):
        swallow, self._swallow = self._swallow, None
        if not swallow or (swallow == "once" and self._swallow_mark.exists()):
            return False
        self._swallow_mark.touch()
        return True

    def _enter(self):
        if self._box.endswith("\\"):
            self._box = self._box[:-1] + "\n"
            return
        prompt, self._box = self._box.rstrip(), ""
        if log := os.environ.get("STANDIN_LOG"):
            entry = {"time": time.time(), "pid": os.getpid(), "prompt": prompt}
            with Path(log).expanduser().open("a") as file:
                file.write(json.dumps(entry) + "\n")
        if self._turn and self._turn.dialog and self._turn.answer_dialog(prompt):
            return
        if prompt == "/exit":
            self.closed.set()
        elif prompt.startswith(("/", "!")):
            self.show(f"Taken as a command, not as a prompt: {prompt}")
        elif prompt:
            self.show(f"> {prompt}")
            self._submit(prompt)

    def _submit(self, prompt):
        if self._turn:
            self._waiting.append(prompt)
            self.spawn(self._give_receipt(self._turn, prompt))
        else:
            self._begin(prompt, with_receipt=True)

    async def _give_receipt(self, turn, prompt):
        async with self._hooks_in_order:
            await turn.fire("UserPromptSubmit", prompt=prompt)

    def _begin(self, prompt, *, with_receipt):
        self._turn = Turn(self, prompt)
        self._working = self.spawn(self._work(self._turn, with_receipt))
        self._working.add_done_callback(self._turn_ended)

    async def _work(self, turn, with_receipt):
        if with_receipt:
            await self._give_receipt(turn, turn.prompt)
        else:
            async with self._hooks_in_order:
                pass  # Its receipt may still be on its way, and must come before its Stop.
        await turn.run()

    def _turn_ended(self, _task):
        self._turn = None
        if self._waiting and not self.closed.is_set():
            self._begin(self._waiting.pop(0), with_receipt=False)

    def _interrupt(self):
        if not self._working.cancelling():
            self._working.cancel()
            self._turn.dialog = None
            if not self._turn.has_output:
                self._box = self._turn.prompt
            self.show("Interrupted")
