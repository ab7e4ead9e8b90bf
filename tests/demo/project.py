"""The tiny project in the demo's repository, and the issue that is opened on it."""

from crewline.bot.triggers.templates import FOLDER, filled_forms
from crewline.runner.settings import RunnerSettings

ISSUE_TITLE = "Add a --json flag"
ISSUE_BODY = "Scripts cannot read the table that `widgets.py` prints. JSON would do."

FILES = {
    ".gitignore": "__pycache__/\n",
    "README.md": """\
# Widgets

Counts the widgets in stock.

    python3 widgets.py stock.csv
    python3 -m unittest
""",
    "AGENTS.md": "Use the standard library only. Run `python3 -m unittest` before you answer.\n",
    "stock.csv": "name,count\nsprocket,12\nflange,3\nsprocket,5\ngrommet,40\n",
    "widgets.py": '''\
"""Count the widgets in stock."""

import argparse
import csv
from collections import Counter


def totals(lines):
    counts = Counter()
    for row in csv.DictReader(lines):
        counts[row["name"]] += int(row["count"])
    return dict(counts.most_common())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", help="CSV with the columns name and count")
    with open(parser.parse_args().file, newline="") as lines:
        for name, count in totals(lines).items():
            print(f"{name:<12}{count:>4}")


if __name__ == "__main__":
    main()
''',
    "test_widgets.py": """\
import unittest

from widgets import totals


class TotalsTest(unittest.TestCase):
    def test_rows_of_one_name_add_up(self):
        self.assertEqual(totals(["name,count", "cog,1", "cog,2"]), {"cog": 3})
""",
}


async def push(deployment):
    """With the forms that `crewline templates install` would offer for the deployment's roles."""
    chosen = {key: deployment.config[key] for key in ("roles", "integrations")}
    defaults = deployment.config.get("defaults", {})
    forms = filled_forms(RunnerSettings.model_validate(chosen | {"defaults": defaults}))
    files = FILES | {str(FOLDER / name): text for name, text in forms.items()}
    await deployment.github.repo.commit(files, message="Count the widgets in stock")
