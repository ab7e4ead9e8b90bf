"""The reviewer's pure rules."""

import asyncio
from dataclasses import replace
from types import SimpleNamespace

import pytest

from crewline.bot.review import parts, trials
from crewline.bot.review.calls import RunScript
from crewline.bot.review.inventory import Entry
from crewline.bot.review.local import view_of
from crewline.bot.review.pages import PAGE_CHARACTERS, Pages
from crewline.bot.review.proofs import judge
from crewline.bot.review.scope import Verdict
from crewline.bot.review.settings import ReviewSettings
from crewline.bot.review.values import File, Outcome, Part, Review, ReviewRequest, State
from crewline.runner.assignments import Choice, assign
from crewline.runner.checks.commands import CheckResult
from crewline.runner.errors import UserError
from crewline.runner.settings import RunnerSettings
from crewline.runner.shipping.values import Diff, FileDiff, Hunk
from crewline.runner.values import Cause, Checkout


def ran(status, output="", **more):
    return CheckResult("", "", status == 0, status, status is None, output, 0, **more)


def changed(path, *rows, status="modified", **more):
    hunk = Hunk(1, 1, 1, len(rows) + 1, "\n".join(["@@", " kept", *(f"+{row}" for row in rows)]))
    return FileDiff(path, None, status, "100644", "100644", "1", "2", hunks=(hunk,), **more)


def review_of(*files, **more):
    request = ReviewRequest("key", "subject", Checkout("r", "main", commit="h"), "Title")
    return Review(1, request, **{"state": State.DONE, "files": files} | more)


FAULT, MISSING = ran(1, "FAULT: 3\n"), ran(1, '  exit("FAULT: 3")\nModuleNotFoundError')


@pytest.mark.parametrize(
    ("head", "base", "status", "line", "outcome"),
    [
        (FAULT, ran(0), "modified", 2, Outcome.REGRESSION),
        (FAULT, ran(0), "added", 2, Outcome.NEW_CODE),
        (FAULT, MISSING, "modified", 2, Outcome.NEW_CODE),
        (FAULT, MISSING, "modified", 1, Outcome.NOT_RUN),
        (FAULT, FAULT, "modified", 2, Outcome.ON_BASE_TOO),
        (FAULT, FAULT, "added", 2, Outcome.UNSETTLED),
        (ran(0), None, "modified", 2, Outcome.NOT_REPRODUCED),
        (MISSING, ran(0), "modified", 2, Outcome.NOT_RUN),
        (MISSING, MISSING, "added", 2, Outcome.NOT_RUN),
        (ran(124, "FAULT: slow"), ran(0), "modified", 2, Outcome.NOT_RUN),
        (ran(1, "FAULT: x", set_up_failed=True), ran(0), "modified", 2, Outcome.NOT_RUN),
    ],
)
def test_what_a_reproducer_proves(head, base, status, line, outcome):
    assert judge(head, base, changed("a", "new", status=status), range(line, line + 1)) == outcome


async def test_a_slow_script_runs_once_and_ends_with_its_review(monkeypatch):
    monkeypatch.setattr(trials, "WAIT_SECONDS", 0.01)
    gates = []

    async def execute(_):
        gates.append(gate := asyncio.get_running_loop().create_future())
        return await gate

    bench, review = trials.Trials(SimpleNamespace(execute=execute), 1), review_of()
    for script in "aabcd":
        assert "still running" in (await bench.run(review, RunScript(script)))["next"]
    with pytest.raises(UserError, match="4 scripts running"):
        await bench.run(review, RunScript("e"))
    gates[0].set_result(FAULT)
    assert (await bench.run(review, RunScript("a")))["shows_fault"]
    bench.forget(review.id)
    assert [gate.cancelled() for gate in gates] == [False, True, True, True]


def test_pages_hold_every_line_and_a_file_is_read_only_once_all_of_it_is():
    rows = [f"row {number} " * 9 for number in range(2000)]
    files = changed("big", *rows), changed("a\n=== b", "x" * 40_000 + "END")
    pages = Pages(Diff((*files, changed("icon", binary=True))), {})
    book = pages.of(file.path for file in files)
    texts = ["\n".join(piece.text for piece in page) for page in book]
    assert max(map(len, texts)) <= PAGE_CHARACTERS
    lines = "\n".join(texts).split("\n")
    assert {f"+{number} {row}" for number, row in enumerate(rows, 2)} <= set(lines)
    assert lines[-1] == "… END" and not any(line.startswith("=== b") for line in lines)
    served = [(piece.path, piece.number) for page in book for piece in page]
    assert pages.was_served("big", served) and not pages.was_served("big", served[1:])
    assert pages.is_opaque("icon") and not pages.is_opaque("big")


def test_only_a_review_that_read_everything_is_complete():
    read = File(Entry("a", "added"), Verdict.REVIEW, is_covered=True)
    lock = File(Entry("uv.lock", "modified", hint="generated"), Verdict.SKIP)
    assert review_of(read, lock).is_complete
    unhinted = replace(lock, entry=Entry("b", "added"))
    gaps = [unhinted, *(replace(lock, verdict=each) for each in (None, "review", "elsewhere"))]
    assert not any(review_of(read, gap).is_complete for gap in gaps)
    assert not review_of(lock).is_complete
    assert not review_of(read, parts=(Part("tests", "tests", "", state="failed"),)).is_complete
    assert [state for state in State if review_of(read, state=state).is_complete] == [State.DONE]


def test_a_review_that_waits_for_a_login_says_how_to_give_one():
    held = review_of(state=State.RUNNING, cause=Cause.LOGIN, integration="codex")
    assert "`crewline auth codex`" in view_of(held).problem


def test_only_a_large_change_is_split_and_each_accepted_file_gets_one_module():
    files = [File(Entry(f"d/{n:04}", "added", n % 50), Verdict.REVIEW) for n in range(5000)]
    review = review_of(*files, File(Entry("z", "added"), Verdict.SKIP), merge_base="b")
    *modules, audit = parts.plan(review, (), True, ReviewSettings())
    assert len(modules) == 6 and audit.kind == "tests"  # No requirements, so no design.
    assert [path for each in modules for path in each.paths] == [file.path for file in files]
    with pytest.raises(UserError, match="small enough"):
        parts.plan(review_of(*files[:30]), (), False, ReviewSettings())


def test_an_entry_for_a_built_in_role_changes_only_what_it_sets():
    roles = {"review-lead": {"model": "m", "policy": {"prompts": "ask"}}}
    lead = assign(RunnerSettings(roles=roles), "", "", choice=Choice("review-lead"))
    assert (lead.model, lead.role.policy.workspace, lead.role.policy.prompts) == (
        "m",
        "read",
        "ask",
    )
