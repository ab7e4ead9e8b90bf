import json
import re

import httpx

from crewline.bot.reports.assets import BRANCH
from crewline.bot.tools import thread_tools
from tests.bot.reports.steps import call, work
from tests.standins.github.files import upload
from tests.standins.github.wire import redirect
from tests.support.waiting import eventually

PNG = b"\x89PNG\r\n\x1a\n\xff"
SHOOT = r"run: printf '\211PNG\r\n\032\n\377' > 'Écran 1.png'"
REPORT = {
    "outcome": "partial",
    "done": "Added the flag, as @everyone wanted.",
    "evidence": "It looks right.",
    "left": "The docs.",
}


async def fetch(url):
    async with httpx.AsyncClient(trust_env=False) as http:
        return (await http.get(url)).raise_for_status().content


async def test_a_report_with_its_screenshot_is_kept_and_linked(crew, issue, github, control):
    github.faults.fail("PUT", "/contents/widgets", status=409)
    github.faults.fail("PUT", "/contents/", status=502, stored=True)
    (early, attached, again, filed), answer = await work(
        crew,
        issue,
        SHOOT,
        call("wrap_up", **REPORT),
        *[call("attach_file", path="Écran 1.png", caption="The new flag")] * 2,
        call("wrap_up", **REPORT),
    )
    assert "`evidence` has nothing to check" in early
    assert attached == again
    image, report = json.loads(attached)["url"], json.loads(filed)["url"]
    assert re.fullmatch(rf"{control.html_url}/blob/\w{{40}}/widgets-1/\w+-Ecran-1\.png", image)
    assert f"[Read the report]({report})" in answer
    assert answer.count(f"![Ecran-1.png]({image}?raw=true)") == 1
    assert await fetch(f"{image}?raw=true") == PNG
    page = await fetch(f"{report}?raw=true")
    assert f"{image}?raw=true".encode() in page and b"@everyone" not in page
    kept = {file.read_bytes() for file in (crew.pool.places.outputs / "widgets-1").iterdir()}
    assert kept == {PNG, page}
    assert control.git.run("rev-list", "--count", BRANCH) == "3"
    assert len(github.app_requests("PUT", "/contents/")) == 4, "Two files, and two retries."
    [[paced]] = await crew.db.all("SELECT count(*) FROM outbox_history")
    writes = [github.app_requests(method, "/repos/") for method in ("POST", "PUT", "PATCH")]
    assert paced >= sum(map(len, writes))

    github.installation.permissions["contents"] = "read"
    github.expire_tokens()
    _, answer = await work(crew, issue, "run: echo 1 > a.log", call("attach_file", path="a.log"))
    assert "was not uploaded: the App lacks the permission `contents: write`" in answer
    assert "Read the report" not in answer


async def test_only_harmless_files_of_the_workspace_leave_it(crew, issue, control):
    refusals = {
        "out": "Only a file inside your workspace",
        "../x": "Only a file inside your workspace",
        "key": "holds a credential",
        "binary": "holds a credential",
        "big": "larger than 10 MiB",
        "pipe": "Not a regular file",
        "absent": "There is no file",
    }
    said, _ = await work(
        crew,
        issue,
        f"run: ln -s {crew.keys}/app.pem out; mkfifo pipe; truncate -s 11M big",
        r"run: printenv ANTHROPIC_API_KEY > key; printf '\377%s' $CREWLINE_TOKEN > binary",
        *(call("attach_file", path=path) for path in refusals),
        "run: ls ~/.claude/skills | xargs",
    )
    *errors, skills = said
    for error, expected in zip(errors, refusals.values(), strict=True):
        assert expected in error
    assert BRANCH not in control.git.branches()
    assert {"reporting", "teamwork"} <= set(skills.split()) and "worker" not in skills


async def test_an_agent_reads_linked_threads_and_replies_meanwhile(crew, repo, monkeypatch):
    monkeypatch.setattr(thread_tools, "REPLIES_PER_HOUR", 2)
    await repo.open_issue("Earlier", "Seen.<!-- unseen -->")
    await repo.open_issue("Unrelated")
    issue = await repo.open_issue("Again", "Like #1, unlike other/repo#2. <!-- #2 -->")
    (own, linked, unlinked, *posts, token), _ = await work(
        crew,
        issue,
        call("read_thread"),
        call("read_thread", number=1),
        call("read_thread", number=2),
        *(call("post_reply", text=text) for text in ("Hi @writer", "Hi @writer", "Two", "Three")),
        call("gh_token"),
    )
    assert json.loads(own)["you_can_also_read"] == [f"{repo.full_name}#1"]
    assert "\n> Seen." in json.loads(linked)["text"] and "unseen" not in linked
    assert f"does not mention {repo.full_name}#2" in unlinked
    assert "has had 2 interim replies" in posts[-1]
    interim = [reply.text.partition("meanwhile:")[2].strip() for reply in issue.replies[:-1]]
    assert interim == ["Hi @\u200bwriter", "Two"]
    assert "You have no tool `gh_token`" in token


async def test_a_public_thread_is_read_as_commanded_and_gets_only_links(crew, github):
    public = github.add_repository("acme/open", private=False)
    await crew.bot.repositories.refresh()
    issue = await public.open_issue("A bug", "It crashes.", by=github.stranger)
    _, answer = await work(crew, issue, SHOOT, call("attach_file", path="Écran 1.png"))
    assert "📎 [`Ecran-1.png`]" in answer and "raw=true" not in answer

    comment = await issue.comment(f"/crew go\npermit: wait\n{call('read_thread')}")
    (decision,) = await eventually(lambda: open_decisions(github), timeout=60)
    github.clock.advance(5)
    await issue.edit("Swapped.", by=github.stranger)
    await decision.edit(decision.body.replace("- [ ] Allow", "- [x] Allow", 1))
    await comment.gets_reaction("rocket", timeout=60)
    assert "It crashes." in issue.replies[-1].text and "Swapped" not in issue.replies[-1].text


def open_decisions(github):
    return [text for text in list(github.texts.values()) if "- [ ] Allow" in text.body]


async def test_the_images_of_a_command_reach_the_agent(crew, issue, github):
    good, junk = upload(github, PNG), upload(github, b"<html>")
    # The stand-in again, but under a name that is not the configured one.
    alias = github.url.replace("127.0.0.1", "localhost")
    away = upload(github, redirect(f"{alias}/never-asked-for"))
    (prompt, content), _ = await work(
        crew,
        issue,
        f'<img width="90" alt="Image" src="{good}" /> ![]({junk}) ![]({away})',
        "prompt:",
        "run: cat $(dirname $CREWLINE_INSTRUCTIONS)/../../inbox/image-* | od -An -tx1",
    )
    assert re.search(rf"- /\S+/image-{good[-36:]}\.png", prompt)
    assert f"{junk[-36:]} is missing: it is not a PNG" in prompt
    assert f"{away[-36:]} is missing: GitHub gave no address" in prompt
    assert bytes.fromhex(content) == PNG


async def test_a_role_gets_a_narrow_token_but_not_for_an_outsider(crew, issue, repo, github):
    await issue.comment("/crew lead triager")
    await issue.next_reply()
    (granted, token), answer = await work(
        crew, issue, call("gh_token"), "run: cat $(dirname $CREWLINE_INSTRUCTIONS)/../../inbox/gh-*"
    )
    assert github.tokens[token].permissions == {"metadata": "read", "issues": "read"}
    assert github.tokens[token].repositories == [repo]
    assert token not in granted and token not in answer and "GH_REPO=acme/widgets" in granted

    fork = await repo.fork(by=github.stranger)
    await fork.commit({"a.py": "x"}, branch="fix", by=github.stranger)
    pull = await repo.open_pull("fix", source=fork, by=github.stranger)
    github.clock.advance(2)
    await pull.comment("/crew lead triager")
    await pull.next_reply()
    (refusal,), _ = await work(crew, pull, call("gh_token"))
    assert "outsider's pull request" in refusal
