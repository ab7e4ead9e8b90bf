"""Works out a service's sandbox and command line."""

import os
from dataclasses import replace
from pathlib import Path

from crewline.runner.errors import UserError
from crewline.runner.jobs.job_commands import JOB_ENVIRONMENT, shell_line
from crewline.runner.jobs.supervised import Supervised
from crewline.runner.pool.worksites import Site, Worksites
from crewline.runner.sandbox import with_inlet
from crewline.runner.sandbox.confinement import named_paths
from crewline.runner.settings import ServiceSettings


def inlet_of(process: Supervised) -> Path:
    return process.sockets / "in"


async def prepare(worksites: Worksites, settings: ServiceSettings, process: Supervised) -> None:
    sandbox, home = worksites.sandbox, process.folder / "home"
    process.make_folders()
    home.mkdir(exist_ok=True)
    site = Site(home)
    if settings.folder is not None:
        site = await worksites.for_service(settings.folder)
    if missing := [each for each in settings.pass_env if each not in os.environ]:
        raise UserError(f"Crewline was started without {', '.join(missing)} (`pass_env`).")
    env = {**JOB_ENVIRONMENT, **{each: os.environ[each] for each in settings.pass_env}}
    at_site = site.confinement(env | settings.env, writable=True)
    confinement = replace(
        at_site,
        home=home,
        read=(*at_site.read, *named_paths(settings.read)),
        write=(*at_site.write, *named_paths(settings.write)),
        devices=named_paths(settings.devices),
        sockets=process.sockets,
        name=process.pane,
    )
    argv = shell_line(settings.command)
    if settings.port and sandbox.enabled:
        argv, confinement = with_inlet(argv, confinement, settings.port, inlet_of(process))
    process.prepare(sandbox.launch(argv, confinement), site.read if sandbox.enabled else ())
