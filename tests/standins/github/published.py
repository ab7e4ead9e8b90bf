"""GitHub's own descriptions of its API, from the npm packages that `make test` installs."""

import json

from tests.support.tools import NODE_MODULES


def load(relative, **options):
    return json.loads((NODE_MODULES / "@octokit" / relative).read_bytes(), **options)
