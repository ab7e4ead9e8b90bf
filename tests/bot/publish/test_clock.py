from tests.support.waiting import eventually


async def test_a_clock_put_back_does_not_lengthen_a_pause(bot, github, issue):
    github.faults.fail("POST", "/comments", status=429, retry_after=30)
    await bot.say(issue, "hello")
    await eventually(lambda: bot.db.one("SELECT 1 FROM outbox_pauses"))
    github.clock.advance(-3600)
    await bot.outbox.clock_moved(-3600)
    [[until]] = await bot.db.all("SELECT until FROM outbox_pauses")
    assert 0 < until - bot.now() <= 30


async def test_nor_a_wait_to_try_again(bot, github, issue):
    github.faults.fail("POST", "/comments")
    await bot.say(issue, "hello")
    await eventually(lambda: bot.db.one("SELECT 1 FROM outbox WHERE failures"))
    github.clock.advance(-3600)
    await bot.outbox.clock_moved(-3600)
    [[due]] = await bot.db.all("SELECT max(not_before, doubt_until) FROM outbox")
    assert due - bot.now() <= 10
