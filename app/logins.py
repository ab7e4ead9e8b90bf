"""Logins, as the service's pages see and store them."""

from crewline.app.service import Service
from crewline.runner.commands import LoginChanged
from crewline.runner.errors import UserError
from crewline.runner.logins import Account


def account_of(service: Service, integration: str) -> Account:
    return Account.of(service.config, service.home.places, integration)


async def store_login(service: Service, integration: str, secret: str) -> None:
    """Not a command, since a command's fields go in the audit log and on a command line."""
    account = account_of(service, integration)
    if account.per_agent:
        raise UserError(
            f"Each agent of {integration} has its own login."
            f" Run `crewline auth {integration} --agent <id>`."
        )
    account.store(secret)
    await service.runner.execute(LoginChanged(integration))
