"""A part to play, in place of `You said:`.

STANDIN_CUES names a JSON list of `{"when", "steps", "say"}`. The first whose regular expression
`when` is found in the request has its steering lines obeyed, and `say` is the answer. In `say`,
`{0}` is the first step's output.
"""

import json
import os
import re


def cue_for(request):
    if not (path := os.environ.get("STANDIN_CUES")):
        return None
    with open(path, encoding="utf-8") as file:  # noqa: PTH123 (pathlib slows each start)
        return next((cue for cue in json.load(file) if re.search(cue["when"], request)), None)
