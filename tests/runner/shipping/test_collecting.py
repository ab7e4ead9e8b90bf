from hashlib import sha256

from crewline.runner.shipping.large_files import place
from crewline.runner.shipping.values import Collected, FileChange

from .conftest import HOST_SECRET, refused

COMMIT = "git add -Af; git commit -qm Work"
AGAIN = 'git reset -q --hard "origin/$BASE"'


async def test_commits_leave_a_workspace_whose_git_folder_is_hostile(yard):
    base = yard.publish("echo one > file")
    await yard.prepare()
    assert await yard.collect() == Collected(None, base)
    canary = yard.folder / "canary"
    head = await yard.agent(f"""
        echo two > file; echo x > ./-größe; git add -A; git commit -qm 'Do it' -m 'And why'
        git rev-parse HEAD
        git replace HEAD $(git commit-tree -m Disguise HEAD~^{{tree}})
        printf '#!/bin/sh\\ntouch {canary}; cat\\n' > .git/trap; chmod +x .git/trap
        mkdir -p .git/hooks; echo '* filter=x diff=x' > .gitattributes; touch file
        for hook in pre-push reference-transaction post-index-change; do
            cp .git/trap .git/hooks/$hook
        done
        for key in core.fsmonitor core.pager core.sshCommand filter.x.clean diff.x.command \
            credential.helper uploadpack.packObjectsHook; do git config $key $PWD/.git/trap; done
        git config core.worktree /; git config status.showUntrackedFiles no
        git config url.{yard.folder}/elsewhere.insteadOf file://
    """)
    collected = await yard.collect()
    [commit] = collected.commits
    assert (collected.head, collected.base) == (head, base)
    assert (commit.subject, commit.message) == ("Do it", "Do it\n\nAnd why")
    assert collected.files == (FileChange("-größe", 1, 0), FileChange("file", 1, 1))
    assert collected.uncommitted == (".gitattributes",)
    assert await yard.collect() == collected
    await yard.push(head)
    assert yard.tip() == head
    assert not canary.exists()


async def test_no_secret_reaches_even_the_mirror(yard):
    (source := yard.folder / "env").write_text("API_KEY=live-4711-x\nDB_PASSWORD=example-123\n")
    (licence := yard.folder / "licence").write_bytes(b"\0\1 opaque")
    files = {".env": str(source), "keys/licence": str(licence)}
    yard.pool.settings["repositories"] = {"acme/repo": {"copy": files}}
    await yard.pool.reconfigure()
    yard.publish("echo DB_PASSWORD=example-123 > .env.example")
    await yard.prepare()
    plain = "git add a; git commit -qm Work"
    for script, words in {
        f"echo {HOST_SECRET} > a; {plain}; echo > a; {plain}": "`a` holds a secret of Crewline's",
        f"git commit -q --allow-empty -m {HOST_SECRET}": "The message or author",
        f"head -n 1 .env > a; {plain}": "`a` holds a secret from `.env`",
        f"cp keys/licence a; {plain}": "`a` holds the copied file `keys/licence`",
        "echo DEBUG=1 > .env; git add -f .env; git commit -qm Work": "`.env` was copied",
    }.items():
        head = await yard.agent(f"{AGAIN}; {script}; git rev-parse HEAD")
        error = await refused(yard.collect(), "secret", words)
        assert error.mendable
        assert HOST_SECRET not in str(error)
        assert yard.person(f"git cat-file -e {head} || echo absent", yard.mirror) == "absent"
    assert (await yard.collect(f"{AGAIN}; echo example-123 > a; {plain}")).head


async def test_what_nobody_could_check_out_is_refused(yard):
    yard.publish("echo one > file")
    await yard.prepare()
    inner = "git -c user.name=A -c user.email=a@example.com -C sub commit -q --allow-empty -m In"
    await refused(yard.collect(f"git init -q sub; {inner}; {COMMIT}"), "content", "`sub` points")
    published = await yard.collect("git -C sub update-ref refs/remotes/origin/main HEAD")
    assert [file.path for file in published.files] == ["sub"]

    malformed = """
        tree=$(printf '100644 blob %s\\t.git\\n' $(git rev-parse HEAD:file) | git mktree)
        git update-ref HEAD $(git commit-tree -m Trap -p HEAD $tree)
    """
    await refused(yard.collect(malformed), "content", "malformed")
    assert not list(yard.mirror.parent.glob(".quarantine-*"))


async def test_an_empty_repository_keeps_the_work_until_it_has_a_default_branch(yard):
    await yard.prepare()
    assert await yard.collect() == Collected(None, None)
    first = await yard.collect(f"echo a > a; {COMMIT}")
    assert (first.base, len(first.commits), first.files) == (None, 1, (FileChange("a", 1, 0),))
    await refused(yard.push(first.head), "empty", "first commit")
    base = yard.publish("echo hello > README")
    await yard.prepare()
    await refused(yard.collect(), "content", "Rebase")
    rebased = await yard.collect('git rebase -q "origin/$BASE"')
    await yard.push(rebased.head)
    assert (rebased.base, yard.tip()) == (base, rebased.head)


async def test_large_files_are_checked_and_go_to_the_repositorys_own_server(yard):
    yard.publish("""
        echo '*.bin filter=lfs -text' > .gitattributes
        git config -f .lfsconfig lfs.url "file://$PWD/../elsewhere"
    """)
    await yard.prepare()
    await refused(yard.collect(f"echo {HOST_SECRET} > a.bin; {COMMIT}"), "secret", "`a.bin`")
    stored = place(sha256(b"large\n").hexdigest())
    await yard.agent(f"{AGAIN}; echo large > 'ü b.bin'; {COMMIT}; mv .git/{stored} .git/kept")
    await refused(yard.collect(f"echo LARGE > .git/{stored}"), "content", "damaged")
    await yard.push((await yard.collect(f"mv .git/kept .git/{stored}")).head)
    assert yard.person('git show "$BRANCH:ü b.bin"', "repo").startswith("version https://git-lfs")
    assert (yard.folder / "repo" / stored).read_text() == "large\n"
    assert len(list(yard.mirror.glob("lfs/objects/*/*/*"))) == 1
