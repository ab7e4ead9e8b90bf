"""The variables of the shell that ran `crewline service install`, which no manager would pass on.

They are kept in `state/`, not in the unit, since some are secrets and a manager shows its units.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from crewline.app.home import Home
from crewline.runner.files import replace_file

_ALWAYS = ("PATH", "LANG", "LC_ALL", "TZ", "TMPDIR", "SHELL", "PYTHONPATH")


def save(home: Home, wanted: Iterable[str]) -> None:
    names = {*_ALWAYS, *wanted}
    kept = {
        name: value
        for name, value in os.environ.items()
        if name in names or name.startswith("CREWLINE__") or name.lower().endswith("_proxy")
    }
    replace_file(home.environment_file, json.dumps(kept, indent=1, sort_keys=True))


def restore(home: Home) -> None:
    with suppress(FileNotFoundError):
        os.environ.update(json.loads(home.environment_file.read_bytes()))
