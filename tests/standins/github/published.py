"""GitHub's own descriptions of its API, from the npm packages that `make test` installs."""

import json
from pathlib import Path

OCTOKIT = Path(__file__).parents[3] / ".tools/node_modules/@octokit"


def load(relative):
    return json.loads((OCTOKIT / relative).read_bytes())
