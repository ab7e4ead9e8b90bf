"""The real runner and the real bot, against the GitHub stand-in."""

import asyncio

import pytest

from crewline.bot.service import open_bot
from crewline.bot.settings import GitHubSettings
from crewline.runner.shipping.commands import PushCommit
from crewline.runner.values import Checkout
from crewline.runner.workspaces import outages
from tests.support.waiting import eventually

from .conftest import BRANCH, refused

COMMIT = "git add -A; git commit -qm Work"


@pytest.fixture
async def hosted(yard, github, monkeypatch):
    monkeypatch.setattr(outages, "NEW_TOKEN_PAUSES", (0,))
    github.write_keys(yard.folder)
    settings = GitHubSettings(
        url=github.url,
        app_id=github.app.id,
        control_repository=github.control.full_name,
        operators={"users": [github.operator.id]},
        overview=False,
    )
    public = github.add_repository("acme/open", private=False)
    ready, done = asyncio.Event(), asyncio.Event()

    async def serve():
        async with open_bot(settings, yard.pool.db, yard.pool.runner, yard.folder, []) as bot:
            await eventually(lambda: bot.repositories.get(public.id))
            ready.set()
            await done.wait()

    serving = asyncio.create_task(serve())
    await eventually(ready.is_set)
    yield public
    done.set()
    await serving


async def test_what_github_takes_and_refuses(yard, github, repo, hosted):
    async def push(script, expected=None):
        head = (await yard.collect(script)).head
        return (await yard.pool.do(PushCommit(str(repo.id), head, BRANCH, expected))).commit

    await repo.commit({".gitattributes": "*.bin filter=lfs -text\n"})
    yard.checkout = Checkout(str(repo.id), "main")
    await yard.prepare()
    # GitHub's git servers learn of a new token, and of its rights, a moment after its API.
    github.faults.fail("GET", "/info/refs$", status=404)
    github.faults.fail("POST", "/git-receive-pack$", status=403)
    first = await push(f"echo large > a.bin; {COMMIT}")
    assert (repo.head_of(BRANCH), list(repo.large_files.values())) == (first, [b"large\n"])
    narrow = {"metadata": "read", "contents": "write"}
    [(secret, token)] = [each for each in github.tokens.items() if each[1].permissions == narrow]
    assert set(token.repositories) == {repo}

    again = f"git reset -q --hard {first}"
    await refused(push(f"echo {secret} > a; {COMMIT}", first), "secret", "of Crewline's")
    flow = f"{again}; mkdir -p .github/workflows; echo 'on: push' > .github/workflows/a.yml"
    await refused(push(f"{flow}; {COMMIT}", first), "workflows", "`workflows: write`")
    github.installation.permissions["workflows"] = "write"
    github.clock.advance(70 * 60)
    github.expire_tokens()
    second = await push(None, first)
    repo.protect("crew/*")
    await refused(push(f"echo a > a; {COMMIT}", second), "protected", "GH0")
    assert repo.head_of(BRANCH) == second


async def test_a_fork_takes_a_push_while_its_owner_allows_it(yard, stranger, hosted):
    fork = await hosted.fork(by=stranger)
    await fork.commit({"a": "theirs"}, branch="größe", by=stranger)
    pull = await hosted.open_pull("größe", source=fork, by=stranger)
    theirs, ref = fork.head_of("größe"), f"refs/pull/{pull.number}/head"
    yard.checkout = Checkout(str(hosted.id), "main", ref, theirs, trusted=False)
    await yard.prepare()
    assert (await yard.collect()).head is None
    head = (await yard.collect(f"echo mended > a; {COMMIT}")).head
    push = PushCommit(str(hosted.id), head, "größe", theirs, to=str(fork.id))

    pull.pull.maintainer_can_modify = False
    await refused(yard.pool.do(push), "denied")
    pull.pull.maintainer_can_modify = True
    await yard.pool.do(push)
    assert (fork.head_of("größe"), list(hosted.git.branches())) == (head, ["main"])
    await fork.delete()
    await refused(yard.pool.do(push), "gone", "fork")
