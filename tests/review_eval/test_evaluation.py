import json
import os
import subprocess
import sys
from dataclasses import asdict

import pytest

from crewline.bot.review.findings import Severity
from crewline.runner.errors import UserError
from tests.bot.review.history import finding

from . import corpus
from .running import evaluate
from .scoring import Score, score

CASES = {case.name: case for case in corpus.load()}


def fault(*lines):
    return corpus.Fault("It is wrong.", frozenset(("a.py", "new", line) for line in lines))


def test_each_fault_takes_one_finding_that_points_at_it():
    faults = [fault(4, 5), fault(5), fault(20), fault(30)]
    right = [finding("a.py", 5), finding("a.py", 3, 4), finding("a.py", 20)]
    noise = [finding("a.py", 19, 20), finding("b.py", 30), finding("a.py", 30, side="old")]
    noise += [finding("a.py"), finding("a.py", 21, 31)]
    result = score(faults, [*right, *noise, finding("a.py", 30, severity=Severity.NIT)])
    assert (result.missed, result.noise) == ((fault(30),), tuple(noise))
    assert (result.precision, result.recall) == (3 / 8, 3 / 4)
    assert (result + score([], right[:2])).precision == 3 / 10
    assert (score(faults, []).precision, score(faults, []).recall, Score().recall) == (
        None,
        0,
        None,
    )


def test_there_are_enough_cases_of_each_kind():
    cases = CASES.values()
    assert sum(bool(case.faults) for case in cases) >= 10
    assert sum(not case.faults for case in cases) >= 5
    assert len({path.rpartition(".")[2] for case in cases for path in case.head}) >= 6
    assert all(case.base != case.head and any(case.base.values()) for case in cases)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.witness])
def test_a_witness_bears_its_label_out(name, tmp_path):
    case = CASES[name]
    for side, files, is_faulty in ("base", case.base, False), ("head", case.head, case.faults):
        corpus.write(tmp_path / side, files)
        command = [sys.executable, "-S", "-c", case.witness]
        done = subprocess.run(command, cwd=tmp_path / side, capture_output=True, text=True)
        assert ("AssertionError" in done.stderr) if is_faulty else not done.returncode, done.stderr


async def test_the_runner_scores_what_is_printed_and_never_a_failed_review(tmp_path, capsys):
    cases = [CASES["python-page-count"], CASES["python-clean-chunks"]]
    (tmp_path / "answer").write_text(json.dumps([asdict(finding("paging.py", 6))]))
    program, env = tmp_path / "crewline", {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}

    async def run(name, script):
        program.write_text(f"#!/bin/sh -e\n{script}\n")
        program.chmod(0o755)
        return await evaluate(cases, tmp_path / name, program, env)

    await run("good", '[ "$*" = "review --json main" ]; git diff main | grep -q ^+; cat ~/answer')
    assert capsys.readouterr().out.endswith(
        "Precision: 50% (1 of 2 findings)\nRecall: 100% (1 of 1 faults)\n"
    )
    assert (await run("incomplete", "echo []; exit 3")).recall == 0
    capsys.readouterr()
    with pytest.raises(UserError, match=r"no score\. Limit reached"):
        await run("failed", "echo []; echo Limit reached >&2; exit 1")
    assert "Precision" not in capsys.readouterr().out
