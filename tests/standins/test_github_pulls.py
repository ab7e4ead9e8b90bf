"""The stand-in's rules for pushes, anchors and merges."""

import os
import subprocess

import httpx
import pytest

from tests.standins.github import ApiError, Executable
from tests.standins.github.git import ENVIRONMENT


@pytest.fixture
def git(tmp_path):
    def run(*arguments):
        identity = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        env = ENVIRONMENT | {"PATH": os.environ["PATH"], "GIT_TERMINAL_PROMPT": "0"}
        done = subprocess.run(
            ["git", *identity, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True
        )
        return done.stderr if done.returncode else None

    return run


def as_app(repo, **narrowing):
    token = repo.hub.installation_token(**narrowing)
    return repo.clone_url.replace("://", f"://x-access-token:{token}@")


async def test_pushes_are_refused_in_githubs_words(github, repo, stranger, git, tmp_path):
    fork = await repo.fork(by=stranger)
    await fork.commit({"a.py": "1"}, branch="fix", by=stranger)
    pull = await repo.open_pull("fix", source=fork, by=stranger)
    git("clone", "--branch=fix", as_app(fork), ".")
    git("commit", "--allow-empty", "--message=More")
    assert "(permission denied)" in git("push", "origin", "HEAD:main")
    assert git("push", "origin", "HEAD:fix") is None
    assert pull.pull.size["commits"] == 2
    github.call(stranger, "PATCH", pull.pull_path, {"maintainer_can_modify": False})
    assert git("push", "origin", "HEAD:fix")

    repo.protect("release/*")
    refusal = git("push", as_app(repo), "HEAD:refs/heads/release/1")
    assert "remote: error: GH006" in refusal
    assert "(protected branch hook declined)" in refusal

    (tmp_path / ".github/workflows").mkdir(parents=True)
    (tmp_path / ".github/workflows/ci.yml").write_text(f"token: ghp_{'a' * 36}\n")
    git("add", ".")
    git("commit", "--message=CI")
    refusal = git("push", as_app(repo), "HEAD:refs/heads/ci")
    assert "workflow `.github/workflows/ci.yml` without `workflows` permission)" in refusal
    allowed = as_app(repo, permissions={"contents": "write", "workflows": "write"})
    repo.scans_for_secrets = True
    assert "GH013" in git("push", allowed, "HEAD:refs/heads/ci")
    assert set(repo.git.branches()) == {"main"}
    repo.scans_for_secrets = False
    assert git("push", allowed, "HEAD:refs/heads/ci") is None


async def test_large_files_go_down_and_up(repo, git, tmp_path):
    rule = "*.bin filter=lfs diff=lfs merge=lfs -text\n"
    await repo.commit({".gitattributes": rule, "a.bin": repo.store_large_file(b"down")})
    git("clone", as_app(repo), ".")
    assert (git("lfs", "install", "--local"), git("lfs", "pull")) == (None, None)
    assert (tmp_path / "a.bin").read_bytes() == b"down"
    (tmp_path / "a.bin").write_bytes(b"up")
    git("commit", "--all", "--message=Up")
    assert git("push", as_app(repo, permissions={"contents": "read"}), "HEAD")
    assert list(repo.large_files.values()) == [b"down"]
    assert git("push") is None
    assert list(repo.large_files.values()) == [b"down", b"up"]


async def test_an_anchor_must_lie_in_a_hunk(repo, writer):
    lines = [f"{number}\r\n" for number in range(1, 41)]
    await repo.commit({"old.py": "".join(lines), "run": "x"})
    lines[9], lines[39] = "ten\r\n", "forty"
    files = {"old.py": None, 'né"w.py': "".join(lines), "run": Executable("x"), "a.png": b"\0"}
    head = await repo.commit(files, branch="fix")
    pull = await repo.open_pull("fix")

    async def accepts(line, path='né"w.py', **more):
        good = {"path": 'né"w.py', "line": 10, "body": "Good"}
        before = len(pull.review_comments)
        try:
            await pull.review("", comments=[good, good | {"path": path, "line": line} | more])
        except ApiError:
            assert len(pull.review_comments) == before
            return False
        return True

    assert [n for n in range(43) if await accepts(n)] == [*range(7, 14), *range(37, 41)]
    assert await accepts(40, side="LEFT")
    assert [n for n in (6, 7, 12, 13) if await accepts(12, start_line=n)] == [7]
    assert not await accepts(38, start_line=12)
    assert [path for path in ("old.py", "run", "a.png") if await accepts(1, path)] == []
    await repo.force_push({"a.py": "1"}, branch="fix")
    with pytest.raises(ApiError, match="not part of the pull request"):
        repo.hub.call(writer, "POST", f"{pull.pull_path}/reviews", {"commit_id": head})


async def test_merging_and_what_the_pages_show_of_it(github, repo, issue, stranger):
    await repo.commit({"widgets.py": "<b>mine</b>\n"}, branch="fix")
    await repo.commit({"widgets.py": "theirs\n"}, branch="rival")
    pull = await repo.open_pull("fix", body=f"Closes #{issue.number}", draft=True)
    rival = await repo.open_pull("rival")
    note = await pull.review_comment("Why?", path="widgets.py", line=1)
    with pytest.raises(ApiError, match="still a draft"):
        await pull.merge()
    with httpx.Client(base_url=github.url, follow_redirects=True, trust_env=False) as browser:
        assert "resolved by" in browser.post(f"/texts/{note.id}/pull", data={"do": "resolve"}).text
        assert "❌" in browser.post(f"/texts/{pull.id}/pull", data={"do": "failure"}).text
        assert "FAILED" in browser.get(repo.check_runs[0].html_url).text
        assert "+&lt;b&gt;mine" in browser.get(f"{pull.html_url}/files").text
        browser.post(f"/texts/{pull.id}/pull", data={"do": "ready"})
        with pytest.raises(ApiError, match="403"):
            await pull.merge(by=stranger)
        assert ">merged<" in browser.post(f"/texts/{pull.id}/pull", data={"do": "merge"}).text
    assert (issue.state, repo.read("widgets.py")) == ("closed", "<b>mine</b>")
    assert [github.call(None, "GET", rival.pull_path)["mergeable"] for _ in "12"] == [None, False]
    await repo.delete_branch("rival")
    with pytest.raises(ApiError, match="has been deleted"):
        await rival.reopen()
