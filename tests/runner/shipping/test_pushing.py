import asyncio

import pytest

from crewline.runner.errors import UserError
from crewline.runner.pausing.commands import PauseAll, ResumeAll
from crewline.runner.shipping.commands import VetCommits
from crewline.runner.workspaces.unpushed import shed_ignored

from .conftest import BASE, refused


async def work(yard, message="Work", options=""):
    script = f"echo {message!r} >> mine; git add -A; git commit -q {options} -m {message!r}"
    return (await yard.collect(script)).head


async def test_a_branch_that_a_person_works_on_too(yard):
    yard.publish("echo one > file")
    await yard.prepare()
    first = await work(yard)
    await yard.pool.do(PauseAll())
    pushing = asyncio.ensure_future(yard.push(first))
    assert not (await asyncio.wait([pushing], timeout=0.3))[0]
    await yard.pool.do(ResumeAll())
    assert not (await pushing).already
    await yard.pool.reopen()
    assert (await yard.push(first)).already
    # Its own commits may be replaced, even if the caller never heard that they were pushed.
    second = await work(yard, "Better", "--amend")
    await yard.push(second)

    theirs = yard.publish('git fetch -q; git checkout -q "$BRANCH"; echo two > file')
    assert (await yard.push(second)).already
    third = await work(yard)
    await refused(yard.push(third, second), "moved", theirs[:12])
    assert (await refused(yard.push(third, theirs), "overwrites", theirs[:12])).mendable
    assert yard.tip() == theirs

    await yard.prepare()
    merged = (await yard.collect('git merge -q --no-edit "origin/$BRANCH"')).head
    await yard.push(merged, second)
    squash = 'git reset -q --soft "origin/$BASE"; git commit -qm All'
    await refused(yard.push((await yard.collect(squash)).head, merged), "overwrites")

    yard.person(f'git push -qf origin {second}:"refs/heads/$BRANCH"')
    await refused(yard.push(merged, merged), "moved", "force-pushed")
    assert yard.tip() == second
    yard.person('git push -q origin :"$BRANCH"')
    await refused(yard.push(merged, second), "gone", "deleted")
    assert not yard.tip()


async def test_where_a_commit_may_go(yard):
    base = yard.publish(
        "echo 'Not the crew: closes #1' > file; git add -A; git commit -qF file; >x"
    )
    yard.person("git push -q origin HEAD:refs/heads/taken; git clone -q --bare ../repo ../fork")
    await yard.prepare()
    head = await work(yard, "Fixes #7")
    await refused(yard.pool.do(VetCommits("repo", head)), "message", "`#7`")
    await refused(yard.push(head, closes=("#8",)), "message", head[:12])

    def push(*arguments, **options):
        return yard.push(head, *arguments, closes=("#7",), **options)

    await refused(push(base, BASE), "protected", "default branch")
    await refused(push(base, BASE, to="fork"), "protected", "default branch")
    await refused(push(None, "taken"), "moved", "already")
    await refused(push(None, "taken/x"), "denied", "stands in its way")
    await refused(push(to="deleted"), "gone")
    for name in ("a:b", "a b", "../x", "a\0"):
        with pytest.raises(UserError, match="not a valid branch name"):
            await push(None, name)
    workspace = (yard.worksites.workspaces.path("g"), (yard.mirror,), yard.worksites.sandbox)
    assert await shed_ignored(*workspace)
    await push(to="fork")
    assert not await shed_ignored(*workspace)
    await push(None, "--force")
    assert (yard.tip("fork"), yard.tip()) == (head, "")
    await refused(yard.push(await work(yard, "Use tok_0123456789", "--amend")), "secret")


async def test_a_push_whose_answer_is_lost_counts_also_without_a_sandbox(yard):
    yard.pool.settings["sandbox"] = "none"
    await yard.pool.reconfigure()
    yard.publish("echo one > file")
    await yard.prepare()
    hook = yard.folder / "repo/hooks/reference-transaction"
    hook.write_text('#!/bin/sh\n[ "$1" != committed ] || { touch cut-off; kill $PPID; }\n')
    hook.chmod(0o755)
    head = await work(yard)
    await yard.push(head)
    assert (yard.tip(), (yard.folder / "repo/cut-off").exists()) == (head, True)
