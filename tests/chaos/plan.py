"""What a seed stands for: who writes what and where, and what goes wrong meanwhile."""

from dataclasses import dataclass, field
from random import Random

OPERATORS = {"task": 60, "slow task": 10, "pr": 5, "status": 10}
INTRUSIONS = {"stranger's task": 6, "stranger's pr": 3, "stranger's stop": 3, "forged edit": 3}
KILLS = {"kill the service": 2, "kill tmux": 1, "kill an agent": 5}
CLUSTER_KILLS = {
    "kill the service": 2,
    "kill the broker": 2,
    "kill a runner": 3,
    "cut a runner off": 4,
}
"""No agent is killed, so each command must run exactly once, and succeed."""
MISHAPS = {
    "drop deliveries": 3,
    "drop deliveries unlogged": 2,
    "double deliveries": 3,
    "redeliver": 3,
    "reorder deliveries": 3,
    "fail requests": 3,
    "fail a write that landed": 4,
    "fail a pull request that landed": 1,
    "cut off a write that landed": 2,
    "fail a push": 1,
    "rate-limit": 1,
    "use up the quota": 1,
    "expire tokens": 1,
}


@dataclass
class Command:
    number: int
    kind: str
    thread: int
    troubles: list[str] = field(default_factory=list)
    """They begin as it is written."""
    comment: object = None

    @property
    def word(self):
        """Found in its text, in its answer and in the file that it commits, and nowhere else."""
        return f"{'job' if self.kind in OPERATORS else 'intrusion'}{self.number:06}"

    @property
    def text(self):
        word = self.word
        commit = f"run: echo > {word}; git add {word}; git commit -qm 'Add a file'"
        match self.kind:
            case "pr" | "stranger's pr":
                return f"/crew pr {word}\n{commit}"
            case "slow task":
                return f"/crew {word}\nsleep: 0.5"
            case "status":
                return "/crew status"
            case "stranger's stop":
                return "/crew stop"
        return f"/crew {word}"


def plan(seed, commands, threads, kills, mishaps, victims=KILLS):
    random = Random(seed)
    kinds = _deal(random, OPERATORS | INTRUSIONS, commands)
    planned = [Command(n, kind, random.randrange(threads)) for n, kind in enumerate(kinds)]
    for trouble in [*_deal(random, victims, kills), *_deal(random, MISHAPS, mishaps)]:
        random.choice(planned).troubles.append(trouble)
    return planned


def _deal(random, weights, count):
    """One of each comes first, so that a short run has every kind too."""
    more = random.choices(list(weights), list(weights.values()), k=max(0, count - len(weights)))
    dealt = [*weights, *more][:count]
    random.shuffle(dealt)
    return dealt
