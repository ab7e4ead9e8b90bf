"""What the hub last heard of the groups elsewhere. Lists ask no runner, so none holds them up."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import TypeAdapter

from crewline.runner.cluster.directory import Directory
from crewline.runner.cluster.reports import View
from crewline.runner.decisions.values import Decision
from crewline.runner.storage import Reader, Transaction
from crewline.runner.values import Activity, Agent

_VIEW = TypeAdapter(View)
_DECISIONS = TypeAdapter(tuple[Decision, ...])
_AT_WORK = (Activity.STARTING, Activity.WORKING, Activity.STUCK)


class Replica:
    def __init__(self, directory: Directory) -> None:
        self._directory = directory
        self.views: dict[str, View] = {}
        self._live = defaultdict[str, dict[str, View]](dict)
        """By runner, those that are not over."""
        self._asking: dict[str, tuple[Decision, ...]] = {}
        self._services_asking: dict[str, tuple[Decision, ...]] = {}

    async def load(self, db: Reader) -> None:
        for [view] in await db.all(
            "SELECT view FROM placements WHERE view NOT NULL ORDER BY rowid"
        ):
            self._note(_VIEW.validate_json(view))
        for name, stored in await db.all("SELECT name, service_decisions FROM runners"):
            self._services_asking[name] = _DECISIONS.validate_json(stored)

    async def put(self, tx: Transaction, runner: str, view: View) -> None:
        view = replace(view, group=replace(view.group, runner=runner))
        await tx.run(
            "UPDATE placements SET view = ? WHERE group_id = ?",
            (_VIEW.dump_json(view), view.group.id),
        )
        tx.on_commit(lambda: self._note(view))

    async def drop(self, tx: Transaction, group: str) -> None:
        await tx.run("UPDATE placements SET view = NULL WHERE group_id = ?", (group,))
        tx.on_commit(lambda: self._forget(group))

    async def put_service_decisions(
        self, tx: Transaction, runner: str, decisions: tuple[Decision, ...]
    ) -> None:
        stored = _DECISIONS.dump_json(decisions)
        await tx.run("UPDATE runners SET service_decisions = ? WHERE name = ?", (stored, runner))
        tx.on_commit(lambda: self._services_asking.update({runner: decisions}))

    def live(self, runner: str) -> Sequence[View]:
        return list(self._live[runner].values())

    def at_work(self, runner: str) -> int:
        groups = [view.group for view in self.live(runner)]
        agents = sum(agent.activity in _AT_WORK for group in groups for agent in group.agents)
        return agents + sum(len(group.jobs) for group in groups)

    def decisions(self, group: str | None) -> list[Decision]:
        if group is None:
            lists = [*self._asking.values(), *self._services_asking.values()]
            return [decision for each in lists for decision in each]
        family = (self._asking.get(name, ()) for name in (group, *self._directory.below(group)))
        return [each for asked in family for each in asked if group in (each.group, each.top)]

    def agents(self) -> Iterator[Agent]:
        for view in self.views.values():
            yield from view.group.agents

    def agents_below(self, group: str) -> Iterator[Agent]:
        """Of its side groups, past ones too."""
        for name in self._directory.below(group):
            if view := self.views.get(name):
                yield from (*view.past_agents, *view.group.agents)

    def _note(self, view: View) -> None:
        group = view.group
        self._unlist(group.id)
        self.views[group.id] = view
        if not view.is_over and not (group.parent and group.disposable and not group.open_tasks):
            self._live[str(group.runner)][group.id] = view
        if view.decisions:
            self._asking[group.id] = view.decisions

    def _forget(self, group: str) -> None:
        self._unlist(group)
        self.views.pop(group, None)

    def _unlist(self, group: str) -> None:
        if old := self.views.get(group):
            self._live[str(old.group.runner)].pop(group, None)
            self._asking.pop(group, None)
