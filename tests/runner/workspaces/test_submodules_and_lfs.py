import asyncio
import hashlib
from base64 import b64encode
from dataclasses import replace

import pytest

from crewline.runner.values import Remote

from .site import MAIN, OUTSIDE, Site


def publish(site, github):
    """Put the upstream's commits in the private repository, and fetch from there."""
    site.git("push", "-qf", github.repo.git.folder, "main")
    credential = b64encode(f"x-access-token:{github.operator.token}".encode()).decode()
    site.remote = Remote(github.repo.clone_url, f"Basic {credential}")


def add_submodules(site, entries):
    for path, (url, commit) in entries.items():
        for key, value in (("path", path), ("url", url)):
            site.git("config", "--file", ".gitmodules", f"submodule.{path}.{key}", value)
        site.git("update-index", "--add", "--cacheinfo", f"160000,{commit},{path}")
    site.git("add", ".gitmodules")
    site.git("commit", "-m", "Submodules")


@pytest.fixture
def library(github):
    return github.add_repository("acme/library", private=False, files={"lib": "one"})


def tip(repository):
    return repository.git.branches()["main"]


async def test_submodules_follow_the_commit_and_their_work_counts_as_unpushed(
    site, github, library
):
    add_submodules(site, {"größe lib": ("../library.git", tip(library))})
    publish(site, github)
    await site.prepare()
    assert await site.agent("cat gr*/lib; git status --porcelain") == "one"

    pinned = github.commit(library, {"lib": "two"}, "main", "Two", None)
    github.commit(library, {"lib": "three"}, "main", "Three", None)
    add_submodules(site, {"größe lib": ("git@127.0.0.1:acme/library.git", pinned)})
    publish(site, github)
    await site.prepare()
    assert await site.agent("cat gr*/lib; git status --porcelain") == "two"
    assert not await site.holds_work()
    commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m Mine"
    await site.agent(f"cd gr*; git checkout -qb mine; {commit}; git checkout -q {pinned}")
    assert await site.holds_work()


@pytest.mark.parametrize("sandboxed", [True, False])
async def test_a_submodules_url_leads_to_nothing_private(short_path, github, library, sandboxed):
    site, reached = Site(short_path, sandboxed), []
    async with await asyncio.start_server(lambda *_: reached.append(1), "127.0.0.1", 0) as server:
        elsewhere = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/x.git"
        refused = {
            "address": (elsewhere, tip(library)),
            "local": (str(library.git.folder), tip(library)),
            "private": (github.control.clone_url, tip(github.control)),
        }
        add_submodules(site, refused | {"public": (library.clone_url, tip(library))})
        publish(site, github)
        assert "'address', 'local', 'private'." in (await site.prepare()).note
    assert [path.parent.name for path in site.path.glob("*/*") if path.name == ".git"] == ["public"]
    assert not reached


async def test_an_outsiders_submodule_cannot_reach_even_a_private_home_host(site, github, library):
    add_submodules(site, {"lib": (library.clone_url, tip(library))})
    publish(site, github)
    result = await site.check("cat lib/lib", OUTSIDE)
    assert not result.passed
    assert "submodules are missing" in result.output


async def test_lfs_files_come_from_the_repositorys_own_server(site, github):
    def commit(name, content, *, uploaded=True):
        oid = hashlib.sha256(content).hexdigest()
        if uploaded:
            github.repo.large_files[oid] = content
        spec = "version https://git-lfs.github.com/spec/v1"
        site.commit(name, f"{spec}\noid sha256:{oid}\nsize {len(content)}\n")
        publish(site, github)

    (site.upstream / "art").mkdir()
    (site.upstream / "art/.gitattributes").write_text("*.bin filter=lfs -text\n")
    (site.upstream / ".lfsconfig").write_text(f"[lfs]\nurl = {github.control.clone_url}/info/lfs\n")
    commit("art/größe.bin", b"one")
    assert "LFS" not in (await site.prepare()).note
    assert await site.agent("cat art/*; git status --porcelain") == "one"
    [stored] = site.mirror.glob("lfs/objects/*/*/*")
    assert stored.stat().st_nlink == 1
    result = await site.check("cat art/*", replace(MAIN, export=True))
    assert result.output == "one"

    commit("art/größe.bin", b"two")
    commit("art/lost.bin", b"lost", uploaded=False)
    assert "only pointers" in (await site.prepare()).note
    assert await site.agent("cat art/g*; git status --porcelain") == "two"
    assert not await site.holds_work()
