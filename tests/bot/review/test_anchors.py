import random
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from crewline.bot.publish import OutputFilter
from crewline.bot.review.anchors import Anchor, Anchors, Outside, suggestion_block
from crewline.runner.shipping.values import Diff, FileDiff, Hunk
from tests.standins.github.git import Executable, Submodule
from tests.standins.github.wire import ApiError

from .history import History, finding, numbered

CLEAN = OutputFilter(lambda: ["hunter2-hunter2"], []).markdown
ODD = 'größe/"a b"\t.py'
BASE = {
    "a.py": numbered(40),
    "old.py": numbered(20, name="moved"),
    "gone.py": numbered(5, name="gone"),
    "crlf.txt": numbered(5, ending="\r\n"),
    "bare.txt": "one\ntwo",
    "ended.txt": "one\ntwo",
    "tool.sh": "true\n",
    "logo.png": b"\0a",
    "latin.txt": b"caf\xe9\n",
    "module": "was a file\n",
    "same.py": "x\n",
}
HEAD = {
    "a.py": numbered(40, {5: "five", 20: "twenty", 21: "one more", 35: None}),
    "old.py": None,
    "new.py": numbered(20, {10: "ten"}, name="moved"),
    "gone.py": None,
    "crlf.txt": numbered(5, {3: "three"}, ending="\r\n"),
    "bare.txt": "One\nTwo",
    "ended.txt": "one\ntwo\n",
    "tool.sh": Executable("true\n"),
    "logo.png": b"\0b",
    "latin.txt": b"caf\xe9!\n",
    "module": Submodule("1" * 40),
    ODD: "x\n",
    "cafe\u0301.md": "x\n",
}


def place(found, diff):
    return Anchors(diff).place(found)


@pytest.fixture
async def diff(tmp_path):
    history = History.at(tmp_path)
    return await history.diff(history.commit(BASE), history.commit(HEAD))


def test_each_kind_of_change_is_anchored_or_says_why_not(diff):
    expected = [
        (finding("a.py", 7, 7), Anchor("a.py", 7)),
        (finding("./a.py", 4, 6), Anchor("a.py", 6, start_line=4)),
        (finding("a.py", 8, 12), Anchor("a.py", 8)),
        (finding("a.py", 5, 21), Anchor("a.py", 21, start_line=17)),
        (finding("a.py", 12), Outside.UNCHANGED_LINES),
        (finding("a.py", 900), Outside.UNCHANGED_LINES),
        (finding("a.py", 34, 36, side="old"), Anchor("a.py", 35, "LEFT")),
        (finding("a.py", 37, side="old"), Anchor("a.py", 36)),
        (finding("a.py"), Outside.WHOLE_FILE),
        (finding("old.py", 10, side="old"), Anchor("new.py", 10, "LEFT")),
        (finding("gone.py", 2, 3), Anchor("gone.py", 3, "LEFT", 2)),
        (finding("crlf.txt", 3), Anchor("crlf.txt", 3)),
        (finding("bare.txt", 2, 3), Anchor("bare.txt", 2)),
        (finding("tool.sh", 1), Outside.UNCHANGED_LINES),
        (finding("logo.png", 1), Outside.NOT_SHOWN),
        (finding("module", 1), Outside.NOT_SHOWN),
        (finding("same.py", 1), Outside.UNCHANGED_FILE),
        (finding(ODD, 1), Anchor(ODD, 1)),
        (finding(r'"gr\303\266\303\237e/\"a b\"\t.py"', 1), Anchor(ODD, 1)),
        (finding("caf\xe9.md", 1), Anchor("cafe\u0301.md", 1)),
    ]
    assert [(each, place(each, diff)) for each, _ in expected] == expected


def test_a_file_that_github_cannot_name_or_will_not_show_has_no_anchor():
    hunk = Hunk(0, 0, 1, 1, "@@ -0,0 +1 @@\n+x\n")
    file = FileDiff("a.py", None, "added", None, "100644", None, "1", added=1, hunks=(hunk,))
    assert place(finding("a.py", 1), Diff((file,))) == Anchor("a.py", 1)
    long, wide = (replace(hunk, text=hunk.text + rows) for rows in (" \n" * 20_000, "誤" * 170_000))
    others = [replace(file, hunks=(each,)) for each in (long, wide)]
    for other in replace(file, path=r'"caf\351"'), *others:
        assert place(finding(other.path, 1), Diff((other,))) is Outside.NOT_SHOWN


def test_a_suggestion_applies_cleanly_or_is_plain_code(diff):
    def shown(path, *lines, code="mended\n", **more):
        found = finding(path, *lines, suggestion=code, **more)
        (block,) = MarkdownIt().parse(suggestion_block(found, place(found, diff), CLEAN))
        return block.info, block.content

    for code in "  a @b\n\n\tc\n", 'x = """\n```\n````\n"""\n', "\nafter a blank\n\n":
        assert shown("a.py", 4, 5, code=code) == ("suggestion", code)
    assert shown("bare.txt", 1) == shown("ended.txt", 2) == ("suggestion", "mended\n")
    plain = [
        shown("a.py", 8, 12),
        shown("a.py", 12),
        shown("a.py", 35, side="old"),
        shown("gone.py", 1),
        shown("crlf.txt", 3),
        shown("bare.txt", 2),
        shown("latin.txt", 1),
    ]
    assert plain == [("", "mended\n")] * len(plain)
    for code in "five", "```python\nx\n```", "a\u202eb":
        assert shown("a.py", 5, code=code)[0] == ""
    info, masked = shown("a.py", 5, code="key = 'hunter2-hunter2'")
    assert (info, "hunter2" in masked) == ("", False)
    assert suggestion_block(finding("a.py", 5), Anchor("a.py", 5), CLEAN) == ""


def random_change(seeded, number):
    """Lines that look like a patch, or that end a line for Python but not for git."""
    tricky = ["", "}", "@@ -1 +1 @@", "\\ No newline", "--- a", "diff --git a b", "a\x0cb", "a\rb"]

    def some(count):
        return [seeded.choice([*tricky, *[str(seeded.random())] * 16]) for _ in range(count)]

    def text(lines):
        return ending.join(lines) + seeded.choice([ending, ending, ""])

    ending = seeded.choice(["\n", "\n", "\r\n"])
    old = some(seeded.randrange(45))
    new = list(old)
    for _ in range(seeded.randrange(4)):
        at = seeded.randint(0, len(new))
        new[at : at + seeded.randrange(4)] = some(seeded.randrange(4))
    path = f"{number}/" + seeded.choice(["a.py", "ü ñ.py", 'q"\\.py', "tab\t.py"])
    edited = {path: text(new)}
    after = [edited, edited, {path: Executable(text(new))}, {path: None}, {path: b"\0"}]
    after.append({path: None, f"{path}.moved": text(new)})
    return ({path: text(old)}, seeded.choice(after)) if number % 8 else ({}, edited)


async def test_every_accepted_anchor_is_accepted_by_the_stand_in(github, repo):
    seeded, before, after = random.Random(6), {}, {}
    for number in range(40):
        old, new = random_change(seeded, number)
        before, after = before | old, after | new
    base, head = await repo.commit(before), await repo.commit(after, branch="change")
    pull, diff = await repo.open_pull("change"), await History(repo.git).diff(base, head)
    anchors, placed = Anchors(diff), set()
    for path in sorted(before | after):
        for line in range(1, 50):
            for side in "new", "old":
                span = seeded.choice([0, 0, 1, 3, 20])
                placed.add(anchors.place(finding(path, line, line + span, side=side)))
    accepted = sorted((each for each in placed if isinstance(each, Anchor)), key=repr)
    assert len({(each.side, each.start_line is None) for each in accepted}) == 4
    assert len(accepted) > 500

    def post(anchors):
        comments = [
            {"path": each.path, "line": each.line, "side": each.side, "body": "x"}
            | ({"start_line": each.start_line} if each.start_line else {})
            for each in anchors
        ]
        github.call(None, "POST", f"{pull.pull_path}/reviews", {"comments": comments})

    with pytest.raises(ApiError) as refusal:
        post([Anchor(accepted[0].path, 99)])
    assert "Line could not be resolved" in repr(vars(refusal.value))
    post(accepted)
    assert len(pull.review_comments) == len(accepted)
