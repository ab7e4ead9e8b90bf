from dataclasses import replace

import pytest

from crewline.runner.errors import UserError
from crewline.runner.repository_paths import files_to_copy
from crewline.runner.settings import RepositorySettings

from .site import MAIN, OUTSIDE

SECRET = "s3cr3t-0123456789"


@pytest.fixture
def env_file(site):
    (file := site.places.home / "app.env").write_text(f"MODE=development\nAPI_KEY={SECRET}\n")
    site.settings["copy"] = {".env": "app.env"}
    return file


async def test_set_up_runs_once_for_each_commit_and_only_in_the_sandbox(site):
    site.commit(".gitignore", "runs")
    outside = site.places.home / "escaped"
    site.settings["setup"] = f'echo x >>runs; echo x >>"$CREWLINE_CACHE/runs"; touch {outside}'
    assert not (await site.prepare()).pristine
    await site.prepare()
    assert (site.path / "runs").read_text() == "x\n"
    site.commit()
    await site.prepare()
    assert (site.path / "runs").read_text() == "x\nx\n"
    assert not outside.exists()

    async def is_unwanted():
        return not await site.holds_work()

    await site.agent("touch unpushed")
    assert not await site.workspaces.discard("g", is_unwanted)
    await site.prepare()
    assert (site.path / "runs").read_text() == "x\n"
    (site.path / "unpushed").unlink()
    cache = site.workspaces.cache("g")
    assert await site.workspaces.discard("g", is_unwanted)
    assert [path.name for path in site.path.parent.iterdir()] == [".g.lock"]
    assert (cache / "runs").read_text() == "x\n" * 3


async def test_a_failed_set_up_ends_one_task_and_then_is_the_agents_to_mend(site):
    site.commit()
    site.settings["setup"] = "echo no such package >&2\n(exit 3) | cat\ntrue"
    with pytest.raises(UserError, match=r"(?s)set-up command .* exit status 3.*no such package"):
        await site.prepare()
    assert "failed with exit status 3" in (await site.prepare()).note
    site.git("checkout", "--detach")
    site.settings.update(setup="sleep 60", setup_minutes=0.001)
    assert "was stopped" in (await site.prepare(replace(MAIN, commit=site.commit("x")))).note


async def test_a_file_is_copied_only_where_git_ignores_it(site, env_file):
    (site.upstream / "link").symlink_to("config")
    (site.upstream / "tracked").write_text("theirs")
    site.commit(".gitignore", "!unignored")
    wanted, unsafe = [".env", "config/a [b]*$(c).json"], ["tracked", "unignored", "link/x"]
    site.settings["copy"] = dict.fromkeys(wanted + unsafe, "app.env")
    assert "`tracked`, `unignored`, `link/x`" in (await site.prepare()).note
    assert [(site.path / name).read_text() for name in wanted] == [env_file.read_text()] * 2
    assert await site.agent("git add -A; git status --porcelain") == ""
    secrets = site.workspaces.repositories.secrets()
    assert SECRET in secrets
    assert "development" not in secrets

    site.settings["copy"] = {".env": "app.env"}
    await site.agent("echo mine > .env")
    await site.prepare()
    assert (site.path / ".env").read_text() == "mine\n"
    env_file.write_text("new")
    await site.prepare()
    assert (site.path / ".env").read_text() == "new"
    env_file.unlink()
    with pytest.raises(UserError, match=r"app\.env, which is not a file"):
        await site.prepare()


@pytest.mark.parametrize("copy", [[".env"], {"../x": "a"}, {"/x": "a"}, {"a/.GIT/config": "a"}])
def test_a_file_needs_a_source_and_a_place_in_the_work_tree(tmp_path, copy):
    with pytest.raises(UserError, match=r"needs a `local_clone`|within the repository"):
        files_to_copy("acme/widgets", RepositorySettings(copy=copy), tmp_path)


async def test_an_outsiders_code_never_meets_what_a_trusted_workspace_had(site, env_file):
    site.commit(".gitignore", "build")
    site.settings["setup"] = 'cat .env >>build || :; cat build >>"$CREWLINE_CACHE/x"'
    await site.prepare()
    shared = site.workspaces.cache("g")
    await site.agent("echo mine > unpushed")

    for checkout in (OUTSIDE, MAIN):
        note = (await site.prepare(checkout)).note
        assert "not copied in beside an outsider's code" in note
        assert await site.agent(f"grep -r {SECRET} . || :; ls -A") == ".git\n.gitignore\nbuild"
        assert (site.workspaces.cache("g") / "x").read_text() == ""
    assert SECRET in (shared / "x").read_text()
    [kept] = site.path.parent.glob("g.kept-*")
    assert (kept / "unpushed").read_text() == "mine\n"
