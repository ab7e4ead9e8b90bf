import json
from dataclasses import asdict, dataclass

import pytest

from crewline.bot.review.findings import Findings, Severity
from crewline.bot.review.scope import Decisions, Verdict
from crewline.runner.commands import Command
from crewline.runner.errors import UserError
from crewline.runner.mcp.forms import Form
from crewline.runner.mcp.guard import Operator
from crewline.runner.mcp.tools import Tool
from tests.review_eval.reading import read_findings

GOOD = {"path": "a.py", "line": 7, "severity": "major", "claim": "Wrong.", "scenario": "Call it."}


@dataclass(frozen=True)
class Report(Command[None]):
    findings: Findings = ()
    decisions: Decisions = ()


FORM = Form(Tool("report", Report, lambda *_: {}), Operator)


def report(**arguments):
    return FORM.read(arguments, Operator())[0]


def test_a_finding_as_models_write_it_equals_a_clean_one():
    untidy = {"line": "7", "end_line": 7, "side": None, "severity": " Major", "claim": "Wrong.\r\n"}
    (found,) = report(findings=[GOOD | untidy | {"suggestion": "", "reproducer": None}]).findings
    assert (
        (found,) == read_findings(json.dumps([GOOD])) == read_findings(json.dumps([asdict(found)]))
    )
    assert found.severity is Severity.MAJOR
    (decision,) = report(decisions=[{"path": "./", "verdict": "review", "reason": None}]).decisions
    assert (decision.verdict, decision.reason) == (Verdict.REVIEW, "")


def test_the_schema_explains_fields_and_limits():
    claim = FORM.schema["$defs"]["Finding"]["properties"]["claim"]
    assert (claim["maxLength"], claim["description"]) == (300, "What is wrong, in one sentence.")


def test_prose_cannot_carry_a_suggestion_past_the_checks():
    (found,) = report(findings=[GOOD | {"scenario": "Try:\n````Suggestion\nx\n````"}]).findings
    assert found.scenario == "Try:\n````\nx\n````"


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"end_line": 3}, "`end_line` 3 comes before `line` 7"),
        ({"line": None, "end_line": 3}, "`end_line` needs a `line`"),
        ({"end_line": 207}, "201 lines, and the limit is 200"),
        ({"line": 0}, "line`: Input should be greater than or equal to 1"),
        ({"severity": "high"}, "'critical', 'major', 'minor' or 'nit'"),
        ({"claim": " \n"}, "claim`: It is blank"),
        ({"claim": "x" * 301}, "at most 300"),
        ({"suggestion": "x" * 6001}, "at most 6000"),
        ({"reproducer": "a\0"}, "NUL"),
        ({"lines": "7-9"}, "lines`"),
    ],
)
def test_a_bad_finding_is_named_with_its_fault(change, words):
    with pytest.raises(UserError, match=r"findings\.1") as as_argument:
        report(findings=[GOOD, GOOD | change])
    with pytest.raises(UserError, match="Finding 2") as as_json:
        read_findings(json.dumps([GOOD, GOOD | change]))
    assert words in str(as_argument.value)
    assert words in str(as_json.value)


def test_too_many_and_no_list_are_refused():
    with pytest.raises(UserError, match="at most 200"):
        report(findings=[GOOD] * 201)
    with pytest.raises(UserError, match="Not a list of findings"):
        read_findings("All clear!")
