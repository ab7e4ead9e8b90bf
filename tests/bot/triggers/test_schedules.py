import asyncio
import logging
from contextlib import AsyncExitStack
from datetime import datetime
from pathlib import Path

import pytest

from crewline.app.config import ConfigError, parse_config
from crewline.bot.triggers import timetable
from crewline.bot.triggers.cron import checked_expression, next_due
from crewline.bot.triggers.settings import Schedule
from crewline.runner.commands import CancelTask, OpenGroup, SubmitTask
from tests.support.waiting import eventually

DAY = 86400


def at(text):
    return datetime.fromisoformat(text).timestamp()


class Clockwork:
    """A timetable on a clock that the test sets."""

    def __init__(self, crew):
        self.crew, self.now, self.scope = crew, at("2030-03-04T07:00Z"), AsyncExitStack()

    async def start(self, **schedule):
        await self.scope.aclose()
        crew = self.crew
        self.table = timetable.Timetable(
            crew.db, crew.runner, lambda run: crew.bot.start_run(run), lambda: self.now
        )
        daily = {"cron": "0 9 * * *", "timezone": "Europe/Paris", "request": "Tidy up."}
        self.table.follow({"tidy": Schedule(**daily | schedule)})
        await self.scope.enter_async_context(self.table.running())

    async def due(self):
        async def in_the_future():
            row = await self.crew.db.one("SELECT due FROM timetable")
            return row and row["due"] > self.now and row["due"]

        return await eventually(in_the_future)

    async def advance(self, seconds):
        await self.due()
        self.now += seconds
        return await self.due()


@pytest.fixture
async def clockwork(unstarted_crew, monkeypatch):
    monkeypatch.setattr(timetable, "LONGEST_NAP", 0.005)
    await unstarted_crew.runner.execute(OpenGroup("web", "Web"))
    clockwork = Clockwork(unstarted_crew)
    async with clockwork.scope:
        yield clockwork


async def test_a_run_waits_for_headroom(clockwork, caplog):
    runner = clockwork.crew.runner
    runner.no_headroom = "The limit is near."
    await clockwork.start(group="web")
    await clockwork.due()
    clockwork.now += 3 * DAY
    await eventually(lambda: "The limit is near." in caplog.text)
    assert runner.texts == []
    runner.no_headroom = None
    await clockwork.due()
    assert runner.texts == ["Tidy up."]


async def test_a_group_gets_one_run_however_many_were_missed(clockwork):
    runner = clockwork.crew.runner
    await clockwork.start(group="web")
    assert await clockwork.advance(3599) == at("2030-03-04T08:00Z")
    assert runner.texts == []
    await clockwork.advance(1)
    assert runner.texts == ["Tidy up."]

    await clockwork.advance(DAY)
    assert len(runner.texts) == 1, "the first run is still open"
    await runner.execute(CancelTask("web"))
    await clockwork.advance(5 * DAY)
    assert len(runner.texts) == 2

    await runner.execute(CancelTask("web"))
    await clockwork.scope.aclose()
    clockwork.now += 5 * DAY
    runner.stall_after = SubmitTask
    await clockwork.start(group="web")
    await runner.stalled.wait()
    await clockwork.start(group="web")
    assert await clockwork.due() == at("2030-03-16T08:00Z")
    assert len(runner.texts) == 3


async def test_a_changed_time_owes_nothing_for_the_old_one(clockwork):
    await clockwork.start(group="web")
    await clockwork.due()
    await clockwork.scope.aclose()
    clockwork.now += DAY
    await clockwork.start(group="web", cron="@hourly")
    assert await clockwork.due() == clockwork.now + 3600
    assert clockwork.crew.runner.texts == []


async def test_a_run_opens_one_issue_even_across_a_crash(clockwork, crew, github, repo, operator):
    schedule = {"repository": repo.full_name, "title": "Tidy"}
    await clockwork.start(**schedule)
    await clockwork.due()
    started, start_run = asyncio.Event(), crew.bot.start_run

    async def never_returns(run):
        await start_run(run)
        started.set()
        await asyncio.Event().wait()

    crew.bot.start_run = never_returns
    clockwork.now += DAY
    await started.wait()
    await crew.start()
    await clockwork.start(**schedule)
    await clockwork.due()
    (issue,) = repo.live_issues
    assert issue.title == "Tidy (2030-03-04)"
    assert "Tidy up." not in issue.body
    assert await crew.requests() == ["Tidy up."]
    assert crew.runner.submitted[0].requester == operator.login

    await clockwork.advance(DAY)
    assert repo.live_issues == [issue], "the first run is still open"


async def test_runs_in_one_issue_until_it_is_closed(clockwork, crew, github, repo, issue, caplog):
    github.faults.fail("GET", "^/user/", status=502, times=2)
    await clockwork.start(repository=repo.full_name, issue=issue.number, request="/crew status")
    for _ in range(2):
        await clockwork.advance(DAY)
        await issue.next_reply()
    await issue.close()
    await clockwork.advance(DAY)
    assert f"skips a run. {repo.full_name}#{issue.number} is closed." in caplog.text


@pytest.mark.parametrize(
    ("place", "cause"),
    [({"repository": "acme/gone"}, "not installed on acme/gone"), ({"issue": 99}, "404")],
)
async def test_a_run_with_no_place_is_skipped(clockwork, crew, repo, caplog, place, cause):
    caplog.set_level(logging.WARNING)
    await clockwork.start(**{"repository": repo.full_name} | place)
    await clockwork.advance(DAY)
    assert cause in caplog.text


@pytest.mark.parametrize(
    ("after", "due"),
    [
        ("2030-03-31T00:00+01:00", "2030-03-31T03:00+02:00"),
        ("2030-10-27T00:00+02:00", "2030-10-27T02:30+02:00"),
        ("2030-10-27T02:30+02:00", "2030-10-28T02:30+01:00"),
        ("2030-10-27T02:10+01:00", "2030-10-28T02:30+01:00"),
    ],
)
def test_a_time_that_the_clocks_skip_or_repeat_runs_once(after, due):
    assert next_due("30 2 * * *", "Europe/Paris", at(after)) == at(due)


def test_a_range_of_days_may_end_on_sunday():
    weekend = checked_expression("0 9 * * Sat-Sun")
    assert next_due(weekend, "UTC", at("2030-03-30T10:00Z")) == at("2030-03-31T09:00Z")
    assert checked_expression("0 9 * * sun-sun") == "0 9 * * sun-sun"


@pytest.mark.parametrize(
    ("line", "number", "cause"),
    [
        ("cron: 0 25 * * *", 6, "its hour field is not valid: use 0-23"),
        ("cron: 0 0 31 feb *", 6, "its day-of-month field is not valid"),
        ("cron: 0 9 * *", 6, "should have five fields"),
        ("cron: 0 0 9 * * *", 6, "and has 6"),
        ("cron: 0 0 */31 * mon#2", 6, "no date ever matches"),
        ("cron: */5 * * * *", 6, "put the expression in quotes"),
        ("cron: * * * * *", 6, "put the expression in quotes"),
        ("cron: @daily", 6, "put the expression in quotes"),
        ("timezone: new york", 6, "Did you mean `America/New_York`?"),
        ("timezone: ../../etc/passwd", 6, "no such time zone"),
        ("group: wbe", 6, "Did you mean `web`?"),
        ("group: empty", 6, "needs an agent"),
        ("request: ' '", 6, "should say what to do"),
        ("repository: a/b", 5, "either a `group` or a `repository`"),
        ("issue: 3", 5, "go with a `repository`"),
    ],
)
def test_a_mistake_gets_file_line_and_cause(line, number, cause):
    rest = ["cron: '@daily'", "group: web", "request: Tidy up."]
    lines = [line, *(each for each in rest if each.split()[0] != line.split()[0])]
    text = "groups:\n  web: {agents: [{id: a}]}\n  empty:\nschedules:\n  tidy:\n    "
    with pytest.raises(ConfigError) as raised:
        parse_config(text + "\n    ".join(lines), Path("config.yaml"), {})
    assert str(raised.value).startswith(f"config.yaml:{number}: ")
    assert cause in str(raised.value)


def test_a_repository_needs_an_app_and_someone_to_answer():
    text = "schedules: {a: {cron: '@daily', repository: a/b, request: Go}}\n"
    with pytest.raises(ConfigError, match="needs a GitHub App"):
        parse_config(text, Path("config.yaml"), {})
    with pytest.raises(ConfigError, match="someone to answer to"):
        parse_config(text + "github: {app_id: 1}", Path("config.yaml"), {})
