"""What is checked out for an operator's request."""

from dataclasses import replace
from urllib.parse import urlsplit

from crewline.bot.commands import ledger
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.pulls import PIN, Pin, pin_head, pinned_checkout
from crewline.bot.commands.retrying import patiently
from crewline.bot.coordinator.codebase import codebase
from crewline.bot.github import Repository, Thread, User
from crewline.runner.values import Checkout, Identity


async def checkout_for(order: Order) -> Checkout:
    """Once an issue's group has an open pull request, its work goes on from that one's head."""
    parts, binding = order.parts, order.binding
    repository = order.repository if binding.is_pull else await codebase(order)
    pull = order.record.thread if binding.is_pull else parts.threads.open_pull(binding.group)
    if pull is None:
        checkout = Checkout(str(repository.id), repository.default_branch)
    else:
        pin = order.pinned(PIN) or await order.pin(PIN, await _pin(order, repository, pull))
        checkout = pin.checkout
    checkout = replace(checkout, author=commit_author(order.operator, parts.settings.url))
    return await situated(parts, checkout, repository, order.record.thread, pull)


async def situated(
    parts: Parts, checkout: Checkout, repository: Repository, asked: Thread, pull: Thread | None
) -> Checkout:
    """With all that follows from where it is asked for, such as whose memory it may read."""
    binding = parts.threads.find(asked)
    # The session knows what was said where its group began, wherever it is asked now.
    home, *_ = (binding and parts.threads.of_group(binding.own_group)) or [asked]
    if pull not in (None, home):  # It may carry on from an outsider's pull request.
        begun = map(pinned_checkout, await ledger.tasks_in(parts.db, [home]))
        if not all(each.trusted for each in begun if each):
            checkout = replace(checkout, trusted=False)
    return replace(
        checkout,
        name=repository.full_name,
        public=not repository.private,
        asked_in=None if home.repository == repository.id else str(home.repository),
    )


def commit_author(user: User, site: str) -> Identity:
    """With the address that GitHub ties to the account, and that gives no real one away."""
    return Identity(user.login, f"{user.id}+{user.login}@users.noreply.{urlsplit(site).hostname}")


async def _pin(order: Order, repository: Repository, thread: Thread) -> Pin:
    parts, path = order.parts, f"{repository.path}/pulls/{thread.number}"
    response = await patiently(
        lambda: parts.github.request("GET", path, installation=repository.installation)
    )
    pull = response.json()
    source = pull["head"]["repo"]
    trusted = source is not None and (
        source["id"] == repository.id
        or await parts.operators.include(repository, User.parse(source["owner"]))
    )
    history = [] if trusted else await parts.inbox.history(thread, None, None)
    return pin_head(repository, pull, trusted, order.entry, history)
