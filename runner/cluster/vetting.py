"""A runner may speak only of its own groups, agents and tasks. Else it could answer anywhere."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from crewline.runner.cluster import remote_tasks
from crewline.runner.cluster.directory import Directory, Member, Misplaced
from crewline.runner.cluster.nested import records_in
from crewline.runner.decisions.values import Decision
from crewline.runner.jobs.values import Job
from crewline.runner.storage import Reader
from crewline.runner.values import Agent, Group, Task

_SUBTASK_GROUP = re.compile(r"sub_(\d{1,18})_\d{1,18}", re.ASCII)
_OWN_KEY = re.compile(r"(?:decision:|subtask:(?:sub_)?)(\d{1,18})(?:\Z|[:_])", re.ASCII)
"""The keys that a runner makes itself hold one of its ids. The hub gave it any other."""


@dataclass(frozen=True)
class Vetting:
    member: Member
    directory: Directory
    db: Reader
    declared: Mapping[str, str]
    """The group of each agent that `config.yaml` declares."""

    def is_placed(self, group: str) -> bool:
        return self.directory.runner_of(group) == self.member.name

    def may_make(self, group: str) -> bool:
        """Whether that is the name of one of its subtasks' groups, of which the hub hears later."""
        name = _SUBTASK_GROUP.fullmatch(group)
        is_free = self.directory.runner_of(group) is None
        return bool(name and is_free and self.member.has_id(int(name[1])))

    async def check(self, value: object, *, takes_keys: bool = False) -> None:
        """Raises `Misplaced`. With `takes_keys`, a key that the hub has never given is refused too.

        An event makes a key the runner's. Anything else may name one that the hub has forgotten.
        """
        for record in records_in(value):
            match record:
                case Task():
                    self._require(record.group, ids=(record.id, record.parent))
                    await self.require_key(record.key, must_be_given=takes_keys)
                    await self.require_owner(record.owner, record.data)
                case Decision():
                    if record.group or record.top or record.kind != "network":
                        self._require(record.group, record.top)
                    self._require(ids=(record.number,))
                    await self.require_key(record.task_key, must_be_given=takes_keys)
                case Job():
                    self._require(record.group, ids=(record.id, record.task))
                case Group():
                    self._require(record.id, record.parent, record.top)
                case Agent():
                    self._require(record.group)
                    self._require_agent(record)
                case _ if isinstance(group := getattr(record, "group", None), str):
                    self._require(group or None)

    def _require(self, *groups: str | None, ids: Collection[int | None] = ()) -> None:
        for group in groups:
            if group is not None and not (self.is_placed(group) or self.may_make(group)):
                raise self._misplaced(f"the group `{group[:80]}`")
        for id in ids:
            if id is not None and not self.member.has_id(id):
                raise self._misplaced("a number")

    def _require_agent(self, agent: Agent) -> None:
        """Commands find an agent by its id, so one of a standing group misleads none."""
        placement = self.directory.placement(agent.group)
        maker = self.directory.runner_of_agent(agent.id)
        is_own = agent.id not in self.declared and maker == self.member.name
        if not is_own and not (placement and placement.standing):
            raise self._misplaced(f"the agent `{agent.id[:80]}`")

    async def require_key(self, key: str | None, *, must_be_given: bool = True) -> None:
        if key is None:
            return
        if own := _OWN_KEY.match(key):
            if self.member.has_id(int(own[1])):
                return
            must_be_given = True  # It came with a group that has moved.
        row = await self.db.one("SELECT group_id FROM remote_keys WHERE key = ?", (key,))
        if not (self.is_placed(row["group_id"]) if row else not must_be_given):
            raise self._misplaced("a request")

    async def require_owner(self, owner: str | None, data: str) -> None:
        """A plugin trusts its tasks' data, so that must be what the hub gave this runner."""
        if owner is None:
            return
        if not any(map(self.is_placed, await remote_tasks.entrusted_to(self.db, owner, data))):
            raise self._misplaced("a plugin's task")

    def _misplaced(self, what: str) -> Misplaced:
        return Misplaced(f"The runner `{self.member.name}` spoke of {what}, which is not its own.")
