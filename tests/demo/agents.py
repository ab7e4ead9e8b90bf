"""Who does the work: the stand-in agent, or the user's own CLI with the login that they have."""

import copy
import shlex

from crewline.app.config import load_config
from crewline.app.home import Home
from crewline.runner.errors import UserError
from crewline.runner.logins import Account
from crewline.runner.places import Places
from crewline.runner.sandbox import sandbox_problem
from tests.standins.agent.install import install

from . import day


def use_standin(deployment, say):
    """The same program is both `claude-code` and `codex`, each with its own part in the day."""
    folder = deployment.folder / "agent"
    deployment.use_agent(install(folder))
    usual = deployment.config["integrations"]["claude-code"]
    usual |= {"kind": "claude-code", "read": [str(folder)]}
    deployment.config["integrations"] = {
        name: copy.deepcopy(usual) | {"env": usual["env"] | {"STANDIN_CUES": str(cues)}}
        for name, cues in day.write_cues(folder).items()
    }
    if problem := sandbox_problem():
        deployment.config["sandbox"] = "none"
        say(f"No sandbox can start here, so the stand-in agent runs without one. {problem.cause}")


async def use_own(deployment, name, say):
    """The login travels in the service's environment, so the demo's folder keeps no copy."""
    usual = Home.find()
    config = load_config(usual)
    account = Account.of(config, Places(usual.root, usual.state, usual.runtime), name)
    program, *arguments = account.command
    if not (found := account.program()):
        raise UserError(f"AGENT is `{name}`, but `{program}` is not installed, or not on PATH.")
    if not account.logged_in():
        command = shlex.join([str(deployment.executable), "auth", name])
        raise UserError(
            f"`{name}` has no login in {usual.root}. Run this once, then start the demo again:\n\n"
            f"  {command}"
        )
    if config.sandbox == "none":
        say(f"Your settings say `sandbox: none`, so `{name}` runs with your own rights.")
    elif problem := sandbox_problem():
        raise UserError(
            f"No sandbox can start here. {problem.cause}\n\n{problem.fix}\n\n"
            f"To let `{name}` run with your own rights instead, set CREWLINE__SANDBOX=none."
        )
    variables = await account.environment()
    settings = account.settings.model_dump(exclude_defaults=True, exclude={"env"})
    settings |= {"command": [str(found.absolute()), *arguments], "pass_env": list(variables)}
    settings["profile"] = str(account.profile)
    deployment.env |= variables
    deployment.config |= {
        "sandbox": config.sandbox,
        "defaults": {"integration": name},
        "integrations": {name: settings},
    }
