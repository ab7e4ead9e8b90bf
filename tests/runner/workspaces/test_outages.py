from base64 import b64encode

import pytest

from crewline.runner.errors import UserError
from crewline.runner.values import Checkout, Remote
from crewline.runner.workspaces import outages
from crewline.runner.workspaces.mirror import Mirror
from crewline.runner.workspaces.origin import RemoteOrigin
from tests.standins.github import ALWAYS


async def test_a_fetch_outlasts_a_bad_moment_but_not_a_refusal(github, repo, tmp_path, monkeypatch):
    async def remote():
        credential = b64encode(f"x-access-token:{github.installation_token()}".encode())
        return Remote(repo.clone_url, f"Basic {credential.decode()}")

    monkeypatch.setattr(outages, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(outages, "NEW_TOKEN_PAUSES", (0, 0))
    mirror = Mirror(tmp_path / "mirror", RemoteOrigin(remote, lambda _: None))
    main = Checkout("repo", "main")
    github.faults.fail("GET", "/info/refs$", status=500)
    github.faults.hang("GET", "/info/refs$", seconds=0)
    github.faults.fail("POST", "/git-upload-pack$", status=503)
    assert (await mirror.update(main)).base == repo.head_of("main")

    for status in (401, 404, 403):  # A token that has lapsed, and its successor at first.
        github.faults.fail("GET", "/info/refs$", status=status)
    await mirror.update(main)

    for status, tries in ((502, 4), (404, 3), (451, 1)):
        github.faults.clear()
        fault = github.faults.fail("GET", "/info/refs$", status=status, times=ALWAYS)
        with pytest.raises(UserError, match="could not be fetched"):
            await mirror.update(main)
        assert fault.hits == tries
