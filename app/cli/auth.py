"""`crewline auth`."""

import sys
import termios
from typing import TYPE_CHECKING, Annotated

import typer

from crewline.app.cli.client import ask
from crewline.app.cli.typed_input import hidden_paste
from crewline.app.home import Home
from crewline.app.lock import running
from crewline.runner.errors import TooLarge, UserError

if TYPE_CHECKING:
    from crewline.runner.logins import Account

MAX_SECRET_BYTES = 16 * 1024


def auth(
    integration: Annotated[str, typer.Argument(help="Such as claude-code.")],
    agent: Annotated[
        str | None, typer.Option(help="For an integration that keeps a login for each agent.")
    ] = None,
    stdin: Annotated[
        bool, typer.Option("--stdin", help="Skip the login, and read a token or an API key.")
    ] = False,
) -> None:
    """Log an agent's CLI in, with a subscription or an API key."""
    import subprocess

    home = Home.find().create()
    account = _account(home, integration, agent)
    if sys.stdin.isatty():
        _offer_if_missing(account)
    if not stdin and account.kind.login_advice:
        print(account.kind.login_advice)
    elif not stdin:
        login = account.login_command()
        if not sys.stdin.isatty():
            raise UserError("Logging in needs a terminal. To pipe in a token or key, add --stdin.")
        if status := subprocess.run(login.argv, env=login.env, check=False).returncode:
            raise UserError(
                f"The login of {integration} ended with status {status}. Nothing changed."
            )
    if stdin or not account.kind.login_file:
        account.store(_typed_secret() if sys.stdin.isatty() else _piped_secret())
    elif not account.keep_login():
        raise UserError(f"{integration} stored no login. Nothing changed.")
    print(f"Saved the login of {integration}.")
    if running(home):
        ask(home, "POST", f"/api/logins/{integration}/changed")
        print("Tasks that were waiting for it go on now.")


def _account(home: Home, integration: str, agent: str | None) -> "Account":
    from crewline.app.config import load_config
    from crewline.runner.assignments import users_of
    from crewline.runner.logins import Account
    from crewline.runner.names import unknown

    config = load_config(home)
    account = Account.of(config, home.places, integration, agent)
    if account.per_agent and agent is None:
        raise UserError(f"Each agent of {integration} has its own login. Name one with --agent.")
    if agent is not None and not account.per_agent:
        raise UserError(
            f"All agents of {integration} share one login. For one each, set"
            f" `integrations.{integration}.profile: agent` in config.yaml."
        )
    if agent is not None and agent not in (users := users_of(config, integration)):
        raise unknown(f"{integration} agent", agent, users)
    return account


def _offer_if_missing(account: "Account") -> None:
    from crewline.app.cli.installing import offer_cli
    from crewline.runner.programs.pins import cli_pin

    if not account.program() and (pin := cli_pin(account.command[0])):
        offer_cli(pin)


def _piped_secret() -> str:
    secret = sys.stdin.buffer.read(MAX_SECRET_BYTES + 1)
    if len(secret) > MAX_SECRET_BYTES:
        raise TooLarge(f"That is over {MAX_SECRET_BYTES // 1024} KiB, so it is not a token or key.")
    return secret.decode("utf-8-sig", "replace").strip()


def _typed_secret() -> str:
    termios.tcflush(sys.stdin, termios.TCIFLUSH)  # Keys that were meant for the login screen.
    pasted = hidden_paste("Paste the token and press Enter. It stays hidden: ")
    return "".join(line.strip() for line in pasted.splitlines())
