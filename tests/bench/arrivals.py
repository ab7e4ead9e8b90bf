"""What the echo programs report."""

import os
import select
import shutil
from collections import defaultdict
from pathlib import Path
from zlib import crc32

from crewline.runner.sandbox import PYTHON

from .rig import PATIENCE


class Arrivals:
    def __init__(self, folder):
        """`folder` gets the program and its pipe, and must be visible to it."""
        folder.mkdir(parents=True)
        program = shutil.copy(Path(__file__).with_name("echo.py"), folder)
        os.mkfifo(folder / "pipe")
        self.folder = folder
        self.command = [str(PYTHON), "-IS", program, str(folder / "pipe")]
        self._pipe = os.open(folder / "pipe", os.O_RDWR)

    def close(self):
        os.close(self._pipe)

    def all_running(self, agents):
        """When the last of them had started."""
        return self.all_read({agent: [""] for agent in agents})

    def all_read(self, texts_by_agent):
        """When the last Enter was read. Each text must be one whole prompt, and in order."""
        count, lines = sum(map(len, texts_by_agent.values())), b""
        while lines.count(b"\n") < count:
            if not select.select([self._pipe], [], [], PATIENCE)[0]:
                raise TimeoutError(f"{len(lines.splitlines())} of {count} have arrived.")
            lines += os.read(self._pipe, 1 << 16)
        reports = [line.split() for line in lines.decode().splitlines()]
        found = defaultdict(list)
        for agent, _, checksum in reports:
            found[agent].append(int(checksum))
        assert found == {
            agent: [crc32(text.encode()) for text in texts]
            for agent, texts in texts_by_agent.items()
        }, "A prompt was merged, changed, repeated or out of order."
        return max(float(at) for _, at, _ in reports)
