"""Each surface's entries, in the usual home and then in the large one."""

from dataclasses import dataclass, replace

from . import by_cli, by_comment, by_mcp, by_portal, by_rest, jobs
from .meter import Cost
from .scene import Refused, scene_in

SURFACES = {
    "portal": by_portal,
    "REST": by_rest,
    "MCP": by_mcp,
    "comment": by_comment,
    "CLI": by_cli,
}
"""Each has `NOT_TIMED`, and `entries(scene)`, which yields a name and what measures it."""

SCALES = {"usual": 1, "large": 10}
_NOISE_SECONDS = 0.005


@dataclass
class Entry:
    surface: str
    name: str
    usual: Cost | None = None
    large: Cost | None = None
    problem: str = ""

    @property
    def growth(self):
        work = (self.large.processor + _NOISE_SECONDS) / (self.usual.processor + _NOISE_SECONDS)
        answer = self.large.size / max(1, self.usual.size)
        return work / max(1, answer, self.large.job / self.usual.job)


async def sweep(folder, surfaces):
    """The entries, and the floor."""
    entries = {}
    async with scene_in(folder) as scene:
        for size, scale in SCALES.items():
            await scene.grow(scale)
            for surface in surfaces:
                async for name, measure in SURFACES[surface].entries(scene):
                    entry = entries.setdefault((surface, name), Entry(surface, name))
                    job = jobs.size(scene, surface, name)
                    try:
                        setattr(entry, size, replace(await measure(), job=job))
                    except Refused as refusal:
                        entry.problem = " ".join(str(refusal).split())[:300]
        floor = await scene.cost(lambda: scene.http.get("/health").content, reads=True)
    return list(entries.values()), floor.seconds
