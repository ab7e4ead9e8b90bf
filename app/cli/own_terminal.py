"""Running a sandboxed program for a person without handing it their terminal.

A process may push keystrokes into its controlling terminal (TIOCSTI). Were that the user's, code
in a workspace could type a command for the shell outside. So it gets a terminal of its own.
"""

import asyncio
import os
import signal
import termios
import tty
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from functools import partial

STDIN, STDOUT = 0, 1
CHUNK = 65536


async def run_on_own_terminal(argv: Sequence[str], env: Mapping[str, str]) -> int:
    """Returns the exit status, as a shell would give it."""
    if os.isatty(STDIN):
        status = await _relayed(argv, env)
    else:
        process = await asyncio.create_subprocess_exec(*argv, env=env, start_new_session=True)
        status = await process.wait()
    return status if status >= 0 else 128 - status


async def _relayed(argv: Sequence[str], env: Mapping[str, str]) -> int:
    loop = asyncio.get_running_loop()
    ours, theirs = os.openpty()

    def resize() -> None:
        termios.tcsetwinsize(ours, termios.tcgetwinsize(STDIN))

    with ExitStack() as undo:
        undo.callback(os.close, ours)
        resize()
        loop.add_signal_handler(signal.SIGWINCH, resize)
        undo.callback(loop.remove_signal_handler, signal.SIGWINCH)
        undo.callback(termios.tcsetattr, STDIN, termios.TCSADRAIN, termios.tcgetattr(STDIN))
        tty.setraw(STDIN, termios.TCSANOW)
        process = await asyncio.create_subprocess_exec(
            *argv, env=env, preexec_fn=partial(os.login_tty, theirs)
        )
        os.close(theirs)
        # Output has a thread to itself, so that it drains while a long paste is being written.
        output = loop.run_in_executor(None, _copy_all, ours, STDOUT)
        loop.add_reader(STDIN, lambda: _copy(STDIN, ours) or loop.remove_reader(STDIN))
        undo.callback(loop.remove_reader, STDIN)
        status = await process.wait()
        await output
        return status


def _copy_all(source: int, target: int) -> None:
    while _copy(source, target):
        pass


def _copy(source: int, target: int) -> bool:
    """False at the end, which a terminal reports as an error."""
    with suppress(OSError):
        data = rest = os.read(source, CHUNK)
        while rest:
            rest = rest[os.write(target, rest) :]
        return bool(data)
    return False
