"""Holds processes where they are, for those that could not take their work up again."""

import asyncio
import signal
from contextlib import suppress

from crewline.runner.terminals.panes import Panes

_MOST_ROUNDS = 10


async def freeze(panes: Panes, pane: str, *, frozen: bool) -> None:
    """All that the pane's own process has started. That one tmux would wake at once."""
    if pid := await panes.pid(pane):
        await asyncio.to_thread(_signal_tree, pid, signal.SIGSTOP if frozen else signal.SIGCONT)


def _signal_tree(root: int, number: signal.Signals) -> None:
    import psutil

    told: set[psutil.Process] = set()
    with suppress(psutil.Error):
        for _ in range(_MOST_ROUNDS):  # One may fork between the look and the signal.
            new = [p for p in psutil.Process(root).children(recursive=True) if p not in told]
            if not new:
                break
            # A shell that sees its child stopped takes the terminal from it.
            for process in new if number is signal.SIGSTOP else reversed(new):
                with suppress(psutil.Error):
                    process.send_signal(number)
            told.update(new)
