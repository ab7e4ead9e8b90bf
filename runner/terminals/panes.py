"""What the runner does with an agent's pane."""

import asyncio
import os
import secrets
import sys
import tempfile
import termios
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.sandbox.processes import exit_of
from crewline.runner.terminals import session_name
from crewline.runner.terminals.control import ControlClient, TmuxError, quote


@dataclass(frozen=True)
class Pane:
    dead: bool
    exit_status: int | None
    """128 plus the signal, if one ended it."""
    pasted: str
    """The mark of the last paste that went through."""
    rang: bool = False


_IDENTITY = "#{window_id}|#{pane_pid}"
_FORMAT = _IDENTITY + "|#{pane_dead}|#{pane_dead_status}|#{pane_dead_signal}|#{@pasted}|#{@rang}"
_CLIENT = (
    "#{client_control_mode}|#{client_readonly}|#{client_created}|#{client_activity}"
    "|#{?@viewed,#{@viewed},#{session_name}}"
)
_LONGEST_LINE = 4000 if sys.platform == "linux" else 1000
_LONGEST_ARGUMENT = 4000
_NOTHING_PASTED = ("no buffer", "target pane has exited")
_WINDOW_NEWS = ("%unlinked-window-renamed", "%unlinked-window-close", "%window-close")


class Panes:
    """`on_change(agent)` is called when that agent's pane may have ended."""

    def __init__(self, socket: Path, on_change: Callable[[str], None]) -> None:
        self._private_folder = socket.parent
        self._on_change = on_change
        self._agents_by_window: dict[str, str] = {}
        self._reapers: dict[int, asyncio.Task[None]] = {}
        self._living: dict[int, str] = {}
        self._maybe_watched = True
        self._tmux = ControlClient(socket, self._hear, self._lose_all)

    async def close(self) -> None:
        for reaper in self._reapers.values():
            reaper.cancel()
        await asyncio.gather(*self._reapers.values(), return_exceptions=True)
        await self._tmux.close()

    async def open(self, agent: str, script: Path) -> None:
        await self.end(agent)
        [identity] = await self._tmux.run(
            f"new-session -d -P -F '{_IDENTITY}' -s {quote(session_name(agent))} -n agent"
            f" /usr/bin/env -i /bin/sh {quote(str(script))}"
        )
        self._watch(agent, *identity.split("|"))
        self._on_change(agent)  # It may have ended before we knew its window.

    async def end(self, agent: str) -> None:
        # The window first, or it would live on in the session of someone who views it.
        target = _target(agent)
        self._living = {pid: name for pid, name in self._living.items() if name != agent}
        await self._run_if_there(f"kill-window -t {target} ; kill-session -t {target}")

    async def open_dialog(self, agent: str, argv: Sequence[str]) -> None:
        """In a window of its own, which those attached see until it ends or is closed."""
        window = _dialog(agent)
        await self._run_if_there(
            f"new-window -k -t {window} -n decision {' '.join(map(quote, argv))} ;"
            f" set -w -t {window} remain-on-exit off"
        )

    async def close_dialog(self, agent: str) -> None:
        await self._run_if_there(f"kill-window -t {_dialog(agent)}")

    async def look(self, agent: str) -> Pane | None:
        """The pane, or None if tmux says that there is none."""
        pane = await self._look(agent)
        if pane and pane.dead and pane.exit_status is None:
            await self._make_it_reap()
            return await self._look(agent)
        return pane

    async def pid(self, agent: str) -> int | None:
        """Of the pane's own process, while that lives."""
        shown = quote("#{?pane_dead,,#{pane_pid}}")
        lines = await self._run_if_there(f"list-panes -t {_target(agent)} -F {shown}")
        return int(lines[0]) if lines and lines[0] else None

    def pids(self) -> dict[str, int]:
        """As `pid`, for each pane that has been opened or looked at, without asking tmux."""
        return {agent: pid for pid, agent in self._living.items()}

    async def screen(self, agent: str, history: int = 0) -> str:
        lines = await self._run_if_there(f"capture-pane -p -J -S -{history} -t {_target(agent)}")
        return "\n".join(line.rstrip() for line in lines or []).strip("\n")

    async def forget_bell(self, agent: str) -> None:
        await self._run_if_there(f"set -uqw -t {_target(agent)} @rang")

    async def press(self, agent: str, key: str) -> None:
        target = _target(agent)
        await self._run_if_there(f"copy-mode -q -t {target} ; send-keys -t {target} {quote(key)}")

    async def paste(self, agent: str, text: str, mark: str) -> bool:
        """Paste and press Enter, unless the pane is dead. All of it happens, or none."""
        target, buffer = _target(agent), f"paste-{secrets.token_hex(8)}"
        # A paste into a dead pane takes the whole server down, so there it finds no buffer, which
        # ends the line. It stands outside the `if`, as tmux 3.3 never frees a branch that has run.
        with self._filling(buffer, text) as fill:
            try:
                answer = await self._run_if_there(
                    f"has-session -t {target} ; {fill} ;"
                    f" if -F -t {target} '#{{pane_dead}}' {{ delete-buffer -b {buffer} }} ;"
                    f" copy-mode -q -t {target} ; paste-buffer -p -r -d -b {buffer} -t {target} ;"
                    f" send-keys -t {target} Enter ; set -p -t {target} @pasted {quote(mark)}"
                )
            except TmuxError as error:
                if str(error).startswith(_NOTHING_PASTED):
                    return False
                raise
        return answer is not None

    async def last_key(self, agent: str) -> float | None:
        """When someone attached last pressed a key; 0 if they only watch, None if nobody does."""
        if not self._maybe_watched:
            return None
        self._maybe_watched = False
        clients = [line.split("|") for line in await self._tmux.run(f"list-clients -F '{_CLIENT}'")]
        people = [client[1:] for client in clients if client[0] == "0"]
        self._maybe_watched |= bool(people)
        return max(
            (
                # tmux counts whole seconds, and attaching as activity.
                int(active) + 1 if active != created and read_only == "0" else 0
                for read_only, created, active, session in people
                if session == session_name(agent)
            ),
            default=None,
        )

    async def takes_whole(self, agent: str, data: bytes) -> bool:
        """False if the terminal reads by lines, and would cut one of these short."""
        if not _has_long_line(data):
            return True
        with suppress(OSError, termios.error), _opened(await self._device(agent)) as terminal:
            return not termios.tcgetattr(terminal)[3] & termios.ICANON
        return False

    async def stop_flow_control(self, agent: str) -> bool:
        """Let Ctrl+S and Ctrl+Q reach the program, not freeze it. False if it has no live pane."""
        with suppress(OSError, termios.error), _opened(await self._device(agent)) as terminal:
            modes = termios.tcgetattr(terminal)
            if modes[0] & termios.IXON:
                modes[0] &= ~termios.IXON
                termios.tcsetattr(terminal, termios.TCSANOW, modes)
            return True
        return False

    async def _device(self, agent: str) -> str:
        # The device that a dead pane had may be another terminal's by now.
        lines = await self._run_if_there(
            f"list-panes -t {_target(agent)} -F '#{{?pane_dead,,#{{pane_tty}}}}'"
        )
        return lines[0] if lines else ""

    @contextmanager
    def _filling(self, buffer: str, text: str) -> Iterator[str]:
        """The command that puts `text` in a buffer. tmux reads a file far faster than it parses."""
        if len(text) <= _LONGEST_ARGUMENT:
            yield f"set-buffer -b {buffer} -- {quote(text)}"
            return
        with tempfile.NamedTemporaryFile(prefix="paste-", dir=self._private_folder) as file:
            file.write(text.encode())
            file.flush()
            yield f"load-buffer -b {buffer} {quote(file.name.replace('#', '##'))}"

    async def _look(self, agent: str) -> Pane | None:
        lines = await self._run_if_there(f"list-panes -t {_target(agent)} -F '{_FORMAT}'")
        if not lines:
            return None
        window, pid, dead, status, signal, pasted, rang = lines[0].split("|")
        self._watch(agent, window, pid)
        if dead == "1":
            self._living.pop(int(pid), None)
        exit_status = 128 + int(signal) if signal.isdigit() else int(status) if status else None
        return Pane(dead == "1", exit_status, pasted, bool(rang))

    def _watch(self, agent: str, window: str, pid: str) -> None:
        if window not in self._agents_by_window and int(pid) not in self._reapers:
            self._living[int(pid)] = agent
            self._reapers[int(pid)] = asyncio.create_task(self._reap(window, int(pid)))
        self._agents_by_window[window] = agent

    async def _reap(self, window: str, pid: int) -> None:
        try:
            await exit_of(pid)
            self._living.pop(pid, None)
            if window in self._agents_by_window:
                with suppress(TmuxError):
                    await self._make_it_reap()
        finally:
            del self._reapers[pid]

    async def _make_it_reap(self) -> None:
        """A tmux built with utempter can miss a child's exit until its next child exits."""
        # It can miss that of `true` too, which would hold up every later command.
        await self._tmux.run("run-shell -b 'sleep 0.2'")
        await self._tmux.run("run-shell true")

    async def _run_if_there(self, line: str) -> list[str] | None:
        try:
            return await self._tmux.run(line)
        except TmuxError as error:
            if str(error).startswith("can't find"):
                return None
            raise

    def _hear(self, news: list[str]) -> None:
        if news[0] == "%client-session-changed":
            self._maybe_watched = True
        if news[0] in _WINDOW_NEWS and (agent := self._agents_by_window.get(news[1])):
            if news[0].endswith("close"):
                del self._agents_by_window[news[1]]
            self._on_change(agent)

    def _lose_all(self) -> None:
        self._maybe_watched = True
        agents, self._agents_by_window = self._agents_by_window, {}
        for agent in agents.values():
            self._on_change(agent)


def _has_long_line(data: bytes) -> bool:
    start = 0
    while len(data) - start > _LONGEST_LINE:
        if not (start := data.rfind(b"\n", start, start + _LONGEST_LINE + 1) + 1):
            return True
    return False


@contextmanager
def _opened(device: str) -> Iterator[int]:
    terminal = os.open(device, os.O_RDONLY | os.O_NOCTTY | os.O_NONBLOCK)
    try:
        yield terminal
    finally:
        os.close(terminal)


def _dialog(agent: str) -> str:
    return quote(f"={session_name(agent)}:99")


def _target(agent: str) -> str:
    # The first, as a person may have opened more windows in the session.
    return quote(f"={session_name(agent)}:^.0")
