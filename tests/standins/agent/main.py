"""Claude Code's command line, and the terminal."""

import argparse
import asyncio
import codecs
import json
import os
import signal
import sys
import termios
import tty
import uuid
from pathlib import Path

from .hooks import Hooks
from .keyboard import Keyboard
from .session import Session
from .transcript import Transcript

VERSION = "2.1.358 (Claude Code)"
ESCAPE_SECONDS = 0.02


def main():
    options = _parse_arguments()
    home = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
    home.mkdir(parents=True, exist_ok=True)
    transcript = Transcript(home, options.resume or options.session_id, options.model)
    if options.resume and not transcript.path.exists():
        sys.exit(f"No conversation found with session ID: {options.resume}")
    if not options.resume and transcript.path.exists():
        sys.exit(f"Error: Session ID {options.session_id} is already in use.")

    user_settings = [str(path) for path in [home / "settings.json"] if path.exists()]
    common = {
        "session_id": transcript.session_id,
        "transcript_path": str(transcript.path),
        "cwd": transcript.cwd,
    }
    prompt_file = options.append_system_prompt_file
    session = Session(
        home=home,
        transcript=transcript,
        hooks=Hooks([_load(source) for source in user_settings + options.settings], common),
        permission_mode={"manual": "default"}.get(options.permission_mode, options.permission_mode),
        system_prompt=Path(prompt_file).read_text(encoding="utf-8") if prompt_file else "",
        mcp_servers=_load(options.mcp_config)["mcpServers"] if options.mcp_config else {},
    )

    sys.stdout.reconfigure(encoding="utf-8")
    before = termios.tcgetattr(0)
    tty.setraw(0, termios.TCSANOW)
    sys.stdout.write("\x1b[?2004h")
    session.show(f"Stand-in agent, session {transcript.session_id}")
    asyncio.run(_converse(session, "resume" if options.resume else "startup"))
    if os.isatty(0):
        print("\x1b[?2004l\r")
        termios.tcsetattr(0, termios.TCSANOW, before)


def _parse_arguments():
    parser = argparse.ArgumentParser(prog="claude", allow_abbrev=False)
    parser.add_argument("--version", action="version", version=VERSION)
    parser.add_argument("--session-id", default=str(uuid.uuid4()))
    parser.add_argument("--resume")
    parser.add_argument("--settings", action="append", default=[])
    parser.add_argument("--mcp-config")
    parser.add_argument("--append-system-prompt-file")
    parser.add_argument("--permission-mode", default="auto")
    parser.add_argument("--model", default="stand-in")
    return parser.parse_known_args()[0]


def _load(source):
    """Both options take a file, or the JSON itself."""
    return json.loads(source if source.startswith("{") else Path(source).read_bytes())


async def _converse(session, source):
    loop = asyncio.get_running_loop()
    keyboard = Keyboard()
    decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
    escape_timer = None

    def press(keys):
        for key in keys:
            session.press(key)
        session.show()

    def read():
        nonlocal escape_timer
        if escape_timer:
            escape_timer.cancel()
        data = os.read(0, 1 << 16)
        if not data:
            loop.remove_reader(0)
            session.closed.set()
            return
        press(keyboard.feed(decoder.decode(data)))
        if keyboard.undecided:
            escape_timer = loop.call_later(
                ESCAPE_SECONDS, lambda: press([keyboard.give_up_waiting()])
            )

    for number in (signal.SIGHUP, signal.SIGTERM):
        loop.add_signal_handler(number, session.closed.set)
    session.spawn(session.start(source))
    loop.add_reader(0, read)
    await session.closed.wait()
    await session.hooks.fire("SessionEnd", reason="other")
