"""Serve the stand-in until interrupted. Prints one line of JSON that says how to reach it."""

import argparse
import json
import signal
import sys
import tempfile

from .hub import GitHubStandIn

STOP = {signal.SIGINT, signal.SIGTERM}

parser = argparse.ArgumentParser(prog="python -m tests.standins.github", description=__doc__)
parser.add_argument("--port", type=int, default=0)
parser.add_argument("--webhook", metavar="URL", help="a loopback URL to deliver webhooks to")
options = parser.parse_args()

signal.pthread_sigmask(signal.SIG_BLOCK, STOP)
with tempfile.TemporaryDirectory() as folder, GitHubStandIn(folder, options.port) as github:
    github.populate()
    github.app.hook_url = options.webhook
    github.write_keys(github.folder / "keys")
    app = {"url": github.url, "app_id": github.app.id, "keys": str(github.folder / "keys")}
    print(json.dumps(github.summary() | app), flush=True)
    signal.sigwait(STOP)
sys.exit("\n".join(github.problems) or None)
