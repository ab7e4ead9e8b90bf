"""Repositories, commits, files and checkpoints for groups on joined machines, with real git."""

import os
import subprocess
from dataclasses import replace

import pytest

from crewline.runner.checks.commands import RunCheck
from crewline.runner.cluster.checkpoints.commands import (
    RestoreCheckpoint,
    TakeCheckpoint,
)
from crewline.runner.cluster.checkpoints.messages import DropCheckpoint, KeepCheckpoint
from crewline.runner.cluster.directory import Misplaced, Placement
from crewline.runner.cluster.repositories import messages
from crewline.runner.commands import OpenGroup
from crewline.runner.errors import UserError
from crewline.runner.history.commands import EndGroup, ReadDiff, ShelveGroup, ShowChanges, UndoTask
from crewline.runner.outputs.commands import GiveFile, KeepOutput, ReadWorkspaceFile
from crewline.runner.shipping.commands import CollectCommits, FetchCommits, PushCommit
from crewline.runner.subtasks.commands import CreateSubtask, GetSubtask, ReadEvidence
from crewline.runner.values import Checkout, Remote, Secrets
from tests.runner.shipping.conftest import refused
from tests.support.pool import API_KEY
from tests.support.waiting import eventually

TOKEN = "the-token-for-fetching-0123456789"
HOST_SECRET = "a-secret-of-the-host-0123456789"
DOT_ENV = "PASSWORD=in-the-copied-file-42\n"
MAIN = Checkout("repo", "main", name="acme/repo")
COMMIT = "git add -A; git commit -qm Work"
HOLD = "touch .git/began; until [ ! -e .git/began ]; do sleep 0.02; done"
STATE = "git branch -v; git status --porcelain; git rev-parse crewline/start; cat *.txt *.bin"


def sh(folder, script):
    env = {"PATH": os.environ["PATH"], "HOME": os.devnull}
    for who in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{who}_NAME": "Test", f"GIT_{who}_EMAIL": "test@example.com"}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


class Forge:
    """The hub's host, with a bare repository and a person's clone of it."""

    def __init__(self, folder):
        self.bare, self.clone = folder / "repo", folder / "clone"
        sh(folder, "git init -q --bare -b main repo; git clone -q repo clone")
        self.publish("""
            git checkout -qb main; git lfs install --local
            echo '*.bin filter=lfs -text' > .gitattributes; echo one > a.txt; echo big > a.bin
        """)

    def publish(self, script):
        push = "git push -qf origin HEAD; git rev-parse HEAD"
        return sh(self.clone, f"{script}\n{COMMIT}; {push}").split()[-1]

    async def remote(self, repository, *, push=False, fork=None):
        return Remote(self.bare.as_uri(), f"Bearer {TOKEN}")

    async def secrets(self):
        return Secrets(frozenset({TOKEN, HOST_SECRET}))

    def repository_names(self):
        return {}

    def is_public(self, repository):
        return False

    async def context(self, task_key, after):
        return ""


@pytest.fixture
async def hub(unopened_cluster, short_path):
    (short_path / "app.env").write_text(DOT_ENV)
    entry = {"copy": {".env": str(short_path / "app.env")}}
    unopened_cluster.settings["repositories"] = {"acme/repo": entry}
    unopened_cluster.host = Forge(short_path)
    await unopened_cluster.open()
    await unopened_cluster.join("one", limits={"ended_days": 1e-9})
    return unopened_cluster


def workspace(machine, group="g"):
    return machine.places.workspaces / group


def mirror(machine):
    return machine.places.mirrors / "repo.git"


async def test_work_comes_down_goes_up_and_only_the_hub_pushes(hub):
    one, forge = hub.machines["one"], hub.host
    sh(forge.clone, "git push -q origin main:gone; git tag -am Tag v1; git push -q origin v1")
    work = f"cat .env a.bin; git tag; echo two > a.txt; echo large > b.bin; {COMMIT}"
    said = await hub.ask(f"run: {work}", checkout=MAIN, key="1")
    assert "PASSWORD=[redacted]\nbig\nv1" in said
    folder, agent = workspace(one), (await hub.lead()).id

    # Each machine stops the secrets that only it knows.
    for secret, stops in ((API_KEY, one), (HOST_SECRET, hub)):
        leak = sh(folder, f"echo {secret} > leak; {COMMIT}; git rev-parse HEAD")
        await refused(hub.do(CollectCommits("g", MAIN)), "secret", "`leak`")
        assert sh(mirror(stops), f"git cat-file -e {leak} || echo absent") == "absent"
        if stops is one:
            with pytest.raises(UserError, match="holds a credential"):
                await hub.do(ReadWorkspaceFile(agent, "leak", 1000))
        sh(folder, "git reset -q --hard HEAD^")

    forge.publish("git push -q origin :gone; git push -q origin main:gone/new; echo c > c.txt")
    await hub.do(FetchCommits(MAIN))
    collected = await hub.do(CollectCommits("g", MAIN))
    assert [file.path for file in collected.files] == ["a.txt", "b.bin"]
    await hub.do(PushCommit("repo", collected.head, "crew/g", None))
    assert (
        sh(forge.bare, "git show crew/g:a.txt; cat lfs/objects/*/*/* | sort") == "two\nbig\nlarge"
    )

    # A commit that only the hub's mirror has is checked on the group's machine.
    forge.publish("git checkout -qb short-lived; echo pinned > a.bin")
    pinned = (await hub.do(FetchCommits(replace(MAIN, ref="refs/heads/short-lived")))).head
    sh(forge.clone, "git push -q origin :short-lived")
    sh(forge.bare, "git gc -q --prune=now")
    outsiders = replace(MAIN, commit=pinned, trusted=False)
    checked = await hub.do(RunCheck(outsiders, "cat a.bin; pwd; test ! -e .env", beside="g"))
    assert (checked.passed, checked.output.split()[0]) == (True, "pinned")
    assert str(one.places.state) in checked.output
    assert sh(mirror(one), "git branch --format='%(refname:short)'") == "crew/g\ngone/new\nmain"

    assert await hub.do(ReadWorkspaceFile(agent, "a.txt", 10)) == b"two\n"
    given = await hub.do(GiveFile(agent, "picture", b"\xff\0"))
    assert (given.is_relative_to(one.places.state), given.read_bytes()) == (True, b"\xff\0")
    with pytest.raises(UserError, match="never leave the hub"):
        await hub.do(GiveFile(agent, "token", TOKEN.encode(), is_credential=True))
    assert await hub.do(KeepOutput("g", "report", b"x")) == hub.places.outputs / "g/report"
    assert "+two" in (await hub.do(ShowChanges("g"))).patch
    assert (await hub.do(ReadDiff("g"))).changed == 2

    # Only the hub's record shows that this was pushed.
    sh(
        mirror(one),
        "git for-each-ref --format='delete %(refname)' refs/crewline | git update-ref --stdin",
    )
    assert (await hub.do(UndoTask("g"))).was_pushed
    undone = (await hub.do(CollectCommits("g", MAIN))).head
    await hub.do(PushCommit("repo", undone, "crew/g", collected.head))
    sh(forge.bare, "git branch -qD crew/g")
    sh(folder, "git update-ref -d refs/crewline/undone/1")
    assert await eventually(lambda: hub.runner.shelf.last("g"))
    await hub.do(EndGroup("g"))
    await eventually(lambda: not folder.exists())
    await eventually(lambda: not (hub.places.state / "checkpoints/g").exists())

    assert not sh(one.places.home, f"grep -rlsF -D skip {TOKEN} . || :")


async def test_a_runner_gets_only_what_its_groups_were_given(hub):
    one, outsiders = hub.machines["one"], replace(MAIN, trusted=False)
    call = one.runner.link.call
    head = (await hub.do(FetchCommits(MAIN))).head
    for asking in (
        messages.FillMirror("repo", ()),
        messages.FillMirror("repo", (), MAIN),
        messages.LocateRepository("repo"),
        messages.FetchLargeFiles("repo", (head,)),
        messages.SendLargeFile("repo", "0" * 64),
        messages.SendCopies("repo", {}),
        DropCheckpoint("elsewhere"),
    ):
        with pytest.raises(Misplaced):
            await call(asking)

    await hub.do(OpenGroup("g", "A group"))
    await hub.do(OpenGroup("side", "An entrant", parent="g"))
    task = await hub.submit(f"run: echo one > b.txt; {HOLD}", "side", checkout=outsiders)
    await eventually((began := workspace(one, "side") / ".git/began").exists)
    child = await hub.do(CreateSubtask("run: echo child > c.txt", "Child", task.id))
    await hub.outcome(child.task)
    began.unlink()
    await hub.outcome(task)

    async def evidence():
        return (await hub.do(GetSubtask(child.task.id))).evidence

    await eventually(evidence)
    assert "+child" in str(await hub.do(ReadEvidence(child.task.id, "changes.patch")))
    assert await call(messages.SendCopies("repo", {})) == {}
    assert await call(messages.LocateRepository("repo")) == hub.host.bare.as_uri()
    with pytest.raises(UserError, match="not the id"):
        await call(messages.SendLargeFile("repo", "../../config"))

    # What it says of its checkout does not decide what the next machine copies in.
    checkpoint = await hub.do(TakeCheckpoint("side"))
    claim = replace(checkpoint, checkout=replace(MAIN, name="acme/other"))
    await call(KeepCheckpoint(claim, await one.runner.link.put_file(hub.host.clone / "a.txt")))
    assert hub.runner.shelf.last("side").checkout == outsiders

    sh(workspace(one, "side"), COMMIT)
    kept = (await hub.do(CollectCommits("side", outsiders))).head
    await hub.do(ShelveGroup("side", kept))
    assert sh(mirror(hub), "git rev-parse crewline/kept/side") == kept
    await eventually(lambda: not workspace(one, "side").exists())


async def test_a_cut_delays_fetches_and_checkpoints_from_which_a_group_moves(hub):
    one, forge = hub.machines["one"], hub.host
    work = (
        f"git branch other; echo two > a.txt; echo large > b.bin; {COMMIT}; echo staged > b.txt;"
        " git add b.txt; echo more >> b.txt; echo new > c.bin; rm a.bin;"
        f" {HOLD}"
    )
    first = await hub.submit(f"run: {work}", checkout=MAIN, key="1")
    await eventually((workspace(one) / ".git/began").exists)
    by_ref = replace(MAIN, ref="refs/heads/main")  # Another checkout, so it is fetched.
    await hub.submit(f"run: {HOLD}", checkout=by_ref, key="2")
    await hub.close()
    await eventually(lambda: not one.runner.link.present)
    (workspace(one) / ".git/began").unlink()
    await one.outcome(first)
    await one.runner.parts.snapshots.taken("g")
    await eventually((one.places.state / "checkpoints-owed/g").exists)
    state = sh(workspace(one), STATE)
    await one.reopen()
    # The commit that the work began at is on no branch from here on.
    rewritten = forge.publish("git checkout -q --orphan x; git branch -M main; echo 3 > a.txt")
    await hub.open()
    await eventually((workspace(one) / ".git/began").exists)
    assert sh(workspace(one), "git rev-parse origin/main") == rewritten
    await eventually(lambda: not (one.places.state / "checkpoints-owed/g").exists())

    # To the hub, and from there to a machine that has never seen the repository.
    cluster = hub.runner
    async with hub.db.write() as tx:
        await cluster.directory.release(tx, "g")
    await cluster.local.execute(OpenGroup("g", "A group"))
    await hub.do(RestoreCheckpoint("g"))
    assert sh(workspace(hub), STATE) == state
    state = sh(workspace(hub), f"echo later > d.txt; {STATE}")
    await hub.do(TakeCheckpoint("g"))
    two = await hub.join("two")
    async with hub.db.write() as tx:
        await cluster.directory.place(tx, "g", Placement("two"))
    await cluster.forward(OpenGroup("g", "A group"))
    await hub.do(RestoreCheckpoint("g"))
    assert sh(workspace(two), STATE) == state
    assert (workspace(two) / ".env").read_text() == DOT_ENV
    sh(workspace(two), "echo newest > d.txt")
    await hub.do(RestoreCheckpoint("g"))
    assert (workspace(two) / "d.txt").read_text() == "newest\n"
    with pytest.raises(Misplaced):
        await one.runner.link.call(DropCheckpoint("g"))
