from dataclasses import replace

import pytest

from crewline.runner.values import Checkout


@pytest.fixture
async def fork(repo, stranger):
    return await repo.fork(by=stranger)


async def test_a_branch_of_the_repository_is_trusted(crew, repo):
    commit = await repo.commit({"a.py": "x\n"}, branch="feature/#12-x")
    pull = await repo.open_pull("feature/#12-x")
    await pull.comment("/crew run the tests")
    await crew.settled()
    wanted = Checkout(str(repo.id), "main", f"refs/pull/{pull.number}/head", commit)
    assert replace(crew.runner.submitted[0].checkout, name="", author=None) == wanted


async def test_a_push_after_the_command_is_not_checked_out(crew, github, repo, fork, stranger):
    seen = await fork.commit({"a.py": "x\n"}, branch="fix", by=stranger)
    pull = await repo.open_pull("fix", source=fork, by=stranger)
    await crew.settled()
    github.webhooks.hold()
    await pull.comment("/crew run the tests")
    newer = await fork.commit({"a.py": "evil\n"}, branch="fix", by=stranger)
    github.webhooks.release()
    assert "newer commits" in await crew.context()
    github.clock.advance(2)
    await pull.comment("/crew again")
    await crew.settled()
    checkouts = [task.checkout for task in crew.runner.submitted]
    assert [(each.commit, each.trusted) for each in checkouts] == [(seen, False), (newer, False)]


async def test_with_no_earlier_head_known_it_asks_again(crew, github, repo, fork, stranger):
    await fork.commit({"a.py": "x\n"}, branch="fix", by=stranger)
    github.webhooks.drop(logged=False)
    pull = await repo.open_pull("fix", source=fork, by=stranger)
    github.webhooks.hold()
    await pull.comment("/crew run the tests")
    await fork.commit({"a.py": "evil\n"}, branch="fix", by=stranger)
    github.webhooks.release()
    assert "send the command again" in await pull.next_reply()
    assert await crew.requests() == []
