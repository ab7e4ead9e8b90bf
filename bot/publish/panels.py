"""Plugins' sections of a dashboard."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from crewline.bot.github import Thread
from crewline.bot.plugins import Panel
from crewline.bot.publish.boxes import Box
from crewline.bot.publish.filter import OutputFilter

Source = Callable[[Thread], Awaitable[Panel | None]]

_LABEL = 80


@dataclass(frozen=True)
class Drawn:
    lines: list[str]
    """One text for each panel."""
    boxes: list[Box]
    state: str
    alone: bool


class Panels:
    def __init__(self, output: OutputFilter) -> None:
        self._output = output
        self._sources: dict[str, Sequence[Source]] = {}

    @contextmanager
    def showing(self, plugin: str, sources: Sequence[Source]) -> Iterator[None]:
        self._sources[plugin] = sources
        try:
            yield
        finally:
            del self._sources[plugin]

    async def of(self, thread: Thread) -> Drawn:
        """All of them, ready to post."""
        sources = [each for _, sources in sorted(self._sources.items()) for each in sources]
        panels = [panel for source in sources if (panel := await source(thread))]
        texts = [self._output.markdown("\n".join(panel.lines)) for panel in panels if panel.lines]
        boxes = [
            Box(self._output.inline(box.label, _LABEL), box.command)
            for panel in panels
            for box in panel.boxes
        ]
        state = next((self._output.inline(each.state, _LABEL) for each in panels if each.state), "")
        return Drawn(texts, boxes, state, any(panel.alone for panel in panels))
