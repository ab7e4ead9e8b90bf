import re
from urllib.parse import urlsplit

import pytest
from playwright.async_api import async_playwright, expect

from tests.app.installation import API_KEY
from tests.app.setup.visitor import MIRROR


@pytest.mark.offline
async def test_from_an_empty_home_to_a_mention(visitor, hub, chromium):
    link = re.search(r"http://\S+", visitor.crewline.run("start", "--detach"))[0]
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        page = await browser.new_page(viewport={"width": 390, "height": 844})
        complaints = []
        page.on("console", lambda message: complaints.append(message.text))

        async def press(name, role="button"):
            await page.get_by_role(role, name=name).click()
            await page.wait_for_load_state()
            if "/setup" in page.url:
                assert await page.evaluate("document.documentElement.scrollWidth") <= 390

        # By another name than the stand-in's, so that the way back from GitHub is cross-site.
        link = link.replace("127.0.0.1", "localhost")
        await page.goto(link)
        await page.goto(link, wait_until="commit")  # Used up, but this browser is signed in.
        await page.get_by_label("Organisation").fill("@acme")
        await page.get_by_text("Enterprise Server or webhooks").click()
        await page.get_by_label("GitHub's address").fill(hub.url)
        await press("Continue")
        await press("Create on GitHub")
        await press("Create GitHub App for acme")
        await press("Install on GitHub", "link")
        await press("Install")
        assert urlsplit(hub.app.setup_url).path == "/setup/"
        await page.get_by_label("Your GitHub username").fill("Operator")
        await press("Look up")
        await expect(page.get_by_text(f"id {hub.operator.id}")).to_be_visible()
        await press("Yes, that is me")
        await page.get_by_label("Private repository").select_option("acme/crew-control")
        await press("Use this repository")
        await expect(page.get_by_text("crewline auth claude-code")).to_be_visible()
        await page.get_by_text("Paste a token or API key instead").click()
        await page.get_by_label("Token or API key").fill(API_KEY)
        await press("Save")
        await page.get_by_label("Other hosts").fill("https://Docs.example.com/a, *.example.org")
        await press("Allow these hosts")
        await press("Send a test mention")
        await expect(page.get_by_text("Your crew is ready")).to_be_visible(timeout=20_000)
        await browser.close()

    assert not [text for text in complaints if "Content Security Policy" in text]
    assert visitor.config.github.operators.users == [hub.operator.id]
    assert visitor.config.network.allow == [MIRROR, "docs.example.com", "*.example.org"]
    (mention,) = hub.notified(hub.operator)
    hub.call(hub.operator, "POST", f"{mention.issue.path}/comments", {"body": "/crew help"})
    await hub.until(lambda: any(each.author is hub.bot for each in mention.issue.comments))
