"""The real `gh`, with the line that `gh_token` gives an agent."""

import asyncio
import json
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from crewline.runner.sandbox.proxy import serve_forward
from tests.bot.reports.steps import call, work


@pytest.mark.offline
async def test_gh_reaches_the_right_host_with_the_named_permissions(
    crew, issue, github, short_path
):
    await issue.comment("/crew lead triager")
    await issue.next_reply()
    (granted,), _ = await work(crew, issue, call("gh_token"))
    line = json.loads(granted)["before_gh_run"]
    # The stand-in has no TLS, and through a socket `gh` uses none.
    socket, address = short_path / "gh.sock", urlsplit(github.url)
    (short_path / "config.yml").write_text(f"http_unix_socket: {socket}\n")
    environment = {
        "PATH": f"{Path(shutil.which('gh')).parent}:/usr/bin:/bin",
        "HOME": str(short_path),
        "GH_CONFIG_DIR": str(short_path),
        "GH_TELEMETRY": "false",
        "GH_NO_UPDATE_NOTIFIER": "1",
    }

    async def gh(arguments):
        process = await asyncio.create_subprocess_shell(
            f"{line}; gh {arguments} 2>&1", env=environment, stdout=asyncio.subprocess.PIPE
        )
        return (await process.communicate())[0].decode().strip()

    async with await serve_forward(socket, address.hostname, address.port):
        path = f"repos/{{owner}}/{{repo}}/issues/{issue.number}"
        assert await gh(f"api {path} --jq .title") == issue.title
        assert "HTTP 403" in await gh(f"api {path}/comments -f body=hello")
        assert "HTTP 404" in await gh(f"api repos/{github.control.full_name}/issues")
