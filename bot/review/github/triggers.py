"""What starts a review: an operator's command or label, or a change of the pull request."""

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import replace

from crewline.bot.briefing.cleaner import clean_line
from crewline.bot.briefing.whole import whole_discussion
from crewline.bot.commands.checkouts import checkout_for, situated
from crewline.bot.commands.order import Order
from crewline.bot.commands.retrying import patiently, pause_after
from crewline.bot.github import Json, Refused, Thread, User, timestamp
from crewline.bot.github.pulls import Pull
from crewline.bot.intake import Happening, Kind
from crewline.bot.intake.happenings import Act
from crewline.bot.publish import Subject
from crewline.bot.review.github import rules, store, wording
from crewline.bot.review.github.site import Site
from crewline.bot.review.github.values import Asker, Run
from crewline.bot.triggers.labels import standing_labelling
from crewline.runner.errors import UserError
from crewline.runner.shipping.commands import FetchCommits, ReadDiff
from crewline.runner.values import Checkout

COMMAND = "/crew review"

_LOOKS = 6


class Triggers:
    def __init__(self, site: Site, wake: Callable[[Thread], None]) -> None:
        self._site = site
        self._parts = site.parts
        self._wake = wake

    async def ask(self, order: Order) -> None:
        """No filter applies. An outsider's head is pinned to what the operator could have seen."""
        if not order.binding.is_pull:
            raise UserError(wording.NOT_A_PULL)
        if not order.binding.is_open:
            raise UserError(wording.CLOSED)
        text, checkout = order.entry.happening, await checkout_for(order)
        subject = Subject.of(text)
        asker = Asker(subject, order.operator.login)
        run = Run(f"review:{order.record.key}", text.thread, checkout, (asker,), order.text)
        if not checkout.trusted:
            run = replace(run, description=await self._as_it_stood(order))
        async with self._parts.db.write() as tx:
            await store.add(tx, run)
        self._wake(text.thread)

    async def notice(self, number: int, state: Happening) -> None:
        """The inbox's entry with that number, which tells of a pull request's state."""
        site, thread, acts = self._site, state.thread, [deed.act for deed in state.deeds]
        policy = site.policy(thread)
        labels = {(deed.label or "").casefold() for deed in state.deeds}
        if "label" in policy.triggers and policy.label.casefold() in labels:
            await self._take_label(state, policy.label.casefold())
        if Act.NOTICED in acts and "push" in policy.triggers and await self._was_pushed(state):
            acts.append(Act.PUSHED)
        if not rules.is_triggered(policy, acts, is_crews=True):
            return
        pull = await site.pull(thread)
        if Act.OPENED in acts and await site.is_by_app(pull):
            await self._until_joined(thread)
        if checkout := await self.wanted(pull, acts):
            await self._parts.threads.bind(site.repository(thread), state)
            is_push = Act.PUSHED in acts
            await self.follow(f"review:entry:{number}", thread, checkout, is_push=is_push)

    async def wanted(self, pull: Pull, acts: Collection[Act]) -> Checkout | None:
        """Its present head, if these deeds have that reviewed without a request."""
        site, operators = self._site, self._parts.operators
        repository, policy = site.repository(pull.thread), site.policy(pull.thread)
        binding = self._parts.threads.find(pull.thread)
        if not rules.is_triggered(policy, acts, is_crews=bool(binding and binding.joined)):
            return None
        is_operators = await operators.include(repository, pull.author)
        owner = (pull.head.full_name or "").partition("/")[0]
        is_trusted = not pull.is_from_fork or bool(
            is_operators and pull.author and pull.author.login == owner
        )
        is_own = is_operators or await site.is_by_app(pull)
        if not rules.passes(policy, pull, is_own=is_own, is_trusted=is_trusted):
            return None
        head = Checkout(str(repository.id), pull.base.name, pull.ref, pull.head.commit, is_trusted)
        checkout = await situated(self._parts, head, repository, pull.thread, pull.thread)
        is_wanted = not policy.paths or await self._touches(policy.paths, checkout)
        return checkout if is_wanted else None

    async def follow(self, key: str, thread: Thread, checkout: Checkout, *, is_push: bool) -> None:
        """The first push of a burst starts at once. One that overtakes a review waits for more."""
        settled = time.time() + self._site.policy(thread).settle_seconds if is_push else 0
        async with self._parts.db.write() as tx:
            running = await store.open_runs(tx, thread)
            last = running[-1:] or (await store.posted_runs(tx, thread))[:1]
            if last and last[0].covers(checkout.commit, checkout.base):
                return
            starts_at = settled if running else 0
            await store.add(tx, Run(key, thread, checkout, starts_at=starts_at, settles_at=settled))
        self._wake(thread)

    async def _was_pushed(self, state: Happening) -> bool:
        """Of a pull request from before the first start, a poll has no earlier head to go by."""
        parts, repository = self._parts, self._site.repository(state.thread)
        head = (await self._site.pull(state.thread)).head
        path, params = (
            f"/repositories/{head.repository}/activity",
            {"ref": f"refs/heads/{head.name}"},
        )
        try:
            pushes = await patiently(
                lambda: parts.github.page(path, installation=repository.installation, params=params)
            )
        except Refused:  # A fork that is private or gone.
            return False
        since = max(parts.inbox.started_at, repository.added_at)
        return any(timestamp(push["timestamp"]) >= since for push in pushes.items[:1])

    async def _as_it_stood(self, order: Order) -> str:
        github, command = self._parts.github, order.entry.happening
        whole = await patiently(lambda: whole_discussion(github, order.repository, command))
        bodies = (each.body for each in whole.remarks if each.kind is Kind.ISSUE)
        return f"{clean_line(whole.title or '')}\n\n{next(bodies, None) or ''}"

    async def _touches(self, patterns: list[str], checkout: Checkout) -> bool:
        runner, head = self._parts.runner, checkout.commit or ""
        try:
            base = (await runner.execute(FetchCommits(checkout))).merge_base
            diff = await runner.execute(ReadDiff(checkout.repository, base, head, hunks=False))
        except UserError:
            return True  # The review tries again, and says so if it cannot fetch either.
        paths = (path for file in diff.files for path in (file.path, file.old_path) if path)
        return rules.touches(patterns, paths)

    async def _until_joined(self, thread: Thread) -> None:
        """GitHub can tell of the crew's new pull request before that has joined its group."""
        for looks in range(_LOOKS + 2):
            if (binding := self._parts.threads.find(thread)) and binding.joined:
                return
            await asyncio.sleep(0.05 * 2**looks)

    async def _take_label(self, state: Happening, label: str) -> None:
        """It enters the inbox as a command by whoever added it, given at that moment."""
        for looks in range(_LOOKS):  # The list of events may lag behind the label.
            if event := standing_labelling(await patiently(lambda: self._events(state)), label):
                break
            await asyncio.sleep(pause_after(looks))
        else:
            return
        actor, at = User.parse(event["actor"]), timestamp(event["created_at"])
        thread, ids = state.thread, (event["id"], event["node_id"])
        request = Happening(Kind.LABEL, thread, *ids, actor, actor, COMMAND, at, at, url=state.url)
        async with self._parts.db.write() as tx:
            await self._parts.inbox.add(tx, [replace(request, issue=state.issue)])

    async def _events(self, state: Happening) -> list[Json]:
        repository = self._site.repository(state.thread)
        path = f"{repository.path}/issues/{state.thread.number}/events"
        listing = self._parts.github.pages(path, installation=repository.installation)
        return [event async for event in listing]
