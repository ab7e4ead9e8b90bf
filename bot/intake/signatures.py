"""Checking that a webhook comes from GitHub, and unwrapping it."""

import hmac
from pathlib import Path
from urllib.parse import parse_qs

from pydantic_core import from_json

from crewline.bot.github.values import Json
from crewline.bot.intake.errors import BadPayload, BadSignature
from crewline.runner.errors import UserError
from crewline.runner.nesting import check_depth


def read_secret(path: Path) -> bytes:
    """Empty if there is none. The line ending that an editor adds is no part of it."""
    try:
        return path.read_text(encoding="utf-8-sig").strip().encode()
    except FileNotFoundError:
        return b""
    except (OSError, UnicodeDecodeError) as error:
        raise UserError(f"Cannot read the webhook secret {path}: {error}") from None


def verify(secret: bytes, signature: str, body: bytes) -> None:
    if not secret:
        raise BadSignature("No webhook secret is configured, so no webhook is accepted.")
    expected = "sha256=" + hmac.digest(secret, body, "sha256").hex()
    if not (signature.isascii() and hmac.compare_digest(signature, expected)):
        raise BadSignature("X-Hub-Signature-256 is missing or does not match the body.")


def unwrap(content_type: str, body: bytes) -> Json:
    is_form = content_type.lower().startswith("application/x-www-form-urlencoded")
    try:
        payload = from_json(parse_qs(body.decode())["payload"][0] if is_form else body)
    except KeyError:
        raise BadPayload("The form has no field `payload`.") from None
    except ValueError as error:
        raise BadPayload(f"The payload is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise BadPayload("The payload is not a JSON object.")
    check_depth(payload)
    return payload
