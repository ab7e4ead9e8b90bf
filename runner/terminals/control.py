"""One long-lived tmux client in control mode: commands go in, answers and news come out."""

import asyncio
import os
import re
import secrets
import shutil
from collections import deque
from collections.abc import Callable
from pathlib import Path

from crewline.runner.errors import UserError

ANSWER_SECONDS = 10
_CONFIG = Path(__file__).with_name("tmux.conf")
_OWN_SESSION = "+crewline"
# tmux never lets go of a client whose output it cannot write, and cannot exit while it has one.
# So if the service is killed, the second `cat` reads what is left.
_DRAINED = '"$@" | { cat; cat >/dev/null; }'
_SPECIAL = re.compile(r'[\x00-\x1f\x7f"$\\~]')


class TmuxError(Exception):
    """tmux refused a command, or gave no answer. This says nothing about any pane's life."""


def quote(text: str) -> str:
    """One argument in tmux's command syntax."""
    return '"' + _SPECIAL.sub(lambda found: f"\\{ord(found[0]):03o}", text) + '"'


class ControlClient:
    """Starts the server if there is none, and connects again after losing it."""

    def __init__(
        self, socket: Path, on_news: Callable[[list[str]], None], on_loss: Callable[[], None]
    ) -> None:
        self._socket = socket
        self._on_news = on_news
        self._on_loss = on_loss
        self._process: asyncio.subprocess.Process | None = None
        self._listener: asyncio.Task[None] | None = None
        self._connecting = asyncio.Lock()
        self._answers: deque[asyncio.Future[list[str]]] = deque()
        # A line yields any number of output blocks, so a second line marks where they end.
        self._end = secrets.token_hex(8)

    async def run(self, line: str) -> list[str]:
        """Run one line of commands. tmux drops the rest of the line at the first that fails."""
        async with self._connecting:
            if self._process is None:
                await self._connect()
        return await self._ask(line)

    async def close(self) -> None:
        if self._process and self._process.stdin and self._listener:
            self._on_loss = lambda: None
            self._process.stdin.close()
            await self._listener

    async def _ask(self, line: str) -> list[str]:
        process = self._process
        if process is None or process.stdin is None:
            raise TmuxError("The tmux server went away.")
        answer = asyncio.get_running_loop().create_future()
        self._answers.append(answer)
        if not process.stdin.is_closing():  # Or else the listener is about to fail each answer.
            process.stdin.write(f"{line}\ndisplay -p {self._end}\n".encode())
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                lines: list[str] = await answer
                return lines
        except TimeoutError:
            raise TmuxError(f"tmux gave no answer in {ANSWER_SECONDS} s.") from None

    async def _connect(self) -> None:
        program = shutil.which("tmux")
        if program is None:
            raise UserError("tmux is not installed. Run `crewline doctor --fix`.")
        self._process = await asyncio.create_subprocess_exec(
            *("/bin/sh", "-c", _DRAINED, "sh"),
            *(program, "-u", "-S", self._socket, "-f", _CONFIG, "-C", "new-session", "-A"),
            # Not `ignore-size`: tmux honours that for viewers only while some client lacks it.
            *("-s", _OWN_SESSION, "-f", "no-output", "cat"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            # The server keeps this environment for good, so it gets none of the service's.
            env={"PATH": os.defpath, "LANG": "C.UTF-8", "TERM": "xterm-256color"},
            cwd="/",
            start_new_session=True,
        )
        attached = asyncio.Event()
        self._listener = asyncio.create_task(self._listen(self._process, attached))
        async with asyncio.timeout(ANSWER_SECONDS):
            await attached.wait()
        # With its own session gone, a server that has no agents exits along with the service.
        await self._ask(f"set -t ={_OWN_SESSION}: destroy-unattached on")

    async def _listen(self, process: asyncio.subprocess.Process, attached: asyncio.Event) -> None:
        assert process.stdout
        output: list[str] = []
        errors: list[str] = []
        block: list[str] = []
        guard = None
        async for raw in process.stdout:
            line = raw.decode(errors="replace").removesuffix("\n")
            word, _, rest = line.partition(" ")
            if guard is None:
                if word == "%begin":
                    guard, block = rest, []
                elif word == "%session-changed":
                    attached.set()
                else:
                    self._on_news(line.split(" "))
            elif rest != guard or word not in ("%end", "%error"):
                block.append(line)
            else:
                guard = None
                if block == [self._end]:
                    self._answer(output, errors)
                    output, errors = [], []
                else:
                    (errors if word == "%error" else output).extend(block)
        await process.wait()
        self._process = None
        attached.set()
        while self._answers:
            self._answer([], ["The tmux server went away."])
        self._on_loss()

    def _answer(self, output: list[str], errors: list[str]) -> None:
        answer = self._answers.popleft()
        if answer.cancelled():
            return
        if errors:
            answer.set_exception(TmuxError("\n".join(errors)))
        else:
            answer.set_result(output)
