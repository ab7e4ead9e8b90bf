"""`crewline status --watch`. The service is asked again only when it has reported something."""

import json
import shutil
import signal
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue

from crewline.app.cli.client import Json
from crewline.app.cli.following import follow
from crewline.app.cli.layout import columns, fit, paint, paragraph, show
from crewline.app.home import Home
from crewline.runner.errors import UserError
from crewline.runner.phrases import count

Draw = Callable[[Json, int, float], Iterable[str]]

FRAME_SECONDS = 0.1
"""A burst of events makes one frame."""
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"
_TOP, _CLEAR_LINE, _CLEAR_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"


def keep_showing(home: Home, fetch: Callable[[], Json], draw: Draw, as_json: bool) -> None:
    def lines(state: Json) -> Iterable[str]:
        if "error" in state:
            return paragraph(state["error"], columns())
        return draw(state, columns(), time.time())

    with suppress(KeyboardInterrupt):
        if as_json or not sys.stdout.isatty():
            last = None
            for state in _states(home, fetch):
                if state != last:
                    show([json.dumps(state)] if as_json else [*lines(state), ""])
                last = state
        with _whole_screen():
            for state in _states(home, fetch):
                _redraw(list(lines(state)))


def _states(home: Home, fetch: Callable[[], Json]) -> Iterator[Json]:
    """A fresh one after each event, and the same one each second, for the clocks in it."""
    is_stale: SimpleQueue[bool] = SimpleQueue()

    def listen() -> None:
        while True:
            with suppress(UserError):
                for _ in follow(home):
                    is_stale.put(True)
            is_stale.put(True)
            time.sleep(1)

    threading.Thread(target=listen, daemon=True).start()
    signal.signal(signal.SIGWINCH, lambda *_: is_stale.put(False))
    state = None
    while True:
        news = []
        with suppress(Empty):
            news.append(is_stale.get(timeout=1))
            while True:
                news.append(is_stale.get_nowait())
        if any(news) or state is None:
            try:
                state = fetch()
            except UserError as error:
                state = {"error": str(error)}
        yield state
        time.sleep(FRAME_SECONDS)


@contextmanager
def _whole_screen() -> Iterator[None]:
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as undo:
        modes = termios.tcgetattr(sys.stdout)
        undo.callback(termios.tcsetattr, sys.stdout, termios.TCSAFLUSH, list(modes))
        modes[3] &= ~termios.ECHO
        termios.tcsetattr(sys.stdout, termios.TCSANOW, modes)
        undo.callback(print, _LEAVE, end="", flush=True)
        print(_ENTER, end="")
        yield


def _redraw(lines: list[str]) -> None:
    # One row stays free, for the newline that ends the output.
    room = max(shutil.get_terminal_size().lines - 1, 2)
    if len(lines) > room:
        more = f"… {count(len(lines) - room + 1, 'more line')}. Name a group to see only that."
        lines[room - 1 :] = [paint(fit(more, columns()), "grey")]
    frame = "\n".join(_CLEAR_LINE + line for line in lines)
    print(f"{_TOP}{frame}\n{_CLEAR_BELOW}", end="", flush=True)
