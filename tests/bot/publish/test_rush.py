from crewline.bot.publish.rush import AT_ONCE_IN_A_SECOND, Rush


async def test_changes_past_the_rate_are_drawn_later_and_once_for_each_group():
    rush = Rush()
    assert not any(rush.puts_off("calm", at / 10) for at in range(200))
    assert not any(rush.puts_off("busy", 100.5) for _ in range(AT_ONCE_IN_A_SECOND))
    assert all(rush.puts_off(group, 100.5) for group in ("busy", "other", "busy"))
    assert rush.puts_off("last", 101)
    assert await rush.next_groups() == ["busy", "other", "last"]
    assert not rush.puts_off("busy", 102)
