import asyncio
import os
import signal
import sys
import tempfile
from pathlib import Path

from crewline.runner.errors import UserError
from tests.demo.agents import use_own
from tests.demo.options import inherited_environment, read_options
from tests.standins.github import GitHubStandIn
from tests.support.deployment import Deployment, StartFailed

from . import corpus
from .running import evaluate


async def main():
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, asyncio.current_task().cancel)
    options, cases = read_options(os.environ), _chosen(os.environ.get("CASES", "").split())
    if not options.agent:
        raise UserError("Name your logged-in CLI, as in `make review-eval AGENT=claude-code`.")
    with tempfile.TemporaryDirectory(prefix="crewline-eval-") as name:
        folder = Path(name).resolve()
        with (
            GitHubStandIn(folder / "github") as github,
            Deployment(folder, github.populate(), executable=options.executable) as deployment,
        ):
            deployment.env = inherited_environment()
            await use_own(deployment, options.agent, print)
            await deployment.start()
            print(f"Reviewer: {options.agent}. Cases, all model-labelled: {len(cases)}.\n")
            await evaluate(cases, folder / "cases", options.executable, deployment.environment)


def _chosen(names):
    cases = {case.name: case for case in corpus.load()}
    if unknown := [name for name in names if name not in cases]:
        raise UserError(f"There is no case `{unknown[0]}`. Choose from: {', '.join(cases)}.")
    return [case for name, case in cases.items() if name in names or not names]


try:
    asyncio.run(main())
except (KeyboardInterrupt, asyncio.CancelledError):
    sys.exit("Interrupted.")
except (UserError, StartFailed) as error:
    sys.exit(str(error))
