"""Pausing, `why`, the logs, metrics and rotation, on one running service."""

import asyncio
import json
from urllib.parse import urlencode

import httpx
from prometheus_client.parser import text_string_to_metric_families

from crewline.app import sign_in
from crewline.app.mcp_token import new_operator_token
from crewline.app.web.root import root_of
from tests.standins.github.app_registry import _key
from tests.support.waiting import eventually


class Operator:
    def __init__(self, crewline, http):
        self.crewline, self.http = crewline, http

    async def run(self, *arguments):
        printed = await asyncio.to_thread(self.crewline.run, *arguments)
        print("$", *arguments, f"\n{printed}")
        return printed

    async def ask(self, method, path, token=None, **options):
        headers = {"Authorization": f"Bearer {token or self.crewline.home.token()}"}
        return await self.http.request(method, path, headers=headers, **options)

    async def why(self, url, expected):
        async def is_said():
            answer = (await self.ask("GET", f"/api/why?{urlencode({'url': url})}")).json()
            print(answer["verdict"])
            return expected in answer["verdict"]

        await eventually(is_said)


def link(github, thread, fragment=""):
    return f"{github.url}/{thread.repo.full_name}/issues/{thread.number}{fragment}"


async def test_an_operator_can_see_and_steer_it_all(unstarted, github, repo, stranger, tmp_path):
    crewline = unstarted
    github.clock.advance(-60)
    issue = await repo.open_issue("Old", "/crew from before")
    github.clock.advance(60)
    await crewline.start()
    async with httpx.AsyncClient(base_url=crewline.url, trust_env=False) as http:
        operator = Operator(crewline, http)
        await pauses_and_explains(operator, github, issue, stranger)
        await explains_reviews(operator, github, repo)
        await counts(operator)
        await rotates(operator, github, issue, tmp_path)

        records = [
            json.loads(line) for line in (await operator.run("audit", "--json")).splitlines()
        ]
        who = github.operator.login
        assert {(r["who"], r["surface"], r["action"], r["outcome"]) for r in records} >= {
            (who, "github", "pause", "done"),
            (who, "github", "do", "done"),
            (stranger.login, "github", "a command", "refused"),
            ("operator", "cli", "resume", "done"),
            ("operator", "rest", "decision 1", "allowed"),
            ("operator", "rest", "allow", "failed"),
            ("operator", "portal", "pause", "done"),
            ("operator", "mcp", "broadcast_group", "failed"),
            ("operator", "cli", "rotate app-key", "done"),
        }
        assert (
            next(r for r in records if r["outcome"] == "allowed")["about"]["text"] == "feed the cat"
        )


async def pauses_and_explains(operator, github, issue, stranger):
    crewline = operator.crewline
    [overview] = await eventually(lambda: list(github.control.issues.values()))
    await eventually(lambda: crewline.query("SELECT 1 FROM outbox WHERE node_id NOT NULL"))
    await overview.edit(overview.body.replace("[ ] Pause all work", "[x] Pause all work"))
    assert "All work is paused" in await overview.next_reply()

    asked = await issue.comment(f"/crew use {crewline.home.token()} well\npermit: feed the cat")
    assert "all work is paused" in await issue.next_reply()
    url = link(github, issue, f"#issuecomment-{asked.id}")
    await operator.why(url, "Task 1 waits, as all work is paused")
    await operator.run("resume")
    await operator.why(url, "waits for decision 1")
    await issue.next_reply()
    assert (await operator.ask("POST", "/api/decisions/1/allow")).status_code == 200
    assert (await operator.ask("POST", "/api/decisions/9/allow")).status_code == 404
    await issue.next_reply()
    await asked.gets_reaction("rocket")
    story = await operator.run("why", url)
    assert story.startswith("Task 1 is done.")
    assert f"#issuecomment-{issue.replies[-1].id}" in story
    log = await operator.run("logs", "--json", "--trace", story.split()[-1])
    steps = [json.loads(line)["step"] for line in log.splitlines()]
    wanted = ["stored", "task_queued", "task_held", "task_started", "decision", "task_ended"]
    assert [step for step in dict.fromkeys(steps) if step in wanted] == wanted
    assert f"#issuecomment-{issue.replies[-1].id}" in log
    assert crewline.home.token() not in story + crewline.log + crewline.home.audit_file.read_text()

    refused = await issue.comment("/crew pause", by=stranger)
    await issue.comment("/crew pause")
    assert "only on the overview" in await issue.next_reply()
    for fragment, expected in {
        "": "before Crewline's first start",
        f"#issuecomment-{refused.id}": "they are not an operator",
        f"#issuecomment-{issue.replies[0].id}": "wrote this itself",
        "#issuecomment-1": "Never seen",
    }.items():
        await operator.why(link(github, issue, fragment), expected)
    await operator.why("acme/elsewhere#1", "not installed")
    await operator.why(link(github, overview), "`/crew pause` was carried out")


async def explains_reviews(operator, github, repo):
    await repo.commit({"new.txt": "a\n"}, branch="topic")
    pull = await repo.open_pull("topic")
    review = await pull.review("Looks fine")
    remark = await pull.review_comment("/crew stauts", path="new.txt", line=1)
    await operator.why(link(github, pull, f"#pullrequestreview-{review.id}"), "holds no command")
    await operator.why(link(github, pull, f"#discussion_r{remark.id}"), "nearly a command")


async def counts(operator):
    assert (await operator.http.get("/metrics")).status_code == 401
    families = text_string_to_metric_families((await operator.ask("GET", "/metrics")).text)
    found = {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}
    assert found["crewline_steps_total", "done", "task_ended"] == 1
    assert found["crewline_task_seconds_count",] == found["crewline_runs",] == 1
    assert found["crewline_paused",] == 0


async def rotates(operator, github, issue, folder):
    crewline, http = operator.crewline, operator.http
    await http.get(sign_in.new_link(crewline.home, crewline.url), follow_redirects=True)
    root = root_of(crewline.home.token())
    script = {"Crewline-Script": "1"}
    assert (await http.post(f"{root}/do/PauseAll", headers=script)).status_code == 200
    assert "Resume all work" in (await http.get(f"{root}/")).text
    await operator.ask("DELETE", "/api/pause")
    call = {"name": "broadcast_group", "arguments": {"group": "none", "text": "hello"}}
    await http.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers={
            "Authorization": f"Bearer {new_operator_token(crewline.home)}",
            "Accept": "application/json, text/event-stream",
        },
    )

    old_token, old_secret = crewline.home.token(), github.app.webhook_secret
    github.app.key, pem = _key(1)
    (key := folder / "downloaded.pem").write_text(pem)
    async with http.stream("GET", f"{root}/api/events") as stream:
        assert stream.status_code == 200
        await asyncio.gather(
            operator.run("rotate", "token"), operator.run("rotate", "app-key", key)
        )
        try:
            await stream.aread()
        except httpx.RemoteProtocolError as cut:
            print("The stream ended:", cut)
    assert (await operator.ask("GET", "/api/pause", old_token)).status_code == 401
    assert (await http.get(f"{root}/")).status_code == 401
    await operator.run("rotate", "webhook-secret")
    assert github.app.webhook_secret != old_secret

    github.tokens.clear()
    await issue.comment("/crew status")
    await issue.next_reply()
    await github.webhooks.settled()
    assert github.webhooks.log_of(github.app)[0].status_code < 300
