from types import SimpleNamespace

from . import page
from .figures import Row, percentile, timing_row
from .table import markdown


def test_a_percentile_is_the_sample_of_nearest_rank():
    samples = list(range(200, 0, -1))
    assert [percentile(samples, rank) for rank in (50, 99, 100)] == [100, 198, 200]
    assert percentile([7], 50) == 7


def test_one_missed_target_marks_the_row():
    row = timing_row("Paste", [0.001, 0.002, 1.5], p50=0.015, p99=0.05, floor="1 ms")
    assert markdown([row]).splitlines()[-1] == (
        "| Paste | p50 2 ms, p99 1.5 s (n = 3) | p50 ≤ 15 ms, p99 ≤ 50 ms | **no** | 1 ms  |"
    )


def test_renewing_the_page_replaces_all_but_its_shortfalls():
    old = page.FILE.read_text()
    groups = {"paste": SimpleNamespace(__doc__="A\npaste.\n\n- One,\n  wrapped.\n- Two.\n")}
    run = "A machine.", [Row("Paste", "2 ms", "≤ 1 ms", False)], groups
    new = page.renewed(old, *run)
    shortfalls = old[old.index("## Where it falls short") : old.index("## Methods")]
    assert new.partition("\n\nA machine.\n\n")[2] == (
        "| What | Measured | Target | Met | Floor |\n| --- | --- | --- | --- | --- |\n"
        f"| Paste | 2 ms | ≤ 1 ms | **no** |  |\n\n{shortfalls}"
        "## Methods\n\n### `paste`\n\nA paste.\n\n- One, wrapped.\n- Two.\n"
    )
    assert page.renewed(new, *run) == new
