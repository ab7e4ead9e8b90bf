"""Whether the two ends of a link hear each other, as a rule without input or output.

Each end has an incarnation, which it renews whenever it may have missed a message. Every message
names both, so nothing from before a break is taken after it. It also hands back the receiver's
latest clock reading, so its age is known without the machines' clocks agreeing.
"""

import secrets
from typing import NamedTuple

SILENCE_SECONDS = 15.0
BEATS_IN_SILENCE = 5


class Stamp(NamedTuple):
    sender: str
    receiver: str
    clock: float
    echo: float
    silence: float = SILENCE_SECONDS
    """How long its sender waits for a word. A runner goes by the hub's."""


class Presence:
    def __init__(self, silence: float = SILENCE_SECONDS) -> None:
        self.silence = silence
        self._process = secrets.token_hex(6)
        self._replaced = ""
        self._peer_clock = 0.0
        self._echo = 0.0
        self.peer = ""
        self.renew()

    def renew(self) -> None:
        self.own = f"{self._process}.{secrets.token_hex(6)}"
        self.present = False

    def stamp(self, now: float) -> Stamp:
        return Stamp(self.own, self.peer, now, self._peer_clock, self.silence)

    def check(self, now: float) -> None:
        if self.present and now - self._echo > self.silence:
            self.renew()

    def hear_beat(self, stamp: Stamp, now: float) -> None:
        """Only a beat introduces an incarnation, since it may overtake older messages."""
        self.check(now)
        if stamp.sender != self.peer:
            before, after = (name.partition(".")[0] for name in (self.peer, stamp.sender))
            if self.present and after == self._replaced:
                return  # Two processes hold one credential, and the later keeps the link.
            if after != before:
                self._replaced = before
            self.peer, self._peer_clock, self.present = stamp.sender, stamp.clock, False
        self._peer_clock = max(self._peer_clock, stamp.clock)
        self.hear(stamp, now)

    def hear(self, stamp: Stamp, now: float) -> bool:
        """Whether the message is to be taken."""
        self.check(now)
        if (stamp.sender, stamp.receiver) != (self.peer, self.own):
            return False
        if not 0 <= now - stamp.echo <= self.silence:
            self.renew()  # which tells its sender not to wait
            return False
        self._echo = max(self._echo, stamp.echo)
        self.present = True
        return True
