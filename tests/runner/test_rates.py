from crewline.runner.rates import Rate, RateLimit


def test_only_callers_whose_buckets_have_filled_up_are_forgotten():
    now = 0
    limit = RateLimit(Rate(burst=2, per_second=1), lambda: now)
    assert [limit.take("busy"), limit.take("gone")] == [0, 0]
    now = 2
    assert [limit.take("busy"), limit.take("busy")] == [0, 0]
    now = 2.5
    assert limit.take("new") == 0
    assert limit.take("busy") == 0.5
    assert set(limit._buckets) == {"busy", "new"}
