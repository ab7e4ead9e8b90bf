"""Attaching to an agent on another machine, through the terminal that the portal shows."""

import asyncio
import json
import os
import re
import signal
import sys
import termios
import tty
from contextlib import ExitStack, suppress
from urllib.parse import quote

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from crewline.app.cli.client import require_service
from crewline.app.cli.own_terminal import STDIN
from crewline.app.home import Home
from crewline.app.operations import CLI_AGENT
from crewline.runner.errors import UserError

_PREFIX, _LEAVE = 0x02, ord("d")
_INPUT = _OUTPUT = b"0"
_RESIZE = b"1"
_FRAME_BYTES = 16 * 1024
_EXTENDED_PREFIX = re.compile(rb"\x1b\[(?:27;5;98~|98;5u)")
# tmux is cut off, so it cannot undo what it switched on: the mouse, focus reports, bracketed
# paste, extended keys, the keypad, colours, a hidden cursor, margins and the alternate screen.
_RESTORE = (
    b"\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[>4m"
    b"\x1b[?1l\x1b>\x1b[0m\x1b[?25h\x1b[r\x1b[?1049l"
)


class Keys:
    """Finds Ctrl+B, then D, among what is typed. Ctrl+B twice types one."""

    def __init__(self) -> None:
        self.leaves = False
        self._prefixed = False

    def passed(self, typed: bytes) -> bytes:
        passed = bytearray()
        for key in _EXTENDED_PREFIX.sub(bytes([_PREFIX]), typed):
            was_prefixed, self._prefixed = self._prefixed, key == _PREFIX and not self._prefixed
            if was_prefixed and key in (_LEAVE, _LEAVE ^ 0x20):
                self.leaves = True
                break
            if not self._prefixed:
                passed += bytes([_PREFIX, key] if was_prefixed and key != _PREFIX else [key])
        return bytes(passed)


async def attach_remotely(home: Home, agent: str) -> bool:
    """True if the person left, and False if the terminal ended."""
    url = require_service(home).url.replace("http", "ws", 1)
    try:
        async with connect(
            f"{url}/terminals/{quote(agent, safe='')}/ws?sizing=1",
            additional_headers={"Authorization": f"Bearer {home.token()}"},
            user_agent_header=CLI_AGENT,
            proxy=None,
            compression=None,
            close_timeout=1,
        ) as socket:
            return await _relay(socket)
    except (OSError, WebSocketException) as error:
        raise UserError(f"The terminal of `{agent}` could not be opened: {error}") from None


async def _relay(socket: ClientConnection) -> bool:
    loop, frames, keys = asyncio.get_running_loop(), asyncio.Queue[bytes | None](), Keys()
    in_control = False

    def resize() -> None:
        rows, columns = (min(each, 1000) for each in termios.tcgetwinsize(STDIN))
        frames.put_nowait(_RESIZE + json.dumps({"columns": columns, "rows": rows}).encode())

    def read() -> None:
        typed = b""
        with suppress(OSError):
            typed = os.read(STDIN, _FRAME_BYTES)
        frames.put_nowait(_INPUT + keys.passed(typed))
        if keys.leaves or not typed:
            loop.remove_reader(STDIN)
            frames.put_nowait(None)

    async def send() -> None:
        with suppress(WebSocketException):
            while frame := await frames.get():
                if not in_control:  # Someone in the portal is, and typing takes over.
                    await socket.send("control")
                await socket.send(frame)
        await socket.close()

    with ExitStack() as undo:
        undo.callback(termios.tcsetattr, STDIN, termios.TCSADRAIN, termios.tcgetattr(STDIN))
        tty.setraw(STDIN, termios.TCSANOW)
        undo.callback(_show, _RESTORE)
        resize()
        loop.add_signal_handler(signal.SIGWINCH, resize)
        loop.add_reader(STDIN, read)
        undo.callback(asyncio.create_task(send()).cancel)
        with suppress(WebSocketException):
            async for frame in socket:
                if isinstance(frame, bytes):
                    _show(frame[1:] if frame[:1] == _OUTPUT else b"")
                elif problem := json.loads(frame).get("problem"):
                    raise UserError(problem)
                else:
                    in_control = json.loads(frame)["inControl"]
    return keys.leaves


def _show(output: bytes) -> None:
    sys.stdout.buffer.write(output)
    sys.stdout.buffer.flush()
