"""A day run from a phone: the parts that the stand-in agents play, and what the person does."""

import json
from pathlib import Path
from urllib.parse import urlencode

from . import pull, race

ROLES = {
    "reviewer": {
        "description": "Reads the changes and says what is wrong.",
        "policy": {"workspace": "read"},
    }
}
FORM = {
    "template": "crew-task.yml",
    "title": "Chart the stock",
    "task": "Show the stock as a chart, for the weekly mail.",
}
START = "/crew plan the task below"
WAYS = ("Bars, as a PNG", "Bars, as text", "A pie, as a PNG")
DENY = "/crew deny standard library only, please"
REVIEW = "/crew add reviewer on codex\n/crew tell reviewer check the chart"
FINISH = "/crew finish the chart and report"

STEPS = (
    f"Open the form. Under Start, choose `{START}`, and create the issue.",
    "React 👍 to the plan.",
    "Tick one of the three ways.",
    f"It wants to install something. Comment `{DENY}`.",
    "Comment " + ", then ".join(f"`{line}`" for line in REVIEW.splitlines()) + ".",
    f"Comment `{FINISH}`. The lead hits its usage limit: tick “Continue on codex”.",
    "Read the report, with its picture.",
    "See on the overview that nothing else needs you.",
)

_PLAN = """\
1. Add `chart.py`, which draws what `widgets.totals` counts.
2. Write the picture to `stock.png`.
3. Run the tests, and look at the picture.

`widgets.py` stays as it is."""
_QUESTION = {"question": "Which kind of chart should it be?", "options": WAYS}
_REPORT = {
    "outcome": "complete",
    "done": "`chart.py` draws the stock as bars, with the standard library alone.",
    "evidence": "`python3 -m unittest` passes. The picture is from `stock.csv`.",
    "left": "The bars have no labels.",
}


def form_link(repo):
    return f"{repo.html_url}/issues/new?{urlencode(FORM)}"


def write_cues(folder):
    """Returns each integration's file. They differ only in that `claude-code` runs out."""
    chart = folder / "chart.py"
    chart.write_text(Path(__file__).with_name("chart.py").read_text())
    common = [
        pull.cue(folder),
        *pull.FOLLOW_UPS,
        _cue("Show the stock as a chart", _PLAN),
        _cue(
            r"(?s)approved your plan.*chart\.py",
            "I have one question before I draw.",
            f"call: ask_user {json.dumps(_QUESTION)}",
        ),
        _cue(
            r"(?s)answered your question.*Which kind of chart",
            "Installing matplotlib: {0}.\n\n`chart.py` draws bars by itself, to `stock.png`.",
            "permit: pip install matplotlib",
            f"run: cp '{chart}' . && python3 chart.py",
        ),
        _cue(
            "^check the chart",
            "`chart.py` has {0} lines, and I found no fault in them. The bars have no labels.",
            "run: wc -l < chart.py",
        ),
    ]
    finish = "finish the chart and report"
    limit = _cue(finish, "", "fail: rate_limit You've hit your session limit · resets in 3 hours")
    report = _cue(
        finish,
        "The chart is done.",
        "run: python3 -m unittest",
        'call: attach_file {"path": "stock.png", "caption": "Grommets, sprockets and flanges"}',
        f"call: wrap_up {json.dumps(_REPORT)}",
    )
    files = {}
    for name, last in {"claude-code": limit, "codex": report}.items():
        files[name] = folder / f"{name}.json"
        files[name].write_text(json.dumps([last, race.cue(folder, name), *common], indent=2))
    return files


def _cue(when, say, *steps):
    return {"when": when, "say": say, "steps": steps}
