"""`/crew pr` in the demo: the repository's check, and the stand-in agent's part."""

import json
import re

from crewline.bot.pulls.wording import DEFAULT_REQUEST

REPOSITORY = {"check": "python3 -m unittest"}
REVIEW = {"triggers": ["opened", "ready", "push", "label", "reply"]}
FAULTY = (
    "/crew pr add a limit",
    "run: echo 'LIMIT = -1  # BUG' >> widgets.py; git commit -am Limit",
)

_SCRIPT = """\
import subprocess
from pathlib import Path


def git(*arguments):
    return subprocess.run(["git", *arguments], capture_output=True, text=True).stdout.strip()


code = Path("widgets.py").read_text()
if git("branch", "--show-current") == "crew/widgets-1" and "--json" not in code:
    code = code.replace("import csv\\n", "import csv\\nimport json\\n")
    code = code.replace(
        '    with open(parser.parse_args().file, newline="") as lines:\\n',
        '    parser.add_argument("--json", action="store_true", help="print JSON")\\n'
        "    options = parser.parse_args()\\n"
        '    with open(options.file, newline="") as lines:\\n'
        "        if options.json:\\n"
        "            print(json.dumps(totals(lines)))\\n"
        "            return\\n",
    )
    Path("widgets.py").write_text(code)
    git("commit", "-am", "Add a --json flag\\n\\nScripts get the totals as one JSON object.")
    print("`widgets.py --json` prints the totals as one object. The table is as it was.")
elif git("status", "--porcelain") or git("rev-list", "origin/main..HEAD"):
    git("add", "--all")
    git("commit", "-m", "Add the work of this thread")
    print("The work is committed.")
else:
    print("No change is needed, because nothing in this thread asks for one that I can make.")
"""

_TEST = "    def test_no_rows(self):\\n        self.assertEqual(totals([]), {})\\n"
_REPLY = {"thread": 1, "reply": "The README now says how to get JSON."}
FOLLOW_UPS = [
    {
        "when": "^CI failed on your pull request",
        "say": "I read the log, and added a test for a file with no rows.",
        "steps": [f"run: printf '\\n{_TEST}' >> test_widgets.py; git commit -qam 'Test no rows'"],
    },
    {
        "when": "^An operator has reviewed your pull request",
        "say": "I follow a script, so my answer to any review is a line in the README.",
        "steps": [
            "run: echo '    python3 widgets.py --json stock.csv' >> README.md;"
            " git commit -qam 'Show --json in the README'",
            f"call: answer_review_thread {json.dumps(_REPLY)}",
        ],
    },
    {
        "when": "^Your pull request .* conflicts",
        "say": "I merged `main`. Where both had changed a line, this branch's stays.",
        "steps": ["run: git merge --no-edit -X ours origin/main"],
    },
]


def cue(folder):
    """For a bare `/crew pr`. In the demo's own issue, it adds the flag that that asks for."""
    script = folder / "pull.py"
    script.write_text(_SCRIPT)
    steps = [f"run: python3 '{script}'"]
    return {"when": f"^{re.escape(DEFAULT_REQUEST)}", "say": "{0}", "steps": steps}
