"""The CLI's and REST's commands. A request enters the inbox, and goes on as a comment would."""

import asyncio
import re
import secrets
from dataclasses import replace
from itertools import count

from crewline.bot.commands import built_calls, issues, ledger
from crewline.bot.commands.order import Parts
from crewline.bot.commands.parsing import Call
from crewline.bot.coordinator import codebase
from crewline.bot.github import GitHubError, Repository, Thread, User
from crewline.bot.intake import Happening, Kind, payloads
from crewline.bot.intake.ids import id_for
from crewline.bot.overview.links import to_thread
from crewline.bot.pulls import store
from crewline.bot.pulls.commands import AskForPull, GetPull, ListPulls, PullState
from crewline.bot.pulls.description import plain_title
from crewline.bot.pulls.values import Proposal
from crewline.runner.commands import MAX_TEXT_BYTES
from crewline.runner.decisions.commands import ListDecisions
from crewline.runner.errors import NotFound, TooLarge, UserError

_WHERE = re.compile(
    r"(?:https?://[^/\s]+/)?([\w-]+/[\w.-]+?)(?:\.git)?(?:(?:#|/issues/|/pull/)([0-9]{1,9}))?"
    r"/?(?:#issuecomment-\d+)?"
)
_LISTED = 100
_LONGEST_SHOWN = 12_000
_PATIENCE_SECONDS = 25


class Counter:
    def __init__(self, parts: Parts | None) -> None:
        self._given = parts

    async def ask(self, command: AskForPull) -> PullState:
        if not (where := _WHERE.fullmatch(command.where.strip())):
            raise UserError("Name an issue as `owner/name#12`, or a repository as `owner/name`.")
        if len(command.text.encode(errors="replace")) > MAX_TEXT_BYTES:
            raise TooLarge("A request takes up to 1 MiB.")
        if not (where[2] or command.text.strip()):
            raise UserError("Say what to do, or name an issue that does.")
        key = command.key or secrets.token_hex(8)
        id = id_for(f"pr:{key}")
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                number = int(where[2]) if where[2] else None
                return await self._hand_in(id, where[1], number, command.text.strip())
        except GitHubError as error:
            raise UserError(f"{error}. Check {where[0]}, and the App's access to it.") from error
        except TimeoutError:
            raise UserError(f"GitHub is slow. Ask again with the key `{key}`.") from None

    async def get(self, command: GetPull) -> PullState:
        if (proposal := await store.proposal(self._parts.db, command.group)) is None:
            raise NotFound(f"`{command.group[:100]}` has not been asked for a pull request.")
        return await self._state(proposal)

    async def list(self, _command: ListPulls) -> tuple[PullState, ...]:
        proposals = await store.newest_proposals(self._parts.db, _LISTED)
        return tuple([await self._state(proposal) for proposal in proposals])

    @property
    def _parts(self) -> Parts:
        if self._given is None:
            raise UserError("Pull requests need a GitHub App. Run `crewline setup`.")
        return self._given

    async def _hand_in(self, id: int, name: str, number: int | None, text: str) -> PullState:
        parts = self._parts
        code = await issues.installed(parts, name)
        home, operator = code, await self._operator(code)
        if is_new := number is None:
            home = self._private_place(code)
            number = await self._open_issue(id, home, code, text)
        assert number is not None
        found = await issues.read(parts, home, f"{home.path}/issues/{number}")
        issue = payloads.issue_body(home.id, found)
        calls, now = built_calls.dump([Call("pr", text)]), int(parts.github.clock.now())
        order = Happening(Kind.DELEGATION, issue.thread, id, "", None, operator, calls, now, now)
        async with parts.db.write() as tx:
            if is_new:
                await codebase.settle(tx, issue.thread, code.id)
            await parts.inbox.add(tx, [replace(order, issue=issue.issue)])
        return await self._started(order)

    async def _started(self, order: Happening) -> PullState:
        parts, key = self._parts, f"{order.subject}:0"
        waiting = "SELECT 1 FROM inbox WHERE subject = ? AND outcome IS NULL"
        for looks in count():
            if not await parts.db.one(waiting, (order.subject,)):
                break
            await asyncio.sleep(min(0.01 * 2**looks, 1))
        record = (await ledger.find(parts.db, key)).get(key)
        binding = record and parts.threads.find(record.thread)
        if not (record and binding and record.state is ledger.State.DONE):
            raise UserError(f"It did not start. {to_thread(parts, order.thread)} says why.")
        for decision in await parts.runner.execute(ListDecisions(binding.group)):
            if (decision.kind, decision.task_key) == ("consent", key):
                raise UserError(
                    f"That is an outsider's code, so it waits for decision {decision.number}."
                    " Read it with `crewline decisions`."
                )
        return await self.get(GetPull(binding.group))

    async def _operator(self, repository: Repository) -> User:
        """Whoever holds the service's token acts as the first operator who is listed by id."""
        parts, ids = self._parts, self._parts.settings.operators.users
        user = User.parse(await issues.read(parts, repository, f"/user/{ids[0]}")) if ids else None
        if user is None:
            raise UserError("The commits need an author: list one in `github.operators.users`.")
        return user

    def _private_place(self, code: Repository) -> Repository:
        """For the issue, which shows the request."""
        control = self._parts.repositories.private_named(self._parts.settings.control_repository)
        if control or code.private:
            return control or code
        raise UserError(
            f"{code.full_name} is public, and there is no private control repository to report in."
            " Name one of its issues."
        )

    async def _open_issue(self, id: int, home: Repository, code: Repository, text: str) -> int:
        parts, key = self._parts, f"pr:{id}"
        output = parts.publisher.filter
        title = plain_title(text.partition("\n")[0], output) or "Open a pull request"
        shown = output.markdown(text if len(text) <= _LONGEST_SHOWN else title)
        body = f"Repository: {code.full_name}\n\n{shown}"
        return await issues.open_issue(parts, home, key, title, body, longest_pause=1)

    async def _state(self, proposal: Proposal) -> PullState:
        parts, number, proof = self._parts, proposal.number, proposal.proof
        shipment = await store.latest(parts.db, proposal.group)
        assert shipment is not None
        code = parts.repositories.get(proposal.repository)
        binding = parts.threads.find(Thread(proposal.repository, number)) if number else None
        return PullState(
            group=proposal.group,
            issue=to_thread(parts, proposal.home) or "",
            stage=shipment.stage.value,
            outcome=shipment.ending and shipment.ending.value,
            problem=shipment.problem,
            rounds=shipment.rounds,
            number=number,
            url=f"{parts.settings.url}/{code.full_name}/pull/{number}" if code and number else None,
            branch=proposal.branch,
            is_open=bool(binding and binding.is_open),
            is_merged=proposal.is_merged,
            is_draft=proposal.drafted,
            commit=proof.commit if proof else None,
            check=proof.check if proof else None,
        )
