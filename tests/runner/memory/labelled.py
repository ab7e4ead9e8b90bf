"""The model-labelled accounts and queries of `labelled.yml`."""

from pathlib import Path
from statistics import fmean

import yaml

from crewline.runner.memory.values import Draft

_DATA = yaml.safe_load(Path(__file__).with_name("labelled.yml").read_text(encoding="utf-8"))

QUERIES = _DATA["queries"]
"""By kind, each query with the groups whose accounts answer it."""


def drafts(audience):
    return [
        Draft(audience, group, title, body, tuple(topics.split()))
        for group, (title, topics, body) in _DATA["accounts"].items()
    ]


async def recalls(find):
    """By kind, each query's recall@5. `find` answers a query with groups, best first."""

    async def recall(query, wanted):
        found = (await find(query))[:5]
        return fmean(group in found for group in wanted)

    return {
        kind: [await recall(*pair) for pair in queries.items()] for kind, queries in QUERIES.items()
    }
