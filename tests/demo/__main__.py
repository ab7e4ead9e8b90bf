import asyncio
import json
import os
import signal
import sys
from contextlib import nullcontext, suppress

from crewline.app import sign_in
from crewline.app.cli.stop import end_service
from crewline.app.lock import running, supervisor_of
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file
from tests.standins.github import GitHubStandIn
from tests.support.deployment import Deployment, StartFailed
from tests.support.fleet import Fleet

from . import agents, cluster, day, memory, project, pull
from .folder import SUMMARY, demo_folder
from .options import inherited_environment, read_options
from .round_trip import round_trip
from .screen import command_line, say, show_day, show_links, show_memory


async def main(is_cluster):
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, asyncio.current_task().cancel)
    options = read_options(os.environ)
    with (
        demo_folder(options.folder) as folder,
        GitHubStandIn(folder / "github") as github,
        Deployment(
            folder, github.populate(), transport=options.transport, executable=options.executable
        ) as deployment,
        Fleet(deployment) if is_cluster else nullcontext() as fleet,
    ):
        await _set_up(deployment, options, day.ROLES | (cluster.ROLES if fleet else {}))
        if fleet:
            issue = await cluster.round_trips(fleet, own_agent=bool(options.agent))
        else:
            issue = await round_trip(deployment, own_agent=bool(options.agent))
        link = sign_in.new_link(deployment.home, deployment.url)
        summary = _summary(deployment) | (cluster.summary(fleet) if fleet else {})
        replace_file(folder / SUMMARY, json.dumps(summary, indent=2) + "\n")
        if not options.agent:
            show_day(day.STEPS, day.form_link(deployment.github.repo))
        show_memory(memory.steps(command_line(deployment)))
        show_links(deployment, issue, link, folder / SUMMARY)
        machines = fleet.machines if fleet else [deployment]
        try:
            await asyncio.gather(*map(_keep_running, machines))
        finally:
            for each in machines:
                if _is_in_other_hands(each):
                    end_service(each.home)


async def _set_up(deployment, options, roles):
    deployment.env = inherited_environment()
    deployment.config["roles"] = roles
    deployment.config["repositories"] = {deployment.github.repo.full_name: pull.REPOSITORY}
    deployment.config.setdefault("plugins", {})["review"] = pull.REVIEW
    if options.agent:
        await agents.use_own(deployment, options.agent, say)
    else:
        agents.use_standin(deployment, say)
    agent = f"your own {options.agent}" if options.agent else "a stand-in agent"
    news = {"webhook": "by webhook", "poll": "by polling"}[options.transport]
    say(f"Starting Crewline with {agent}. Comments reach it {news}, from a stand-in for GitHub.")
    await project.push(deployment)
    await deployment.start()


def _summary(deployment):
    return deployment.github.summary() | {
        "portal": deployment.url,
        "portal_token": deployment.home.token(),
        "home": str(deployment.home.root),
        "pid_file": str(deployment.home.pid_file),
    }


def _is_in_other_hands(deployment):
    """As after `crewline restore`, which starts the service in the background."""
    return not deployment.alive and bool(supervisor_of(deployment.home) or running(deployment.home))


async def _keep_running(deployment):
    last_failure = None
    while True:
        await asyncio.sleep(1 if last_failure else 0.1)
        if deployment.alive or _is_in_other_hands(deployment):
            continue
        try:
            await deployment.restart()
        except StartFailed:
            if _is_in_other_hands(deployment):
                continue
            if (failure := deployment.log_tail(1)) != last_failure:
                say(f"The service does not start. Trying again each second. It says:\n{failure}")
            last_failure = failure
        else:
            last_failure = None
            say("The service had ended, and is running again.")


try:
    with suppress(asyncio.CancelledError):
        asyncio.run(main(is_cluster=sys.argv[1:] == ["--cluster"]))
except (UserError, StartFailed) as error:
    sys.exit(str(error))
