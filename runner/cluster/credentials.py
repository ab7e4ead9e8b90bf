"""What lets a machine dial the broker, and its form as one line to paste."""

import base64
import re
import ssl
import zlib
from dataclasses import dataclass, field
from pathlib import Path

from crewline.runner.cluster import codec
from crewline.runner.errors import UserError
from crewline.runner.files import replace_file

PREFIX = "crewline-runner-"
_MAX_BYTES = 16 * 1024


@dataclass(frozen=True)
class Credential:
    url: str
    authority: str
    """The hub's CA certificate as PEM. No other is trusted."""
    name: str
    number: int
    secret: str = field(repr=False)

    def as_invitation(self) -> str:
        packed = zlib.compress(codec.encode(Credential, self), 9)
        return PREFIX + base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def save(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_file(path, self.as_invitation() + "\n")


def read_invitation(text: str) -> Credential:
    """Mail and chat wrap and quote a long line, so neither matters."""
    found = re.search(rf"{PREFIX}([\w-]+)", re.sub(r"[\s>]", "", text), re.ASCII)
    if not found:
        raise UserError(
            f"That is no invitation. One starts with `{PREFIX}`, and `crewline runner invite NAME` "
            "on the hub prints it."
        )
    # Words that follow it run into it, and the packed form knows its own end.
    letters = found[1] + "A" * (-len(found[1]) % 4)
    unpacker = zlib.decompressobj()
    try:
        body = unpacker.decompress(base64.urlsafe_b64decode(letters), _MAX_BYTES)
        credential: Credential = codec.decode(Credential, body)
        ssl.create_default_context(cadata=credential.authority)
        if unpacker.eof:
            return credential
    except (ValueError, zlib.error, ssl.SSLError):
        pass
    raise UserError("The invitation is cut short or changed. Copy all of it again.")


def load_credential(path: Path) -> Credential | None:
    """None on a machine that has joined no hub."""
    if not path.exists():
        return None
    try:
        return read_invitation(path.read_text(errors="replace"))
    except UserError:
        raise UserError(f"{path} is damaged. Run `crewline runner join` again.") from None
