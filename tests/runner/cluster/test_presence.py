from crewline.runner.cluster.presence import SILENCE_SECONDS, Presence

AHEAD = 5000
"""The runner's clock, against the hub's."""


def meet(hub, runner, now):
    for _ in range(2):
        runner.hear_beat(hub.stamp(now), now + AHEAD)
        hub.hear_beat(runner.stamp(now + AHEAD), now)
    return hub, runner


def test_a_command_is_not_taken_after_a_freeze_even_behind_the_beats_that_waited_with_it():
    hub, runner = meet(Presence(), Presence(), 100)
    beat, command = hub.stamp(101), hub.stamp(102)
    assert runner.hear(command, 102 + AHEAD)

    late = 101 + SILENCE_SECONDS
    runner.hear_beat(beat, late + AHEAD)
    assert not runner.hear(command, late + AHEAD)

    meet(hub, runner, late)
    assert hub.present and runner.present
    assert not runner.hear(command, late + AHEAD)
    assert runner.hear(hub.stamp(late), late + AHEAD)


def test_hearing_without_being_heard_is_not_presence():
    hub, runner = meet(Presence(), Presence(), 100)
    for now in range(100, 102 + int(SILENCE_SECONDS)):
        hub.hear_beat(runner.stamp(now + AHEAD), now)
    assert not hub.present


def test_of_two_processes_with_one_credential_the_later_keeps_the_link_while_it_lives():
    hub, earlier = meet(Presence(), Presence(), 100)
    _, later = meet(hub, Presence(), 101)
    meet(hub, earlier, 102)
    assert (hub.peer, hub.present) == (later.own, True)

    meet(hub, earlier, 102 + SILENCE_SECONDS)
    assert (hub.peer, hub.present) == (earlier.own, True)
