import asyncio
from dataclasses import replace

import pytest

from crewline.runner.errors import UserError

from .site import MAIN, OUTSIDE, Site


async def test_a_check_sees_exactly_its_commit_even_one_that_only_the_mirror_has(site):
    first = site.commit()
    assert await site.check() is None
    await site.prepare()
    mine = await site.agent("echo two > file; git commit -qam two; git rev-parse HEAD")
    await site.agent("echo uncommitted > file")
    site.git("-C", site.mirror, "fetch", "-q", site.path, "HEAD")
    site.settings.update(setup="cp file built", check="cat built; grep -q two built")

    result = await site.check(checkout=replace(MAIN, commit=mine))
    assert (result.commit, result.passed, result.output) == (mine, True, "two\n")
    result = await site.check()
    assert (result.commit, result.passed, result.exit_status) == (first, False, 1)
    result = await site.check("cat a/b", files={"a/b": "größe"})
    assert (result.command, result.output) == ("cat a/b", "größe")
    with pytest.raises(UserError, match="within the repository"):
        await site.check("true", files={"../x": ""})

    site.settings["setup"] = "echo broken; exit 2"
    result = await site.check("true")
    assert (result.passed, result.set_up_failed, result.output) == (False, True, "broken\n")
    assert not list((site.places.state / "checks").iterdir())
    await site.workspaces.prepare("side", replace(MAIN, commit=mine))
    assert (site.workspaces.path("side") / "file").read_text() == "two\n"


@pytest.mark.parametrize("sandboxed", [True, False])
async def test_time_and_output_are_bounded(short_path, sandboxed):
    site = Site(short_path, sandboxed)
    site.commit()
    result = await site.check("sleep 60 & seq 100000")
    assert result.passed
    assert len(result.output) == 64 * 1024
    assert result.output.endswith("\n100000\n")
    site.settings["check_minutes"] = 0.001
    result = await site.check("sleep 60")
    assert (result.passed, result.timed_out, result.exit_status) == (False, True, None)


async def test_an_outsiders_check_gets_nothing_but_its_commit(site, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "CANARY")
    (file := site.places.home / "app.env").write_text("CANARY")
    site.commit("earlier", "CANARY")
    site.git("rm", "earlier")
    (site.upstream / "link").symlink_to(file)
    commit = site.commit()
    site.settings.update(copy={".env": "app.env"}, check='cp .env "$CREWLINE_CACHE"')
    assert (await site.check()).passed

    reached = []
    async with await asyncio.start_server(lambda *_: reached.append(1), "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/x"
        look = f"""
            set +e; git rev-parse HEAD; env; ls {site.mirror}/objects
            cat .env "$CREWLINE_CACHE/.env" {file}; git cat-file --batch --batch-all-objects
            git ls-remote {url}; no_proxy= NO_PROXY= git ls-remote {url}
        """
        result = await site.check(look, OUTSIDE, files={"link": "overwritten"})
    assert result.output.startswith(commit)
    assert "CANARY" not in result.output
    assert f"{site.mirror}/objects': No such file" in result.output
    assert "403" in result.output
    assert not reached
    assert file.read_text() == "CANARY"
