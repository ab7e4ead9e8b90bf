"""The CLIs that agents run. Each module here is one, and ends with its `INTEGRATION`.

A CLI is named after its module. The settings need only the names, so this imports none of them.
"""

from pathlib import Path

NAMES = tuple(
    sorted(file.stem.replace("_", "-") for file in Path(__file__).parent.glob("[a-z]*.py"))
)
