import pytest

from crewline.bot.intake.happenings import Kind
from crewline.bot.publish.writes import next_in_line, pending
from crewline.bot.settings import WriteSettings
from tests.standins.github import ALWAYS
from tests.support.waiting import eventually


def texts(issue):
    return [reply.text for reply in issue.replies]


@pytest.mark.parametrize(
    "fault",
    [
        {"status": 502},
        {"status": 502, "stored": True},
        {"status": 403},
        {"status": 403, "retry_after": 30},
        {"status": 429},
        {"status": 403, "message": "Resource not accessible by integration"},
    ],
)
async def test_a_fault_loses_nothing_and_keeps_the_order(bot, github, issue, fault):
    command = await issue.comment("/crew go")
    github.faults.fail("POST", "/comments$", **fault)
    github.expire_tokens()
    for body in ("one", "two", "one"):
        await bot.say(issue, body)
    await bot.react(command, "rocket")
    await bot.drained()
    assert texts(issue) == ["one", "two"]
    assert github.app_requests("POST", "^/repos")[-1].json == {"content": "rocket"}


async def test_a_post_cut_off_by_a_restart_is_found(bot, github, issue):
    github.faults.hang("POST", "/comments$", stored=True)
    await bot.say(issue, "once")
    await issue.next_reply()
    await bot.restart()
    await bot.drained()
    assert texts(issue) == ["once"]


async def test_a_post_that_lands_after_its_connection_broke_is_found(bot, github, issue):
    github.faults.hang("POST", "/comments$", stored=False, seconds=0)
    await bot.say(issue, "once")
    await eventually(lambda: bot.db.one("SELECT 1 FROM outbox WHERE failures"))
    bot.advance(2)
    await eventually(
        lambda: bot.db.one(
            "SELECT 1 FROM outbox WHERE not_before = doubt_until AND doubt_until > created_at + 9"
        )
    )
    (sent,) = github.app_requests("POST", "/comments$")
    await issue.comment(sent.json["body"], by=github.bot)
    await bot.drained()
    assert texts(issue) == ["once"]


async def test_a_copied_marker_is_not_trusted(bot, github, issue, stranger):
    github.faults.hang("POST", "/comments$", stored=False)
    await bot.say(issue, "mine")
    (sent,) = await github.until(lambda: github.app_requests("POST", "/comments$"))
    await issue.comment(sent.json["body"], by=stranger)
    github.faults.clear()
    await bot.drained()
    assert texts(issue) == ["mine"]


@pytest.mark.parametrize("mishap", ["lock", "delete", "archive"])
async def test_a_refused_result_is_kept_and_logged(bot, github, issue, caplog, mishap):
    await getattr(issue.repo if mishap == "archive" else issue, mishap)()
    await bot.say(issue, "precious")
    await bot.drained()
    assert tuple(await bot.db.one("SELECT state, body FROM outbox")) == ("refused", "precious")
    assert len(github.app_requests("POST", "/comments$")) == 1
    assert "kept as row 1" in caplog.text


async def test_a_renamed_repository_gets_its_reply(bot, github, repo, issue):
    await repo.rename("gadgets")
    await bot.say(issue, "hello")
    await bot.drained()
    assert texts(issue) == ["hello"]


async def test_a_stuck_write_holds_neither_eyes_nor_other_threads(bot, github, repo, issue):
    command, other = await issue.comment("/crew go"), await repo.open_issue()
    github.faults.hang("POST", f"/{issue.number}/comments$", stored=False, times=ALWAYS)
    await bot.show(issue, "Working", settled=True)
    await bot.say(issue, "stuck")
    await bot.react(command, "eyes")
    await bot.say(other, "free")
    await command.gets_reaction("eyes", timeout=5)
    assert await other.next_reply(timeout=5) == "free"


async def test_a_dashboard_collapses_skips_repeats_and_comes_back(bot, github, issue):
    for bodies in (("one", "two"), ("two",), ("three", "two")):
        for body in bodies:
            await bot.show(issue, body)
        await bot.drained()
    assert issue.dashboard == "two"
    assert [sent.method for sent in github.app_requests("*", "^/repos")] == ["POST"]
    await issue.dashboards[0].delete()
    github.faults.fail("POST", "/comments$", stored=True)
    await bot.show(issue, "four")
    await bot.drained()
    assert issue.dashboard == "four"


async def test_reviews_get_reactions_and_replies_in_their_thread(bot, repo):
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    review = await pull.review("/crew fix these")
    first = await pull.review_comment("Hm", path="a.py", line=1)
    command = await first.reply("/crew why?")
    targets = {Kind.REVIEW: review, Kind.REVIEW_COMMENT: command, Kind.ISSUE: pull}
    for kind, text in targets.items():
        await bot.react(text, "eyes", kind)
    await bot.say(pull, "Because.", reply_to=bot.subject(command, Kind.REVIEW_COMMENT))
    await bot.drained()
    assert [text.bot_reactions for text in targets.values()] == [["eyes"]] * 3
    assert [reply.in_reply_to for reply in pull.replies] == [first]


async def test_a_long_comment_arrives_in_parts_once_each(bot, github, issue):
    github.faults.fail("POST", "/comments$", stored=True, times=2)
    await bot.say(issue, "é" * 70_000)
    await bot.drained()
    assert [text.count("é") for text in texts(issue)] == [32_500, 32_500, 5_000]


async def test_eyes_go_first_and_dashboards_last(bot, repo, issue):
    command, other = await issue.comment("/crew go"), await repo.open_issue()
    outbox, subject = bot.outbox, bot.subject(command)
    async with bot.db.write() as tx:
        await outbox.dashboard(tx, subject.thread, "Idle", settled=True)
        await outbox.react(tx, subject, "rocket")
        await outbox.comment(tx, bot.thread(other), "answer", "Done")
        await outbox.react(tx, subject, "eyes")
        forms = [write.form for write in next_in_line((await pending(tx, {})).values())]
    assert forms == ["acknowledgement", "comment", "verdict", "dashboard"]


async def test_after_a_restart_a_full_hour_still_sheds_reactions(bot, issue):
    limits = WriteSettings(per_hour=5)
    for number in range(4):
        await bot.say(issue, f"early {number}")
    await bot.drained()
    await bot.restart(writes=limits)
    command = await issue.comment("/crew go")
    await bot.react(command, "eyes")
    await bot.say(issue, "result")
    await bot.drained()
    assert (texts(issue)[-1], command.bot_reactions) == ("result", [])
