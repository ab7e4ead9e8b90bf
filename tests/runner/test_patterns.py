import re

from tests.support.tools import ROOT

POSSESSIVE_GROUP = re.compile(r"(?<!\\)\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_no_group_is_repeated_possessively():
    """Before Python 3.11.5, such a group keeps what a failed try has read. `(?>…)` does not."""
    sources = [path for top in ("app", "bot", "runner") for path in (ROOT / top).rglob("*.py")]
    assert sources
    assert [path.name for path in sources if POSSESSIVE_GROUP.search(path.read_text())] == []
