"""`crewline` without a process of its own, for verbs that only talk to the running service."""

import io
import os
from contextlib import chdir
from unittest.mock import patch

from crewline.app.cli import main


def run_verb(installation, *arguments, status=0, stdin=""):
    """Like `Installation.run`: the same entry point, environment and folder."""
    printed = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", write_through=True)
    typed = io.TextIOWrapper(io.BytesIO(stdin.encode()), encoding="utf-8")
    argv = ["crewline", *map(os.fsdecode, arguments)]
    with (
        patch.multiple("sys", argv=argv, stdin=typed, stdout=printed, stderr=printed),
        patch.dict(os.environ, installation.env, clear=True),
        patch("gc.freeze"),
        chdir(installation.folder),
    ):
        try:
            main()
            code = 0
        except SystemExit as end:
            code = end.code or 0
    if isinstance(code, str):
        print(code, file=printed)
        code = 1
    text = printed.buffer.getvalue().decode()
    assert code == status, text
    return text
