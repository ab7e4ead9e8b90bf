"""The day that `make demo` offers, lived through the stand-in's pages as a browser would."""

import re

import httpx
import pytest

from tests.demo import agents, day, project
from tests.support.waiting import eventually

REPLIES = 9


class Phone:
    def __init__(self, github, http):
        self.github, self.http = github, http

    def file(self, repo, **fields):
        page = self.http.get(day.form_link(repo)).raise_for_status().text
        assert all(value in page for value in fields.values())
        self._submit(f"{repo.html_url}/issues/new", **fields)
        return repo.live_issues[-1]

    def comment(self, issue, body):
        self._submit(f"/texts/{issue.id}/comment", body=body)

    def react(self, comment, content):
        self._submit(f"/texts/{comment.id}/react", content=content)

    def tick(self, comment, label):
        self._submit(
            f"/texts/{comment.id}/tick", line=comment.body.split("\n").index(f"- [ ] {label}")
        )

    def follow(self, comment, label):
        url = re.search(rf"\[{label}\]\((.+?)\)", comment.body)[1]
        return self.http.get(url).raise_for_status()

    async def sees(self, issue, text):
        def shown():
            return next((each for each in issue.replies if text in each.text), None)

        return await self.github.until(shown, timeout=60, what=f"{text!r} in {issue.replies}")

    def _submit(self, url, **form):
        assert self.http.post(url, data=form).status_code == 303


@pytest.fixture
def phone(github):
    with httpx.Client(base_url=github.url, trust_env=False, verify=False) as http:
        yield Phone(github, http)


async def overview_after_a_kill(crewline, control, *texts):
    """Its edits are spaced out, but it is written at each start."""
    await crewline.restart()

    def bodies():
        return [each.body for each in control.live_issues]

    def shown():
        return next((body for body in bodies() if all(text in body for text in texts)), None)

    return await crewline.github.until(shown, timeout=60, what=f"an overview with {texts}")


async def test_a_day_is_run_from_a_phone(unstarted, github, repo, control, operator, phone):
    crewline = unstarted
    agents.use_standin(crewline, pytest.fail)
    crewline.config["roles"] = day.ROLES
    await project.push(crewline)
    await crewline.start()

    issue = phone.file(repo, start=day.START, **day.FORM)
    plan = await phone.sees(issue, "has a plan")
    assert "1. Add `chart.py`" in plan.text
    phone.react(plan, "+1")

    question = await phone.sees(issue, "Which kind of chart")
    assert question.text.count("- [ ] ") == 3
    phone.tick(question, day.WAYS[0])

    permission = await phone.sees(issue, "pip install matplotlib")
    phone.comment(issue, day.DENY)
    await phone.sees(issue, "denied: standard library only, please")

    phone.comment(issue, day.REVIEW)
    await phone.sees(issue, "I found no fault")
    [group] = crewline.groups()
    assert [each["integration"] for each in group["agents"]] == ["claude-code", "codex"]

    phone.comment(issue, day.FINISH)
    limit = await phone.sees(issue, "Continue on codex")
    assert "usage limit" in limit.text
    await eventually(lambda: crewline.query("SELECT 1 FROM outbox WHERE comment_id = ?", limit.id))
    await overview_after_a_kill(crewline, control, "Needs you (1)", limit.html_url)
    phone.tick(limit, "Continue on codex")

    result = await phone.sees(issue, "The chart is done.")
    assert "standard library alone" in phone.follow(result, "Read the report").text
    assert phone.follow(result, "stock.png").content.startswith(b"\x89PNG")
    assert crewline.groups()[0]["agents"][0]["integration"] == "codex"

    await github.until(lambda: "Idle" in (issue.dashboard or ""), timeout=60)

    overview = await overview_after_a_kill(crewline, control, "Recently done", "finish the chart")
    assert overview.startswith("### Nothing needs you")
    assert "Working" not in overview

    for decision, outcome in [
        (plan, "**Approved** by operator"),
        (question, f"**Answered** by operator: {day.WAYS[0]}"),
        (permission, "**Denied** by operator: standard library only"),
    ]:
        assert await phone.sees(issue, outcome) is decision
    for rings in (plan, question, permission, limit, result):
        assert rings in github.notified(operator)
    assert len({each.body for each in issue.replies}) == len(issue.replies) == REPLIES
