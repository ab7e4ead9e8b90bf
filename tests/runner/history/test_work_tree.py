import os
import subprocess
import time

import pytest

from crewline.runner.errors import UserError
from crewline.runner.history.work_tree import WorkTree
from crewline.runner.sandbox import Sandbox
from crewline.runner.workspaces.git import environment

KEEP = "refs/crewline/undone/1"
STATE = "git status --porcelain --branch; git rev-parse HEAD; git diff; git diff --cached"
START = "echo 1 >a; echo .env >.gitignore; git add .; git commit -qm 1"


@pytest.fixture
def sh(tmp_path):
    env = os.environ | environment({"user.name": "A", "user.email": "a@example.com"})

    def run(script):
        return subprocess.check_output(["sh", "-ec", script], cwd=tmp_path, env=env, text=True)

    run(f"git init -q -b work; {START}; git update-ref refs/crewline/start HEAD")
    return run


@pytest.fixture
def tree(tmp_path, sh):
    return WorkTree(tmp_path, (), Sandbox(True, ()))


@pytest.mark.parametrize(
    "task",
    [
        "git add -A; git commit -qm 2; git checkout -qb other; git commit -qm 3 --allow-empty",
        "rm a 'ü b'; mkdir a; echo x >a/x; ln -s /etc 'ü b'",
        ": >.gitignore",
        "echo 'ü b' >>.gitignore; echo new >'ü b'",
        "git checkout -q --detach; git reset -q --hard",
    ],
)
async def test_a_restore_brings_back_files_index_and_branch(tree, sh, task):
    sh("echo 2 >a; git add a; echo 3 >a; echo old >'ü b'; echo key >.env")
    before, snapshot = sh(STATE), await tree.snapshot()
    assert sh(STATE) == before
    sh(f"{task}; echo made >made; echo newer >.env")
    head = sh("git rev-parse HEAD").strip()
    files = await tree.restore(snapshot, KEEP)
    assert await tree.restore(snapshot, KEEP) == files
    assert sh(STATE) == before
    assert sh("cat 'ü b' .env") == "old\nnewer\n"
    assert sh(f"git merge-base --is-ancestor {head} {KEEP}; git show {KEEP}:made") == "made\n"
    if "echo new" in task:
        assert sh(f"git show '{KEEP}:ü b'") == "new\n"


@pytest.mark.parametrize(
    ("work", "is_kept"),
    [
        (":", False),
        ("echo 2 >b", True),
        ("git checkout -qb b; git commit -qm 2 --allow-empty; git checkout -q work", True),
        ("echo 2 >a; git stash -q", True),
        ("git init -q lib; echo lib >.git/info/exclude", True),
    ],
)
async def test_shedding_finds_unpushed_work(tree, sh, work, is_kept):
    sh(f"echo key >.env; {work}")
    assert await tree.shed_ignored() == is_kept
    assert not (tree.path / ".env").exists()
    assert (tree.path / "lib/.git").exists() == ("lib" in work)


async def test_a_change_during_a_snapshot_is_noticed(tree, tmp_path_factory):
    stamp = tmp_path_factory.mktemp("stamp") / "stamp"
    stamp.touch()
    for offset, changed in ((60, False), (-60, True)):
        os.utime(stamp, (0, time.time() + offset))
        assert await tree.changed_since(stamp) == changed


async def test_pushed_work_is_taken_back_by_a_commit_unless_mixed(tmp_path, short_path, sh):
    tree = WorkTree(tmp_path, (short_path,), Sandbox(True, ()))
    push = f"git push -q {short_path} HEAD:refs/crewline/pushed/x"
    sh(f"git init -q --bare {short_path}")
    sh("git config user.name A; git config user.email a@example.com")
    sh(f"echo 2 >a; git commit -qam 2; {push}; echo draft >b")
    snapshot = await tree.snapshot()
    sh("echo 3 >a; git commit -qam 3")
    assert await tree.pushed_since(snapshot, "main") == ""
    tip = sh(f"{push}; git rev-parse HEAD; echo 4 >a; git commit -qam 4").strip()
    assert await tree.pushed_since(snapshot, "main") == tip
    for _ in range(2):
        await tree.restore(snapshot, KEEP, tip)
        assert sh("git log --format='%s %ce' -2") == (
            "Undo earlier work a@example.com\n3 a@example.com\n"
        )
        assert sh("cat a; git status --porcelain") == "2\n?? b\n"

    sh(f"git -c user.email=b@example.com commit -q --allow-empty -m theirs; {push}")
    with pytest.raises(UserError, match="others' commits"):
        await tree.pushed_since(snapshot, "main")
    sh("git update-ref refs/remotes/origin/main HEAD")
    assert await tree.pushed_since(snapshot, "main") == ""
