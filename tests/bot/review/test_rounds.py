import random

import pytest

from crewline.bot.review.rounds import News, read_round
from tests.standins.github.git import Executable

from .history import History, finding, numbered

OURS = {10: "ten", 11: "eleven", 25: None}
THEIRS = {1: "top\nof\nfile", 13: "thirteen"}
FIRST = {
    "a.py": numbered(40, OURS),
    "new.py": numbered(9, name="new"),
    "b.py": "B\n",
    "logo.png": b"\0b",
    "gone.py": None,
}


class Pull:
    """Reviewed once at `FIRST`. The base branch has moved on since."""

    def __init__(self, folder):
        self.history = history = History.at(folder)
        files = {"a.py": numbered(40), "b.py": "b\n", "logo.png": b"\0a", "gone.py": "x\ny\n"}
        self.base = history.commit(files)
        self.first = history.commit(FIRST, branch="change")
        self.moved = history.commit({"a.py": numbered(40, THEIRS), "theirs.py": "t\n"})

    async def round(self, head, last=None):
        history = self.history
        now = await history.diff(history.git.run("merge-base", "main", head), head)
        return await read_round(history, "repo", now, head, last or (self.base, self.first))

    def push(self, files, on=None):
        return self.history.commit(files, on or self.first, "change")

    def rebase(self, changes=None):
        return self.push(
            FIRST | {"a.py": numbered(40, OURS | THEIRS | (changes or {}))}, self.moved
        )


@pytest.fixture
def pull(tmp_path):
    return Pull(tmp_path)


def located(round, *arguments, **more):
    found, state = round.locate(finding(*arguments, **more))
    return found.path, list(found.lines), state


async def test_a_rebase_or_a_merge_of_the_base_brings_only_what_the_author_changed(pull):
    rebased = pull.rebase()
    merged = pull.history.git.write_commit(
        pull.history.git.run("rev-parse", f"{rebased}^{{tree}}"),
        [pull.first, pull.moved],
        "M",
        "a",
        1,
    )
    for head in rebased, merged:
        round = await pull.round(head)
        assert (round.news, round.withdrawn) == ({}, ())
        assert located(round, "a.py", 10, 11) == ("a.py", [12, 13], "same")
        assert located(round, "a.py", 39) == ("a.py", [41], "same")
        assert located(round, "a.py", 25, side="old") == ("a.py", [27], "same")
        assert located(round, "gone.py", 2, side="old") == ("gone.py", [2], "same")
        assert located(round, "b.py", 1) == ("b.py", [1], "same")

    round = await pull.round(pull.rebase({10: "TEN", 25: "line 25", 35: None}))
    assert round.news == {"a.py": News(added=(12,), removed=(37,), undone=2)}
    assert located(round, "a.py", 10) == ("a.py", [12], "edited")
    assert located(round, "a.py", 34) == ("a.py", [], "gone")
    assert round.locate(finding("a.py", 10, suggestion="x")).finding.suggestion is None
    assert located(round, "a.py", 25, side="old") == ("a.py", [], "gone")


async def test_renames_modes_binaries_moves_and_withdrawn_files(pull):
    round = await pull.round(
        pull.push(
            {
                "a.py": numbered(40, OURS | {11: None, 30: "eleven\nline 30"}),
                "new.py": None,
                "größe.py": numbered(9, {1: "first\nnew 1"}, name="new"),
                "b.py": Executable("B\n"),
                "logo.png": b"\0c",
                "gone.py": "x\ny\n",
            }
        )
    )
    assert round.news == {
        "a.py": News(added=(28,), undone=1),
        "größe.py": News(added=(1,)),
        "b.py": News(),
        "logo.png": News(),
    }
    assert round.withdrawn == ("gone.py",)
    assert located(round, "new.py", 4) == ("größe.py", [5], "same")
    assert located(round, "a.py", 11) == ("a.py", [28], "edited")
    assert located(round, "gone.py", 1, side="old") == ("gone.py", [], "gone")


async def test_other_line_endings_are_news_and_a_finding_keeps_its_line(pull):
    round = await pull.round(pull.push({"new.py": numbered(9, name="new", ending="\r\n")}))
    assert round.news == {"new.py": News(added=tuple(range(1, 10)), undone=9)}
    assert located(round, "new.py", 4) == ("new.py", [4], "edited")


async def test_everything_is_new_once_the_last_head_is_lost(pull):
    round = await pull.round(pull.first, (pull.base, "f" * 40))
    assert round.news.keys() == FIRST.keys()
    assert round.news["a.py"] == News(added=(10, 11), removed=(10, 11, 25))
    assert located(round, "a.py", 10) == ("a.py", [10], "unknown")


async def test_no_new_line_is_missed_and_a_kept_line_is_found_again(tmp_path):
    seeded, history = random.Random(6), History.at(tmp_path)

    def edited(lines, tag):
        lines = list(lines)
        for _ in range(seeded.randrange(4)):
            at = seeded.randint(0, len(lines))
            new = [seeded.choice(["", "}", f"{tag} {seeded.random()}"]) for _ in range(3)]
            lines[at : at + seeded.randrange(3)] = new[: seeded.randrange(4)]
        return lines

    def commit(files):
        return history.commit({path: "\n".join(lines) + "\n" for path, lines in files.items()})

    base = {f"{n}.py": numbered(25, name=n).splitlines() for n in range(60)}
    first = {path: edited(lines, "first") for path, lines in base.items()}
    second = {path: edited(lines, "second") for path, lines in first.items()}
    old, last, head = map(commit, (base, first, second))
    round = await read_round(history, "repo", await history.diff(old, head), head, (old, last))
    for path, lines in second.items():
        fresh = {number for number, line in enumerate(lines, 1) if line.startswith("second")}
        assert fresh <= set(round.news.get(path, News()).added)
        assert (path in round.news or path in round.withdrawn) == (lines != first[path])
        for number, text in enumerate(first[path], 1):
            _, now, state = located(round, path, number)
            if state == "same" or (text in lines and text not in ("", "}")):
                assert [lines[each - 1] for each in now] == [text]
