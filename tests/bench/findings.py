"""Validating a reviewer's 200 findings against a change of 5,000 files.

The change is that of `diffs`, already read. The findings lie in 100 files, and a third of them
outside the hunks. Each is read from JSON, merged with its duplicates, anchored, fingerprinted and
compared with 200 earlier ones, and then the list is folded. The floor is `json.loads` of the list.
"""

import json
from statistics import median

from crewline.bot.review.anchors import Anchor, Anchors
from crewline.bot.review.findings import Severity
from crewline.bot.review.fingerprints import Source
from crewline.bot.review.merging import fold, merge
from crewline.runner.shipping.diffs import read_diff
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.values import Diff
from tests.review_eval.reading import read_findings

from .diffs import large_change
from .figures import duration, timed, timing_row

FINDINGS = 200
ROUNDS = 20


async def measure(folder):
    mirror = folder / "mirror.git"
    git, old, new = large_change(mirror)
    diff = Diff(await read_diff(Store(mirror), old, new, hunks=True))
    paths = [file.path for file in diff.files if file.status == "modified"][: FINDINGS // 2]
    contents = {path: git("show", f"{new}:{path}") for path in paths}
    text = json.dumps([_finding(number, paths[number // 2]) for number in range(FINDINGS)])

    def validate(earlier):
        anchors = Anchors(diff)
        findings = merge(map(anchors.settled, read_findings(text)))
        anchored = sum(isinstance(anchors.place(each), Anchor) for each in findings)
        sources = {path: Source(content) for path, content in contents.items()}
        marks = [sources[each.path].fingerprint(each) for each in findings]
        repeats = sum(any(mark.repeats(each, contents) for each in earlier) for mark in marks)
        fold(findings, Severity.MINOR, 10)
        assert (anchored, repeats) == (FINDINGS - FINDINGS // 3, len(earlier))
        return marks

    earlier = validate([])
    samples = timed(lambda: validate(earlier), ROUNDS)
    floor = duration(median(timed(lambda: json.loads(text), ROUNDS)))
    yield timing_row(f"Validating {FINDINGS} review findings", samples, p50=0.1, floor=floor)


def _finding(number, path):
    line = (10, 40, 25)[number % 3]
    return {
        "path": path,
        "line": line,
        "end_line": line + 2,
        "severity": list(Severity)[number % 4],
        "claim": f"The flag of step {number} is set before the write that it stands for has ended.",
        "scenario": "A crash between the two leaves the flag set, and the next start skips it. "
        * 4,
        "suggestion": "write()\nchanged = True\n",
    }
