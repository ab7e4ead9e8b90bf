"""The program in a decision's tmux window: show it, leave the answer in a file, ring the service.

It runs outside the sandbox, and needs no service to be up.
"""

import os
import sys
from contextlib import suppress
from pathlib import Path

_HOW = "Type `allow`, `always` or `deny [why]`, then Enter. Ctrl-b p shows the agent."
_SURELY_IN_SIGHT = 10, 500
"""Lines and characters."""


def main(shown: Path, typed: Path, bell: Path) -> None:
    text = shown.read_text(encoding="utf-8")
    print(text)
    if (lines := text.count("\n") + 1) > _SURELY_IN_SIGHT[0] or len(text) > _SURELY_IN_SIGHT[1]:
        print(f"\nThat is {lines:,} lines. Scroll up to be sure that you have seen its start.")
    draft = typed.with_suffix(".draft")
    draft.write_text(_read_answer(), encoding="utf-8", errors="replace")
    draft.rename(typed)
    with suppress(OSError):
        os.write(os.open(bell, os.O_WRONLY | os.O_NONBLOCK), b".")


def _read_answer() -> str:
    """Whole words, since the window may open while someone types to the agent."""
    while True:
        try:
            word, _, why = input(f"\n{_HOW}\n> ").strip().partition(" ")
        except (KeyboardInterrupt, EOFError):
            return "deny"
        if (word := word.lower()) == "deny" or (word in ("allow", "always") and not why):
            return f"{word} {why}"


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
