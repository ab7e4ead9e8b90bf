"""What the runner does with an agent's pane."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from crewline.runner.terminals import session_name
from crewline.runner.terminals.control import ControlClient, TmuxError, quote


@dataclass(frozen=True)
class Pane:
    dead: bool
    exit_status: int | None
    """128 plus the signal, if one ended it."""
    pasted: str
    """The mark of the last paste that went through."""


_FORMAT = "#{window_id}|#{pane_dead}|#{pane_dead_status}|#{pane_dead_signal}|#{@pasted}"
_WINDOW_NEWS = ("%unlinked-window-renamed", "%unlinked-window-close", "%window-close")


class Panes:
    """`on_change(agent)` is called when that agent's pane may have ended."""

    def __init__(self, socket: Path, on_change: Callable[[str], None]) -> None:
        self._on_change = on_change
        self._agents_by_window: dict[str, str] = {}
        self._tmux = ControlClient(socket, self._hear, self._lose_all)

    async def close(self) -> None:
        await self._tmux.close()

    async def open(self, agent: str, script: Path) -> None:
        await self.end(agent)
        [window] = await self._tmux.run(
            f"new-session -d -P -F '#{{window_id}}' -s {quote(session_name(agent))} -n agent"
            f" /usr/bin/env -i /bin/sh {quote(str(script))}"
        )
        self._agents_by_window[window] = agent
        self._on_change(agent)  # It may have ended before we knew its window.

    async def end(self, agent: str) -> None:
        await self._run_if_there(f"kill-session -t {_target(agent)}")

    async def look(self, agent: str) -> Pane | None:
        """The pane, or None if tmux says that there is none."""
        pane = await self._look(agent)
        if pane and pane.dead and pane.exit_status is None:
            # A tmux built with utempter can miss a child's exit until its next child exits.
            await self._tmux.run("run-shell true")
            return await self._look(agent)
        return pane

    async def screen(self, agent: str, history: int = 0) -> str:
        lines = await self._run_if_there(f"capture-pane -p -J -S -{history} -t {_target(agent)}")
        return "\n".join(line.rstrip() for line in lines or []).strip("\n")

    async def press(self, agent: str, key: str) -> None:
        target = _target(agent)
        await self._run_if_there(f"copy-mode -q -t {target} ; send-keys -t {target} {quote(key)}")

    async def paste(self, agent: str, pieces: Sequence[str], mark: str) -> bool:
        """Paste and press Enter, unless the pane is dead. All of it happens, or none."""
        target = _target(agent)
        pastes = "".join(
            f"set-buffer -b paste -- {quote(piece)} ; paste-buffer -p -r -d -b paste -t {target} ; "
            for piece in pieces
        )
        # A paste into a dead pane takes the whole server down. tmux adds the paste markers.
        answer = await self._run_if_there(
            f"has-session -t {target} ; if -F -t {target} '#{{pane_dead}}' {{ display -p dead }}"
            f" {{ copy-mode -q -t {target} ; {pastes}send-keys -t {target} Enter ;"
            f" set -p -t {target} @pasted {quote(mark)} }}"
        )
        return answer == []

    async def _look(self, agent: str) -> Pane | None:
        lines = await self._run_if_there(f"list-panes -t {_target(agent)} -F '{_FORMAT}'")
        if not lines:
            return None
        window, dead, status, signal, pasted = lines[0].split("|")
        self._agents_by_window[window] = agent
        exit_status = 128 + int(signal) if signal.isdigit() else int(status) if status else None
        return Pane(dead == "1", exit_status, pasted)

    async def _run_if_there(self, line: str) -> list[str] | None:
        try:
            return await self._tmux.run(line)
        except TmuxError as error:
            if str(error).startswith("can't find"):
                return None
            raise

    def _hear(self, news: list[str]) -> None:
        if news[0] in _WINDOW_NEWS and (agent := self._agents_by_window.get(news[1])):
            if news[0].endswith("close"):
                del self._agents_by_window[news[1]]
            self._on_change(agent)

    def _lose_all(self) -> None:
        agents, self._agents_by_window = self._agents_by_window, {}
        for agent in agents.values():
            self._on_change(agent)


def _target(agent: str) -> str:
    # By name, as a person may have opened more windows in the session.
    return quote(f"={session_name(agent)}:^.0")
