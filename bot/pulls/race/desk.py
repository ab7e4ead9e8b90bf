"""What operators do to a race: start it, pick from it, and end it."""

from collections.abc import Callable
from dataclasses import replace

from crewline.bot.briefing.rendering import compiled
from crewline.bot.commands.ledger import Record
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.verbs import task_for
from crewline.bot.coordinator.names import is_coordinator
from crewline.bot.intake import Entry, Kind
from crewline.bot.plugins import Crew
from crewline.bot.pulls import store as pulls
from crewline.bot.pulls.race import board, rules, store, wording
from crewline.bot.pulls.race.referee import Referee
from crewline.bot.pulls.race.values import Ending, Entrant, Race, Stage
from crewline.bot.pulls.site import Site
from crewline.bot.pulls.values import Proposal, Shipment
from crewline.bot.pulls.values import Stage as Shipping
from crewline.runner.commands import GetGroup, GetOffer, OpenGroup, SubmitTask
from crewline.runner.errors import Unreachable, UserError
from crewline.runner.history.commands import AdoptGroup
from crewline.runner.locks import Locks
from crewline.runner.shipping.commands import FetchCommits
from crewline.runner.skills import skill_text
from crewline.runner.tasks.commands import ExplainRole
from crewline.runner.values import Document


def proposal_for(race: Race) -> Proposal:
    return Proposal(race.group, race.home, replace(race.checkout, commit=None))


class Desk:
    """A thread's calls come one at a time, but news of its closing comes beside them."""

    def __init__(
        self, crew: Crew, parts: Parts, referee: Referee, ship: Callable[[], None]
    ) -> None:
        self._crew = crew
        self._parts = parts
        self._referee = referee
        self._ship = ship
        self._turns = Locks()

    async def start(self, order: Order) -> None:
        async with self._turns[order.binding.group]:
            race = await store.latest(self._parts.db, order.binding.group)
            if race is None or race.key != order.record.key:
                await self._admit(order, race)
            task = await task_for(order)
            if race is None or race.key != order.record.key:
                race = await self._enter(order, task, race)
            try:
                if race.is_open:
                    await self._send_off(race, task)
            except Unreachable:
                raise  # The order is given again, and takes the race up.
            except Exception:
                await self._end(race, Ending.STOPPED)
                raise
        await self._crew.redraw(race.home)

    async def pick(self, order: Order) -> None:
        parts, key, number = self._parts, order.record.key, int(order.args["n"])
        async with self._turns[order.binding.group]:
            if (race := await store.latest(parts.db, order.binding.group)) is None:
                raise UserError(wording.NO_RACE)
            if race.ended_by == key:
                return
            winner = await self._eligible(race, number)
            await parts.runner.execute(AdoptGroup(winner.group))
            group = await parts.runner.execute(GetGroup(race.group))
            # A red check is run again, so that the failure goes back to the agent.
            proof = winner.proof if winner.proof and not winner.proof.is_red else None
            shipment = Shipment(key, race.group, key, True, Shipping.COLLECTING, winner.tasks)
            words = {"title": winner.title, "description": winner.description}
            async with parts.db.write() as tx:
                await pulls.propose(tx, proposal_for(race))
                await pulls.amend(tx, race.group, **words)
                await pulls.add(tx, replace(shipment, proof=proof))
                await store.amend(tx, race.key, had_work=group.last_task is not None)
                await board.conclude(parts, tx, race, Ending.PICKED, key, number)
                tx.on_commit(self._ship)
                tx.on_commit(self._referee.wake)

    async def stop(self, order: Order, has_tasks: bool) -> str | None:
        """One that only waits for a pick outlasts a stop that was meant for other work."""
        async with self._turns[order.binding.group]:
            if (race := await store.latest(self._parts.db, order.binding.group)) is None:
                return None
            if race.stage is Stage.RUNNING or (race.is_open and not has_tasks):
                await self._end(race, Ending.STOPPED, order.record.key)
            elif race.ended_by != order.record.key:
                return None
        return wording.WAS_STOPPED

    async def give_up(self, group: str, withdrawn: Record) -> None:
        async with self._turns[group]:
            race = await store.latest(self._parts.db, group)
            if race and race.is_open and race.key == withdrawn.key:
                await self._end(race, Ending.STOPPED)

    async def overhear(self, entry: Entry) -> None:
        news = entry.happening
        is_closed = news.kind is Kind.STATE and news.issue is not None and not news.issue.open
        binding = self._parts.threads.find(news.thread)
        if binding and (is_closed or news.deleted is Kind.ISSUE):
            async with self._turns[binding.own_group]:
                race = await store.latest(self._parts.db, binding.own_group)
                if race and race.is_open and race.home == news.thread and race.entry < entry.id:
                    await self._end(race, Ending.CLOSED)

    async def _admit(self, order: Order, earlier: Race | None) -> None:
        binding, targets = order.binding, order.args["targets"].split()
        if binding.standing or binding.is_pull or is_coordinator(binding.group):
            raise UserError(wording.NOT_HERE)
        known = (await self._parts.runner.execute(GetOffer())).integrations
        for name in (target.partition("/")[0] for target in targets):
            if name not in known:
                raise UserError(wording.unknown_target(name, known))
        if not 2 <= len(targets) <= rules.MOST_ENTRANTS:
            raise UserError(wording.wrong_count(known))
        if not binding.is_open:
            raise UserError(wording.IS_CLOSED)
        if earlier and earlier.is_open:
            raise UserError(wording.ONE_AT_A_TIME)
        if self._parts.threads.open_pull(binding.group):
            raise UserError(wording.HAS_A_PULL)

    async def _enter(self, order: Order, task: SubmitTask, earlier: Race | None) -> Race:
        runner, key, targets = self._parts.runner, order.record.key, order.args["targets"].split()
        for target in targets:
            await runner.execute(ExplainRole(await self._role(task.group), target))
        assert task.checkout is not None
        if (start := (await runner.execute(FetchCommits(task.checkout))).base) is None:
            raise UserError(wording.IS_EMPTY)
        first = earlier.entrants[-1].number + 1 if earlier else 1
        # What follows a slash tells the tasks of one call apart.
        entrants = tuple(
            Entrant(number, target, rules.side_group(task.group, number), f"{key}/try-{number}")
            for number, target in enumerate(targets, first)
        )
        home, checkout = order.record.thread, replace(task.checkout, commit=start)
        race = Race(key, order.entry.id, task.group, home, task.requester, checkout, entrants)
        async with self._parts.db.write() as tx:
            await store.add(tx, race)
            tx.on_commit(self._referee.wake)
        return race

    async def _send_off(self, race: Race, task: SubmitTask) -> None:
        home, role = self._crew.home, await self._role(race.group)
        brief = Document("race", compiled(skill_text("race", home)).render(base=race.checkout.base))
        documents = (brief, *Site.of(self._parts, proposal_for(race)).cautions(home))
        task = replace(task, checkout=race.checkout, documents=documents)
        for each in race.entrants:
            title = f"Entrant {each.number} of a race in {race.group}"
            await self._crew.runner.execute(
                OpenGroup(each.group, title, role, each.target, race.group)
            )
            if not each.tasks:
                await self._crew.submit(replace(task, group=each.group, key=each.task))

    async def _role(self, group: str) -> str | None:
        """The winner takes the lead's place, so all have its role."""
        lead = (await self._parts.runner.execute(GetGroup(group))).agents[0]
        return lead.role.id if lead.role else None

    async def _eligible(self, race: Race, number: int) -> Entrant:
        parts, entrant = self._parts, race.entrant(number)
        if race.stage is Stage.RUNNING:
            raise UserError(wording.NOT_YET)
        if not (race.is_open and entrant and entrant.can_win):
            raise UserError(wording.cannot_pick(race, number))
        if parts.threads.open_pull(race.group):
            raise UserError(wording.HAS_A_PULL)
        group = await parts.runner.execute(GetGroup(race.group))
        shipment = await pulls.latest(parts.db, race.group)
        if group.open_tasks or group.jobs or (shipment and shipment.stage is not Shipping.ENDED):
            raise UserError(wording.IS_BUSY)
        return entrant

    async def _end(self, race: Race, ending: Ending, by: str | None = None) -> None:
        async with self._parts.db.write() as tx:
            await board.conclude(self._parts, tx, race, ending, by)
            tx.on_commit(lambda: self._referee.call_off(race.key))
