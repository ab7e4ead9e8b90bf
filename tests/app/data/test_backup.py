import gzip
import io
import os
import shutil
import sqlite3
import subprocess
import tarfile
import threading
from contextlib import closing

import pytest

from crewline.app.cli.rotate import rotate__mcp_token, rotate__token
from crewline.app.data.archive import MANIFEST, Manifest
from crewline.app.data.backup import back_up
from crewline.app.data.restore import unpacked
from crewline.app.home import Home
from crewline.app.server import serve
from crewline.runner import journal, migrations
from crewline.runner.commands import PERSON
from crewline.runner.errors import UserError
from crewline.runner.pausing import handlers as pausing

LOGIN = "state/profiles/codex/.login"
KEPT = {
    "instructions/team.md": "Be brief.",
    "rules/more.md": "Be kind.",
    "state/keys/mcp-token": "old",
    f"{LOGIN}/secret": "old",
    "state/agents/a/home/session.jsonl": "{}",
    "state/outputs/g/report.md": "Done.",
    "state/workspaces/g/naïve \udcff\n.txt": "unpushed",
}
LEFT_OUT = ("state/caches/x", "state/sessions/x", "state/agents/a/run/secrets.json", "notes.txt")


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path / "home").create()
    home.config_file.write_text("instructions: [rules/more.md]\n")
    for name, text in (KEPT | dict.fromkeys(LEFT_OUT, "")).items():
        (home.root / name).parent.mkdir(parents=True, exist_ok=True)
        (home.root / name).write_text(text)
    sql(home, "PRAGMA journal_mode = WAL", migrations.TABLE)
    migrations.apply(home.database, [journal.SCHEMA])
    yield home
    shutil.rmtree(home.runtime, ignore_errors=True)


def sql(home, *statements):
    with closing(sqlite3.connect(home.database)) as db, db:
        return [db.execute(each).fetchall() for each in statements][-1]


def restore(home, archive, old_keys=False):
    with unpacked(home, archive) as found:
        return found.install(old_keys=old_keys)


def files(root):
    return {each: each.is_file() and each.read_bytes() for each in root.rglob("*")}


def test_a_new_home_gets_all_that_counts_and_no_link_is_followed(home, tmp_path):
    work = home.state / "workspaces/g"
    (private := tmp_path / "private").mkdir()
    (private / "config").write_text(personal := f"personal {home.state}/mirrors/")
    (work / ".git").symlink_to(private)
    (work / "link").symlink_to(private / "config")
    os.mkfifo(work / "pipe")
    (work / "large").write_bytes(large := b"0123456789" * 900_000)
    (work / "large").chmod(0o755)
    work.joinpath(*"d" * 120).mkdir(parents=True)
    with (work / "holes").open("wb") as holes:
        holes.truncate(1 << 40)

    made = back_up(home, tmp_path)
    assert [each.split(": ")[-1] for each in made.problems] == [
        "its path is too long",
        "it is over 1 GiB, and almost all holes",
    ]
    assert b"personal" not in gzip.decompress(made.file.read_bytes())
    new = Home(tmp_path / "new")
    assert restore(new, made.file).replaced is None
    assert {name: (new.root / name).read_text() for name in KEPT} == KEPT
    assert not any((new.root / name).exists() for name in LEFT_OUT)
    assert new.token() == home.token() and new.state.stat().st_mode & 0o777 == 0o700
    restored = new.state / "workspaces/g"
    assert (restored / "link").readlink() == private / "config"
    assert (restored / "large").read_bytes() == large and os.access(restored / "large", os.X_OK)
    assert (private / "config").read_text() == personal


def test_only_folders_that_are_wholly_ignored_are_left_out(home):
    work = home.state / "workspaces/g"
    kept = ["new/note", "new/deep/note", "forced/deps/file", "nested/note", "local.log"]
    ignored = ["deps/file", "new/deps/file"]
    for name in (*kept, *ignored):
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).touch()
    (work / ".gitignore").write_text("deps/\n*.log\n")
    script = "git init -q; git add -f forced; git init -q nested"
    subprocess.run(["sh", "-ec", script], cwd=work, check=True)
    home.places.mirrors.mkdir()
    with tarfile.open(back_up(home, None).file) as tar:
        names = {name.removeprefix("state/workspaces/g/") for name in tar.getnames()}
    assert names & {*kept, *ignored} == set(kept)


def test_the_database_is_of_one_moment_while_it_is_written(home, tmp_path):
    sql(home, "CREATE TABLE moves (amount, padding)")
    stop, begun = threading.Event(), threading.Event()

    def write():
        while not stop.is_set():
            sql(home, *(f"INSERT INTO moves VALUES ({n}, randomblob(50000))" for n in (1, -1)))
            begun.set()

    (writer := threading.Thread(target=write)).start()
    try:
        assert begun.wait(10)
        made = back_up(home, None)
    finally:
        stop.set()
        writer.join()
    restore(new := Home(tmp_path / "new"), made.file)
    assert sql(new, "SELECT sum(amount) FROM moves") == [(0,)]


def test_what_is_replaced_is_kept_and_rotated_secrets_stay_rotated(home):
    archive = back_up(home, None).file
    home.config_file.write_text("# later\n")
    home.token_file.write_text("new")
    home.audit_file.write_text("later")
    (home.keys / "mcp-token").unlink()
    (home.root / LOGIN / "secret").rename(home.root / LOGIN / "another")

    done = restore(home, archive)
    assert (done.replaced / "config.yaml").read_text() == "# later\n"
    assert (done.replaced / "state/crewline.db").exists() and archive.exists()
    assert "rules" in home.config_file.read_text() and home.audit_file.read_text() == "later"
    assert home.token() == "new" and not (home.keys / "mcp-token").exists()
    assert [each.name for each in (home.root / LOGIN).iterdir()] == ["another"]

    restore(home, archive, old_keys=True)
    assert home.token() != "new" and (home.root / LOGIN / "secret").exists()


def test_a_restore_that_is_cut_short_keeps_the_service_out_until_it_is_repeated(home, monkeypatch):
    archive, move = back_up(home, None).file, shutil.move

    def until_outputs(source, target):
        if source.name == "outputs":
            raise KeyboardInterrupt
        move(source, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(shutil, "move", until_outputs)
        restore(home, archive)
    with pytest.raises(UserError, match="run `crewline restore` again"):
        serve(home, pytest.fail)
    restore(home, archive)
    assert not home.restoring_file.exists()
    assert {name: (home.root / name).read_text() for name in KEPT} == KEPT


def crafted(*entries, format=1):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode="w:gz") as tar:
        manifest = Manifest(0, "/a", "/a/state", format).dump()
        (first := tarfile.TarInfo(MANIFEST)).size = len(manifest)
        tar.addfile(first, io.BytesIO(manifest))
        for name, link in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = (tarfile.SYMTYPE if link else tarfile.REGTYPE), str(link)
            tar.addfile(entry)
    return file.getvalue()


def test_a_bad_archive_changes_nothing(home, tmp_path):
    good = back_up(home, tmp_path / "good.tgz").file.read_bytes()
    sql(home, "INSERT INTO migrations VALUES ('events', 99, '')")
    newer = back_up(home, tmp_path / "newer.tgz").file.read_bytes()
    cases = [
        (b"", "is damaged"),
        (b"some text" * 100, "is damaged"),
        (good[: len(good) // 2], "is damaged"),
        (good[:-4], "is damaged"),
        (good[:-8] + bytes([good[-8] ^ 1]) + good[-7:], "CRC check failed"),
        (newer, "A newer Crewline wrote this database"),
        (crafted(format=2), "A newer Crewline made"),
        (crafted(), "has no database"),
        (crafted(("../../../out", "")), "outside its folders"),
        (crafted((f"{tmp_path}/out", "")), "outside its folders"),
        (crafted(("link", tmp_path), ("link/out", "")), "outside its folders"),
        (crafted(("link", tmp_path / "out"), ("link", "")), "File exists"),
    ]
    for content, complaint in cases:
        (archive := tmp_path / "bad").write_bytes(content)
        before = files(tmp_path)
        for target in (home, Home(tmp_path / "new")):
            with pytest.raises(UserError, match=f"{complaint}.*Nothing has changed"):
                restore(target, archive)
        assert files(tmp_path) == before


def test_a_backup_overwrites_nothing_and_stays_out_of_agents_reach(home):
    for place, complaint in [
        (home.config_file, "exists"),
        (home.root / "missing/file.tgz", "no folder .*missing"),
        (home.root / "unmounted", "no folder .*unmounted"),
        (home.state / "workspaces/g", "part of what is backed up"),
    ]:
        with pytest.raises(UserError, match=complaint):
            back_up(home, place)
    made = back_up(home, None).file
    with pytest.raises(UserError, match=f"is a folder.*{made.name}"):
        restore(home, made.parent)


def test_a_restore_knows_that_the_backup_was_made_during_a_pause(home, tmp_path):
    migrations.apply(home.database, [pausing.SCHEMA])
    for holder, is_told in (("disk", False), (PERSON, True)):
        sql(home, f"INSERT INTO pauses VALUES ('{holder}', '', 0)")
        with unpacked(home, back_up(home, tmp_path / f"{is_told}.tgz").file) as found:
            assert found.is_paused is is_told


@pytest.mark.parametrize("rotate", [rotate__token, rotate__mcp_token])
def test_no_token_is_rotated_in_a_mistyped_home(rotate, tmp_path, monkeypatch):
    monkeypatch.setenv("CREWLINE_HOME", str(tmp_path / "typo"))
    with pytest.raises(UserError, match="no home"):
        rotate()
    assert not (tmp_path / "typo").exists()
