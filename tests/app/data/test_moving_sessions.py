import json
import sqlite3
from contextlib import closing
from pathlib import Path

from crewline.app.data.moving_sessions import move_sessions

OLD, NEW = Path("/old/state"), Path('/n\u00e9w "place"/state')


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def test_sessions_follow_the_state_and_no_link_is_followed(tmp_path):
    home, other = (tmp_path / f"agents/{name}/home" for name in ("ann", "bob"))
    header = json.dumps({"type": "session", "cwd": f"{OLD}/workspaces/g"})
    pi = made(home / ".pi/agent/crewline/sessions/1.jsonl")
    outside = tmp_path / "outside"
    for file in (pi, outside):
        file.write_text(f"{header}\n{header}\n")
    pi.with_name("link.jsonl").symlink_to(outside)
    pi.with_name("broken.jsonl").write_text("[]")
    made(other / ".codex/state_5.sqlite").write_text("no database")
    tables = {
        ".codex/state_5.sqlite": "threads (rollout_path, cwd)",
        ".local/share/opencode/opencode.db": "session (directory, title)",
    }
    for name, table in tables.items():
        with closing(sqlite3.connect(made(home / name))) as db, db:
            db.execute(f"CREATE TABLE {table}")
            db.execute(f"INSERT INTO {table} VALUES (?, ?)", (f"{OLD}/a", f"{OLD}ly/b"))

    move_sessions(tmp_path, OLD, NEW)

    first, second = pi.read_text().splitlines()
    assert (json.loads(first)["cwd"], second) == (f"{NEW}/workspaces/g", header)
    assert pi.with_name("link.jsonl").read_text() == f"{header}\n{header}\n"
    for name, table in tables.items():
        with closing(sqlite3.connect(home / name)) as db:
            rows = db.execute(f"SELECT * FROM {table.split()[0]}").fetchall()
        assert rows == [(f"{NEW}/a", f"{OLD}ly/b")]
