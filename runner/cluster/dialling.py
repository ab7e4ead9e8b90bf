"""Connecting to the broker, and saying why that failed."""

import asyncio
import logging
import ssl
from contextlib import suppress
from functools import cache
from typing import Any, Literal

from nats.aio.client import Client
from nats.errors import Error as NatsError
from nats.errors import UnexpectedEOF

from crewline.runner.cluster.credentials import Credential
from crewline.runner.errors import Unreachable, UserError

Side = Literal["hub", "runner"]
FAILURES = (NatsError, OSError)
_PAUSES_AFTER_FAILURE = (0.1, 0.2, 0.4)

# nats-py starts TLS beneath its stream, for which asyncio warns at the end of every connection.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received()" not in str(record.msg))


class Refused(UserError):
    """The broker and the credential do not belong together, so dialling again will not help."""


def user_of(side: Side, number: int) -> str:
    return f"{side}-{number}"


def options(credential: Credential, side: Side) -> dict[str, Any]:
    return {
        "servers": credential.url,
        "tls": _trusting(credential.authority),
        "user": user_of(side, credential.number),
        "password": credential.secret,
        "inbox_prefix": f"inbox.{side}",
        "connect_timeout": 10,
    }


async def check_dialling(credential: Credential) -> None:
    """Connect and hang up. Raises `Refused` or `Unreachable`.

    While the broker takes in another invitation, it refuses or drops whoever is just connecting.
    """
    failure = await _dial_once(credential)
    for pause in _PAUSES_AFTER_FAILURE:
        if failure and not isinstance(failure, TimeoutError | ConnectionRefusedError):
            await asyncio.sleep(pause)
            failure = await _dial_once(credential)
    if failure:
        raise explain(failure, credential)


async def _dial_once(credential: Credential) -> Exception | None:
    failures: list[Exception] = []

    async def note(error: Exception) -> None:
        failures.append(error)

    client = Client()
    try:
        await client.connect(
            **options(credential, "runner"),
            error_cb=note,
            allow_reconnect=False,
            max_reconnect_attempts=1,
            reconnect_time_wait=0,
        )
    except FAILURES as error:
        return failures[0] if failures else error
    finally:
        await hang_up(client)
    return None


async def hang_up(client: Client) -> None:
    # A polite end of TLS waits for a peer that may be gone, and nats-py asserts a connection.
    with suppress(*FAILURES, AssertionError):
        await asyncio.wait_for(client.close(), 2)


def explain(error: Exception, credential: Credential) -> UserError:
    url = credential.url
    if isinstance(error, ssl.SSLCertVerificationError):
        return Refused(
            f"What answers at {url} is not the hub that made the invitation: "
            f"{error.verify_message.rstrip('.')}. Check the hub's `cluster.url` and both clocks, "
            "or invite this runner again."
        )
    if "authorization violation" in str(error).lower():
        return Refused(
            f"The hub at {url} refuses the credential of `{credential.name}`, which has been "
            f"revoked. `crewline runner invite {credential.name}` on the hub makes a new one."
        )
    cause = str(error)
    if isinstance(error, TimeoutError):
        cause = "no answer in time"
    elif isinstance(error, ssl.SSLError | UnexpectedEOF):
        cause = "the connection broke"
    return Unreachable(
        f"Cannot reach the hub at {url}: {cause.removeprefix('nats: ')}. "
        "Check that Crewline runs there, and that its port is open to this machine."
    )


@cache
def _trusting(authority: str) -> ssl.SSLContext:
    return ssl.create_default_context(cadata=authority)
