from bisect import bisect_left
from random import Random

from crewline.bot.publish.pacer import Pacer, Priority


def test_no_window_is_overrun_even_across_restarts():
    random, now, sent = Random(3), 0.0, []
    pacer = Pacer(80, 500, 20)
    for _ in range(3000):
        if random.random() < 0.02:
            pacer = Pacer(80, 500, 20, sent)
        now += random.choice([0, 0, 0, 0.1, 2])
        now += pacer.delay(random.choices(list(Priority), [50, 1, 1])[0], now)
        pacer.record(now)
        sent.append(now)
    for seconds, limit in ((60, 80), (3600, 500)):
        most = max(bisect_left(sent, at + seconds) - index for index, at in enumerate(sent))
        assert limit // 2 < most <= limit


def test_progress_yields_first_then_reactions():
    def allowed(used):
        pacer = Pacer(80, 500, 20, range(used))
        return [priority for priority in Priority if pacer.delay(priority, 1000) == 0]

    assert allowed(249) == [Priority.RESULT, Priority.REACTION, Priority.PROGRESS]
    assert allowed(250) == [Priority.RESULT, Priority.REACTION]
    assert allowed(400) == [Priority.RESULT]
    assert allowed(500) == []


def test_after_a_burst_writes_go_on_a_second_apart():
    pacer, now, waits = Pacer(80, 500, 20), 0.0, []
    for _ in range(200):
        waits.append(pacer.delay(Priority.REACTION, now))
        now += waits[-1]
        pacer.record(now)
    assert waits[:22] == [0] * 20 + [1, 1]
    assert max(waits) <= 2


def test_a_clock_set_back_holds_writes_no_longer_than_a_burst_does():
    assert Pacer(80, 500, 20, [10**6] * 20).delay(Priority.RESULT, 0) == 1


def test_progress_does_not_spend_its_share_of_the_hour_at_once():
    assert Pacer(80, 500, 20, range(99)).delay(Priority.PROGRESS, 200) == 0
    hurried = Pacer(80, 500, 20, range(100))
    assert hurried.delay(Priority.REACTION, 200) == 0
    assert 400 < hurried.delay(Priority.PROGRESS, 200) < 600
