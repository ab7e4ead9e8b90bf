import pytest

from crewline.bot.review.scope import Decision, Verdict, decide, within
from crewline.runner.errors import UserError

PATHS = ["README.md", "src/a.py", "src/gen/b.py", "src2/c.py", "größe/d.py", r'"src/caf\351"']


def review(path):
    return Decision(path, Verdict.REVIEW)


def accepted(decided):
    return tuple(path for path, each in decided.items() if each.verdict == Verdict.REVIEW)


def skip(path):
    return Decision(path, Verdict.SKIP, "Generated.")


def test_the_most_specific_decision_holds_in_any_order():
    decisions = [
        skip("./"),
        review("src"),
        skip("./src/gen/**"),
        review(r'"gr\303\266\303\237e/d.py"'),
    ]
    for each in decisions, decisions[::-1]:
        decided = decide(PATHS, each)
        assert list(decided) == PATHS
        assert accepted(decided) == ("src/a.py", "größe/d.py", r'"src/caf\351"')
    assert accepted(decide(["a", "a/b"], [skip("a"), review("a/")])) == ("a/b",)
    assert decide([], [review("./")]) == {}


def test_one_error_names_every_fault():
    decisions = [review("src/"), skip("./src"), review("lib/"), Decision("src2/", Verdict.CLARIFY)]
    with pytest.raises(UserError) as refusal:
        decide(PATHS, decisions)
    assert str(refusal.value) == (
        "Not among the paths to decide on: `lib/`. Decided more than once: `src/`."
        " Without a reason: `src2/`. Without a decision: `README.md`, `größe/d.py`."
        " Nothing was recorded. Send all the decisions again."
    )


def test_five_thousand_files_take_a_few_decisions():
    paths = [f"{('src', 'vendor')[n >= 100]}/{n % 50}/{n}.go" for n in range(5000)]
    with pytest.raises(UserError, match=r"Without a decision: `vendor/`\. "):
        decide(paths, [review("src/")])
    assert accepted(decide(paths, [review("src/"), skip("vendor/")])) == tuple(paths[:100])


def test_a_child_gets_only_what_its_parent_accepted():
    parent = accepted(decide(PATHS, [review("./"), skip("src/gen/")]))
    child = within(parent, ["src/", "src/a.py"])
    assert child == ("src/a.py", r'"src/caf\351"')
    for scope, outside in (parent, "src/gen/b.py"), (parent, "src/../src/gen"), (child, "src2/"):
        with pytest.raises(UserError, match=f"Outside your scope: `{outside}`"):
            within(scope, ["src/a.py", outside])
    with pytest.raises(UserError, match="at least one"):
        within(parent, [])
