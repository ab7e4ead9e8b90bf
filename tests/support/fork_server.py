"""Runs `crewline` in a fresh fork for each request, so that its imports are paid for once.

A request is JSON (arguments, environment, folder) and four descriptors: the three standard ones,
and a line on which the fork's pid and then its exit status are written.
"""

import atexit
import gc
import importlib
import json
import os
import signal
import socket
import sys
import threading
import time
import traceback

# Only what a running service comes to load anyway.
PRELOADED = (
    "crewline.app.cli",
    "crewline.app.plugins.host",
    "crewline.app.server",
    "crewline.bot.github.transport",
    "crewline.bot.pulls.plugin",
    "crewline.bot.review.github.hub",
    "crewline.bot.review.plugin",
    "crewline.bot.service",
    "crewline.runner.mcp.listener",
    "crewline.runner.mcp.protocol",
    "crewline.runner.service",
    "anyio._backends._asyncio",
    "filelock",
    "githubkit",
    "httpcore",
    "jwt",
    "psutil",
)
_MOST_BYTES = 1 << 18


def serve(requests):
    gc.disable()
    for module in PRELOADED:
        importlib.import_module(module)
    _fill_caches()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        request, descriptors, _, _ = socket.recv_fds(requests, _MOST_BYTES, 4)
        if not request:
            return
        if not os.fork():
            requests.close()
            try:
                _attend(json.loads(request), *descriptors)
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


def _fill_caches():
    from crewline.bot.github.transport import Transport
    from crewline.runner.mcp.catalogue import forms_for
    from crewline.runner.values import Caller

    forms_for(Caller)
    Transport()


def _attend(request, line, *standard):
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (pid := os.fork()):
        os.close(line)
        for number, descriptor in enumerate(standard):
            os.dup2(descriptor, number)
            os.close(descriptor)
        _exit(_run(*request))
    os.write(line, b"%d" % pid)
    os.write(line, b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _run(argv, env, folder):
    from crewline.app.cli import main

    try:
        os.chdir(folder)
        os.environ.clear()
        os.environ.update(env)
        time.tzset()
        sys.argv = argv
        main()
    except SystemExit as ending:
        if isinstance(ending.code, int | None):
            return ending.code or 0
        print(ending.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _exit(status):
    """As Python does, but for freeing every module, which would copy all of the server's pages."""
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
