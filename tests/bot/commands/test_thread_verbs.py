DAY = 86400


async def test_mute_and_listen_outlast_a_restart(crew, issue):
    await issue.comment("/crew mute")
    assert "Muted." in await issue.next_reply()
    await crew.start()
    await issue.comment("not for the agent")
    await issue.comment("/crew listen")
    assert "Listening." in await issue.next_reply()
    await issue.comment("for the agent")
    assert await crew.requests() == ["for the agent"]


async def test_a_late_command_waits_for_a_confirmation(crew, issue, github):
    await crew.stop()
    github.webhooks.send_to(None)
    await issue.comment("/crew one")
    unwanted = await issue.comment("/crew two")
    github.clock.advance(4 * DAY)
    await crew.start()
    for _ in range(2):
        assert "4 days old" in await issue.next_reply()
    assert await crew.requests() == []

    await unwanted.delete()
    await issue.comment("/crew confirm")
    assert await crew.requests() == ["one"]
    await issue.comment("/crew confirm")
    assert "No late command" in await issue.next_reply()
    assert await crew.requests() == ["one"]
