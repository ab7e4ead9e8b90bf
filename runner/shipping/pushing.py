"""Pushes from the mirror, without ever taking away what somebody else put on a branch."""

from dataclasses import dataclass

from crewline.runner.shipping.commands import PushCommit
from crewline.runner.shipping.paths import shown
from crewline.runner.shipping.store import Store
from crewline.runner.shipping.values import PushRefused, Refusal
from crewline.runner.storage import Database, Schema

SCHEMA = Schema(
    "pushes",
    [
        """
        CREATE TABLE pushes (
            repository TEXT NOT NULL,
            branch TEXT NOT NULL,
            before TEXT NOT NULL,
            after TEXT NOT NULL,
            PRIMARY KEY (repository, branch, before, after)
        ) WITHOUT ROWID;
        """
    ],
)


@dataclass(frozen=True)
class BranchRecord:
    """What Crewline pushed to one branch. It is written first, so a crash loses none of it."""

    db: Database
    store: Store
    command: PushCommit

    async def has_landed(self, tip: str | None) -> bool:
        commit, expected = self.command.commit, self.command.expected
        if tip is None or tip == commit:
            return tip == commit
        return tip != expected and await self.store.contains(tip, commit)

    async def allow(self, tip: str | None) -> None:
        """Raise `PushRefused`, unless the commit may take the place of `tip`."""
        expected, branch = self.command.expected, shown(self.command.branch)
        if tip is None:
            if expected:
                why = f"The branch {branch} has been deleted, so nothing was pushed."
                raise PushRefused(Refusal.GONE, why)
            return
        pushes = await self._pushes()
        is_own = any(after == tip for _, after in pushes)
        if expected is None and not is_own:
            why = f"There is a branch {branch} already, which Crewline did not leave as it is."
            raise PushRefused(Refusal.MOVED, f"{why} Delete or rename it, and ask again.")
        if expected and tip != expected and not await self._follows(tip, expected, is_own):
            why = f"Somebody has force-pushed {branch}, to {tip[:12]}, so nothing was pushed."
            raise PushRefused(Refusal.MOVED, why)
        if lost := await self._others_lost(tip, pushes):
            why = f"{branch} has commits of somebody else's, such as {lost[:12]}, that the push"
            why += f" would remove. Build on {tip[:12]}, and do not rewrite what is in it."
            raise PushRefused(Refusal.OVERWRITES if tip == expected else Refusal.MOVED, why)

    async def intend(self, tip: str | None) -> None:
        async with self.db.write() as tx:
            values = (*self._key, tip or "", self.command.commit)
            await tx.run("INSERT OR IGNORE INTO pushes VALUES (?, ?, ?, ?)", values)

    @property
    def _key(self) -> tuple[str, str]:
        return self.command.to or self.command.repository, self.command.branch

    async def _pushes(self) -> list[tuple[str, str]]:
        query = "SELECT before, after FROM pushes WHERE repository = ? AND branch = ?"
        return [(row["before"], row["after"]) for row in await self.db.all(query, self._key)]

    async def _follows(self, tip: str, expected: str, is_own: bool) -> bool:
        """If it does not, a push could bring back what a person took off the branch."""
        if await self.store.resolve(expected) != [expected]:
            return False
        if await self.store.contains(tip, expected):
            return True
        return is_own and not await self.store.contains(expected, tip)

    async def _others_lost(self, tip: str, pushes: list[tuple[str, str]]) -> str | None:
        listing = ("rev-list", "--ignore-missing", f"^{self.command.commit}")
        lost = await self.store.words(*listing, tip, "--")
        for before, after in pushes if lost else ():
            span = (after, f"^{before}") if before else (after,)
            own = set(await self.store.words(*listing, *span, "--"))
            lost = [commit for commit in lost if commit not in own]
        return lost[0] if lost else None
