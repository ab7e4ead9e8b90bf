from pydantic import TypeAdapter

from crewline.bot.review.findings import Severity
from crewline.bot.review.fingerprints import Fingerprint, Source, read_fingerprints
from crewline.bot.review.merging import fold, merge

from .history import History, finding, numbered

LEAK = "The file handle leaks when parsing fails."
REWORDED = "A failed parse leaks the open handle."
OTHER = "User input reaches the shell unquoted."


def test_duplicates_merge_into_the_worst_and_keep_what_fits():
    worst = finding("a.py", 4, 6, claim=LEAK, severity=Severity.CRITICAL)
    twin = finding("a.py", 5, claim=REWORDED, reproducer="false", suggestion="for line 5")
    others = [
        finding("a.py", 5, claim=OTHER),
        finding("a.py", 7, claim=LEAK),
        finding("a.py", 5, claim=LEAK, side="old"),
        finding("b.py", 5, claim=LEAK),
        finding("b.py", claim="文件句柄泄漏"),
    ]
    first, *rest = merge([twin, *others, worst, *others])
    assert (first.claim, first.reproducer, first.suggestion) == (LEAK, "false", None)
    assert sorted(rest, key=others.index) == others


def test_the_threshold_and_the_cap_fold_and_lose_nothing():
    nit, minor, major, critical = (finding(severity=each) for each in reversed(Severity))
    proven = finding("b.py", severity=Severity.MAJOR)
    every = [nit, minor, major, proven, critical]
    assert fold(every, Severity.MINOR, 9) == ((critical, major, proven, minor), (nit,))
    assert fold(every, Severity.NIT, 2, {proven}) == ((critical, proven), (major, minor, nit))


def test_a_fingerprint_outlasts_a_rebase_and_a_rewording_but_hides_no_other_fault():
    text = numbered(60, {10: "f = open(p)", 30: "return None", 50: "return None"})

    def mark(content, line, claim=LEAK, path="a.py", **more):
        return Source(content.encode()).fingerprint(finding(path, line, claim=claim, **more))

    stored = TypeAdapter(Fingerprint)
    earlier = stored.validate_json(stored.dump_json(mark(text, 10)))
    rebased = "import os\n" * 5 + text.replace("line 9\n", "nine\n")
    repeats = [
        mark(rebased, 15, REWORDED, severity=Severity.CRITICAL),
        mark(rebased, 15, "Nothing ever closes it."),
        mark(text.replace("\n", "\r\n    "), 10, REWORDED),
        mark(text.replace("open(p)", "open(p, 'rb')"), 10, REWORDED),
        mark(text + "f = open(p)\n", 10),
        mark(text, 12, REWORDED),
        mark(text, None),
    ]
    assert [each.repeats(earlier, {"a.py"}) for each in repeats] == [True] * len(repeats)
    assert mark(text, 10, REWORDED, "renamed.py").repeats(earlier, {"renamed.py"})
    news = [
        mark(text, 10, OTHER, severity=Severity.CRITICAL),
        mark(text, 11, OTHER),
        mark(text, 40),
        mark(text + "f = open(p)\n", 61),
        mark(text.replace("open(p)\n", "open(p)\ng = open(q)\n"), 11),
        mark(text, 10, path="copy.py"),
    ]
    assert [each.repeats(earlier, {"a.py", "copy.py"}) for each in news] == [False] * len(news)
    assert mark(rebased, 35).repeats(mark(text, 30), {"a.py"})
    assert not mark(text, 50).repeats(mark(text, 30), {"a.py"})
    assert not mark("x\n" * 30, 20).repeats(mark("x\n" * 30, 5), {"a.py"})


async def test_fingerprints_read_each_side_under_its_own_name(tmp_path):
    history, old, new = History.at(tmp_path), numbered(20), numbered(20, {5: "five"})
    base, head = history.commit({"a.py": old}), history.commit({"a.py": None, "b.py": new})
    found = [finding("b.py", 5), finding("b.py", 5, side="old"), finding("../none", 5)]
    diff = await history.diff(base, head)
    marks = await read_fingerprints(history, "repo", base, head, diff, found)
    sources = [Source(new.encode()), Source(old.encode()), Source(None)]
    assert list(marks) == list(map(Source.fingerprint, sources, found))
    assert [bool(each.code) for each in marks] == [True, True, False]
