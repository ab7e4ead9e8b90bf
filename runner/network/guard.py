"""Says, for each connection out of a sandbox, whether it may pass."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from http import HTTPStatus
from typing import Any, Protocol

from crewline.runner.hosts import Address
from crewline.runner.network.commands import HostRule
from crewline.runner.network.grants import EVERYWHERE, Grants
from crewline.runner.network.visitors import Standing, Visitor
from crewline.runner.sandbox.addresses import is_public
from crewline.runner.sandbox.dialling import not_public
from crewline.runner.sandbox.wire import Refusal
from crewline.runner.settings import RunnerSettings

HOLD_SECONDS = 90.0
"""Less than the CLIs give a command, so that the agent reads our answer and not a time-out."""
_KEPT = 20
_HOW = "An operator can add it to `network.allow` in config.yaml."


class Office(Protocol):
    async def standing(self, visitor: Visitor) -> Standing | None:
        """None for an outsider's code."""

    async def petition(self, visitor: Visitor, standing: Standing, host: str) -> int | None:
        """The open decision that the host waits for. None if it has been decided meanwhile."""


class Guard:
    def __init__(self, settings: Callable[[], RunnerSettings]) -> None:
        self.settings = settings
        self.grants = Grants()
        self.office: Office | None = None
        """Without one, only what is allowed everywhere passes."""

    def gate(self, visitor: Visitor) -> "VisitorGate":
        return VisitorGate(self, visitor)


class VisitorGate:
    def __init__(self, guard: Guard, visitor: Visitor) -> None:
        self.refusals: list[str] = []
        """The first few different ones."""
        self._guard = guard
        self._visitor = visitor
        self._quiet_once = set(visitor.quiet_once)
        self._asked: dict[Address, Standing] = {}

    async def admit(self, address: Address) -> bool:
        if address.host in self._quiet_once:
            self._quiet_once.remove(address.host)
            raise _forbidden(f"{address.host} was taken for the CLI's own call. Try again.")
        return await self._judge(address, may_ask=True)

    def until_revoked(self, address: Address) -> Coroutine[Any, Any, None]:
        async def watch(changed: asyncio.Event) -> None:
            with suppress(Refusal):
                while await changed.wait():
                    changed = self._guard.grants.changed
                    await self._judge(address, may_ask=False)

        return watch(self._guard.grants.changed)

    async def _judge(self, address: Address, *, may_ask: bool) -> bool:
        guard, visitor = self._guard, self._visitor
        network = guard.settings().network
        allowed = network.allow or ()
        if address in visitor.endpoints:
            return True
        if address.matches(allowed):
            return address.is_named_in(allowed)
        if _is_plainly_local(address):
            raise not_public(address)
        if guard.grants.find(address.rule, EVERYWHERE):
            return False
        if address.matches(visitor.quiet) and not address.is_named_in(visitor.hosts):
            raise _forbidden(f"{address.host} is for the CLI's own telemetry or updates. {_HOW}")
        if address.matches(visitor.hosts):
            return False
        if guard.office is None:
            if network.others == "allow" and visitor.trusted:
                return False
            raise _forbidden(f"{address.rule} is not allowed. {_HOW}")
        if (standing := await guard.office.standing(visitor)) is None:
            raise _forbidden(
                f"{address.rule} is not allowed everywhere, and this is not the operator's own"
                f" code. {_HOW}"
            )
        if network.others != "allow":
            if not (may_ask or self._rule(address, standing)):
                raise _forbidden(f"{address.rule} is no longer allowed.")
            rule = await self._hold(address, standing, guard.office)
            if not rule.allowed:
                # It may have been given in private, and a check's output may be published.
                why = f": {rule.why}" if rule.why and visitor.listens else "."
                raise _forbidden(f"{rule.by} has denied {address.rule}{why}")
        return False

    def note(self, refusal: Refusal) -> None:
        if len(self.refusals) < _KEPT and str(refusal) not in self.refusals:
            self.refusals.append(str(refusal))

    async def allowed_since(self, seconds: float) -> bool:
        """Waits for the hosts that were held. True if one is allowed, so a retry gets further."""
        asked, self._asked = self._asked, {}

        def rules() -> list[HostRule | None]:
            return [self._rule(*each) for each in asked.items()]

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not all(rules()) and not any(rule and rule.allowed for rule in rules()):
                    await self._guard.grants.changed.wait()
        return any(rule and rule.allowed for rule in rules())

    async def _hold(self, address: Address, standing: Standing, office: Office) -> HostRule:
        until = time.monotonic() + HOLD_SECONDS
        while not (rule := self._rule(address, standing)):
            if self._guard.settings().network.others == "refuse" or not standing.agent:
                raise _forbidden(f"{address.rule} is not allowed. {_HOW}")
            changed = self._guard.grants.changed
            if (number := await office.petition(self._visitor, standing, address.rule)) is None:
                continue
            waits = Refusal(
                HTTPStatus.SERVICE_UNAVAILABLE,
                f"{address.rule} waits for an operator's answer to decision {number}."
                " Try again once it is allowed.",
            )
            self.note(waits)  # The client may give up first.
            if len(self._asked) < _KEPT:
                self._asked[address] = standing
            try:
                await asyncio.wait_for(changed.wait(), until - time.monotonic())
            except TimeoutError:
                raise waits from None
        return rule

    def _rule(self, address: Address, standing: Standing) -> HostRule | None:
        return self._guard.grants.find(address.rule, EVERYWHERE, standing.place, standing.thread)


def _is_plainly_local(address: Address) -> bool:
    """No decision could let it through, so nobody is asked."""
    if address.is_numeric:
        return not is_public(address.host)
    return "." not in address.host or address.host.endswith((".localhost", ".local", ".internal"))


def _forbidden(reason: str) -> Refusal:
    return Refusal(HTTPStatus.FORBIDDEN, reason)
