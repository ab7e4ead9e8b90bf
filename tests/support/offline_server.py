"""Runs pytest in a fresh fork for each line that it reads, so that imports are paid for once.

It lives in the namespace of `offline.py`. A line is JSON: a folder, and pytest's arguments. The
answer is a line with the exit status, and what pytest printed is in the folder's `output`.
"""

import ctypes
import gc
import importlib
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

# Nothing of `tests`: pytest must be the one to import that, to explain its assertions.
PRELOADED = (
    "crewline.runner.mcp.listener",
    "crewline.runner.mcp.protocol",
    "crewline.runner.service",
    "graphql",
    "httpx",
    "hypothesis",
    "jinja2",
    "jwt",
)
_ALREADY_IMPORTED = "ignore:Module already imported:pytest.PytestAssertRewriteWarning"
_PR_SET_CHILD_SUBREAPER = 36


def serve():
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    gc.disable()
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    for line in sys.stdin:
        folder, arguments = json.loads(line)
        if not (child := os.fork()):
            _run_pytest(Path(folder), arguments)
        status = _wait_for(child)
        _end_what_is_left()
        print(status, flush=True)


def _run_pytest(folder, arguments):
    (folder / "home").mkdir()
    os.environ["HOME"] = str(folder / "home")
    with Path(os.devnull).open() as nothing, (folder / "output").open("w") as output:
        for descriptor, file in enumerate((nothing, output, output)):
            os.dup2(file.fileno(), descriptor)
    status = pytest.main(["-W", _ALREADY_IMPORTED, *arguments])
    sys.stdout.flush()
    os._exit(status)


def _wait_for(child):
    while True:
        pid, status = os.wait()  # orphans come here too
        if pid == child:
            return os.waitstatus_to_exitcode(status)


def _end_what_is_left():
    while left := psutil.Process().children(recursive=True):
        for process in left:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        os.wait()


if __name__ == "__main__":
    serve()
