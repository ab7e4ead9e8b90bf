async def test_a_clock_put_forward_hides_no_later_comment(rig, issue):
    for number in range(12):  # Enough for the list's start to be moved up.
        await issue.comment(f"old {number}")
    rig.advance(120)
    rig.slept += 1800  # On this machine alone.
    await rig.poll()
    await issue.comment("/crew new")
    await rig.poll()
    assert (await rig.said())[-1][1] == "/crew new"
