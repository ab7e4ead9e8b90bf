"""The stand-in as real programs meet it: gh, a browser, and a parent process."""

import json
import shutil
import subprocess
import sys

import httpx
import pytest
from playwright.async_api import async_playwright, expect

from tests.support.tools import ROOT


@pytest.mark.offline
def test_gh_api(github, issue, operator):
    def gh(*arguments):
        environment = {
            "HOME": str(github.folder),
            "GH_HOST": "github.localhost",
            "GH_TOKEN": operator.token,
            "GH_REPO": "acme/widgets",
            "GH_TELEMETRY": "false",
            "GH_NO_UPDATE_NOTIFIER": "1",
            "HTTP_PROXY": github.url,
            "HTTPS_PROXY": github.url,
        }
        command = [shutil.which("gh"), "api", *arguments]
        return subprocess.check_output(command, env=environment, text=True, timeout=30).split()

    comments = "repos/{owner}/{repo}/issues/1/comments"
    for body in ("one", "two", "three"):
        assert gh(comments, "-f", f"body={body}", "--jq", ".user.login") == ["operator"]
    assert gh(f"{comments}?per_page=2", "--paginate", "--jq", ".[].body") == ["one", "two", "three"]
    query = f'query={{ node(id: "{issue.comments[0].node_id}") {{ ... on Comment {{ body }} }} }}'
    assert gh("graphql", "-f", query, "--jq", ".data.node.body") == ["one"]


async def test_a_person_uses_the_issue_page_on_a_phone(github, issue, writer, chromium):
    markup = "<img src=x onerror=alert(1)>"
    await issue.edit(title=markup)
    body = f"{markup}<!-- hidden -->\r\n\r\n```\r\n- [ ] code\r\n```\r\n- [ ] one\r\n- [ ] two\r\n"
    board = await issue.comment(body + "\r\n" + "long" * 60, by=github.bot)

    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        page = await browser.new_page(viewport={"width": 375, "height": 700})
        await page.goto(github.url)
        async with page.expect_navigation():
            await page.get_by_label("Act as").select_option("writer")
        await page.get_by_role("link", name=markup).click()

        shown = page.locator("article").nth(1)
        await expect(shown).to_contain_text(markup)
        await expect(shown).not_to_contain_text("hidden")
        assert await page.locator("img").count() == 0
        assert await page.evaluate("document.documentElement.scrollWidth") <= 375

        await shown.get_by_role("checkbox").nth(1).click()
        await expect(shown.get_by_role("checkbox").nth(1)).to_be_checked()
        await shown.get_by_text("React").click()
        await shown.get_by_role("button", name="🚀").click()
        await expect(shown.get_by_role("button", name="🚀 1")).to_be_visible()
        await page.get_by_label("Comment").fill("/crew status\nplease")
        await page.get_by_role("button", name="Comment").click()
        await expect(page.locator("article")).to_have_count(3)
        await issue.comment("A reply, without reloading", by=github.bot)
        await expect(page.locator("article")).to_have_count(4)

    assert board.body.startswith(body.replace("[ ] two", "[x] two"))
    assert board.history[-1].editor is writer
    assert (issue.comments[1].author, issue.comments[1].body) == (writer, "/crew status\r\nplease")


@pytest.mark.parametrize("headers", [{"Origin": "https://example.com"}, {"Host": "example.com"}])
def test_another_site_cannot_comment(github, issue, headers):
    url = f"{github.url}/texts/{issue.id}/comment"
    assert httpx.post(url, data={"body": "Hi"}, headers=headers, trust_env=False).status_code == 403
    assert issue.comments == []


def test_it_runs_as_a_process_and_serves_both_layouts():
    command = [sys.executable, "-m", "tests.standins.github"]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE) as process:
        try:
            about = json.loads(process.stdout.readline())
            headers = {"Authorization": f"token {about['tokens']['writer']}"}
            for base in (about["api"], about["url"]):
                user = httpx.get(f"{base}/user", headers=headers, trust_env=False).json()
                assert user["login"] == "writer"
        finally:
            process.terminate()
    assert process.returncode == 0
