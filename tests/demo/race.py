"""`/crew race` in the demo: each stand-in integration adds the flag in its own way."""

import json

from crewline.bot.pulls.race.wording import EXAMPLE

COMMAND = f"/crew {EXAMPLE}"

_SCRIPT = """\
import subprocess
import sys
from pathlib import Path

option, is_wanted, title = sys.argv[1:]
code = Path("widgets.py").read_text()
if "import json" not in code:
    code = code.replace("import csv\\n", "import csv\\nimport json\\n")
    code = code.replace(
        '    with open(parser.parse_args().file, newline="") as lines:\\n',
        f"    parser.add_argument({option})\\n"
        "    options = parser.parse_args()\\n"
        '    with open(options.file, newline="") as lines:\\n'
        f"        if {is_wanted}:\\n"
        "            print(json.dumps(totals(lines)))\\n"
        "            return\\n",
    )
    Path("widgets.py").write_text(code)
    if "format" in option:
        with open("README.md", "a") as readme:
            readme.write("\\nFor scripts, add `--format json`.\\n")
    subprocess.run(["git", "commit", "-qam", title], check=True)
"""
_WAYS = {
    "claude-code": (
        '"--json", action="store_true"',
        "options.json",
        "Add a --json flag",
        "`--json` prints the totals as one object. The table is as it was.",
    ),
    "codex": (
        '"--format", choices=["table", "json"]',
        'options.format == "json"',
        "Add --format json",
        "I added `--format json`, which leaves room for more formats. The README mentions it.",
    ),
}


def cue(folder, integration):
    (script := folder / "race.py").write_text(_SCRIPT)
    option, is_wanted, title, summary = _WAYS[integration]
    steps = [
        f"run: python3 '{script}' '{option}' '{is_wanted}' '{title}'",
        f"call: describe_attempt {json.dumps({'title': title, 'description': summary})}",
    ]
    return {"when": "(?i)^add a JSON flag", "say": summary, "steps": steps}
