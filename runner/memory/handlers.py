"""The commands on memory. They work while it is switched off, so that it can be looked after."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.memory import exchange, injection, ranking, store
from crewline.runner.memory.commands import (
    AddMemory,
    DropMemory,
    ExportMemory,
    GetAudiences,
    GetTaskMemory,
    ImportMemory,
    ListAudiences,
    ReadMemory,
    SearchMemory,
)
from crewline.runner.memory.naming import Naming
from crewline.runner.memory.search import search
from crewline.runner.memory.values import (
    MAX_FILES,
    NOTE,
    PUBLIC,
    Account,
    Audience,
    Audiences,
    Draft,
    Dropped,
    Exported,
    Hit,
    Imported,
    MemoryFile,
    TaskMemory,
)
from crewline.runner.messages.envelope import check_text, one_line
from crewline.runner.pool.parts import Parts


@dataclass(frozen=True)
class MemoryCommands:
    parts: Parts
    on_change: Callable[[], object]
    """An account may now lack its summary."""

    async def add(self, command: AddMemory) -> Account:
        check_text(command.text)
        naming = await Naming.load(self.parts)
        audience = await naming.id(command.audience)
        sources = (f"added by {command.author}", command.source or "")
        draft = Draft(audience, "", command.title, command.text, command.topics, (), sources)
        draft = store.checked(draft)
        group = NOTE + store.digest(draft.body)
        async with self.parts.db.write() as tx:
            tx.on_commit(self.on_change)
            # A note that began as this text may have been edited since, and must not be lost.
            while (old := await store.account_of(tx, audience, group)) and old.body != draft.body:
                group = NOTE + store.digest(group)
            if old:
                title, topics = command.title or old.title, old.topics + draft.topics
                draft = store.checked(replace(draft, title=title, topics=topics))
            await store.put_checked(tx, [replace(draft, group=group)])
            account = await store.read(tx, store.account_id(audience, group), None)
        return replace(account, audience_name=naming.name(audience))

    async def drop(self, command: DropMemory) -> Dropped:
        async with self.parts.db.write() as tx:
            tx.on_commit(self.on_change)
            account = await store.read(tx, command.account, command.within)
            return await store.drop(tx, account, command.containing)

    async def search(self, command: SearchMemory) -> tuple[Hit, ...]:
        naming, within = await Naming.load(self.parts), command.within
        if command.audience is not None:
            audience = await naming.id(command.audience)
            within = (audience,) if within is None or audience in within else ()
        hits = await search(self.parts.db, within, command.query, command.topic, command.limit)
        return tuple(replace(hit, audience_name=naming.name(hit.audience)) for hit in hits)

    async def read(self, command: ReadMemory) -> Account:
        account = await store.read(self.parts.db, command.account, command.within)
        naming = await Naming.load(self.parts)
        return replace(account, audience_name=naming.name(account.audience))

    async def list_audiences(self, command: ListAudiences) -> tuple[Audience, ...]:
        naming = await Naming.load(self.parts)
        rows = await self.parts.db.all("SELECT id, accounts FROM memory_audiences WHERE accounts")
        found = (Audience(id, naming.name(id), accounts) for id, accounts in rows)
        return tuple(sorted(found, key=lambda audience: audience.name))

    async def get_audiences(self, command: GetAudiences) -> Audiences:
        return await self.parts.records.of_group(command.group, command.checkout)

    async def get_task_memory(self, command: GetTaskMemory) -> TaskMemory:
        db, name = self.parts.db, (await Naming.load(self.parts)).name
        access = await self.parts.records.of_task(command.task)
        filled = (await ranking.scope_of(db, access.read)).numbers
        # Few private repositories have ever been public.
        unused = {a for a in access.read if a.removesuffix(PUBLIC) in set(access.read) - {a}}
        read = tuple(name(each) for each in access.read if each in filled or each not in unused)
        write = access.write and name(access.write)
        return TaskMemory(command.task, read, write, await injection.of_task(db, command.task))

    async def export(self, command: ExportMemory) -> Exported:
        naming = await Naming.load(self.parts)
        audience = None if command.audience is None else await naming.id(command.audience)
        rows = await self.parts.db.all(
            "SELECT * FROM memory_accounts WHERE id > ?1 AND (?2 IS NULL OR +audience = ?2)"
            " ORDER BY id LIMIT ?3",
            (command.after, audience, MAX_FILES),
        )
        accounts = [
            replace(store.account_from(row), audience_name=naming.name(row["audience"]))
            for row in rows
        ]
        files = await asyncio.to_thread(lambda: tuple(map(exchange.written, accounts)))
        return Exported(files, accounts[-1].id if len(accounts) == MAX_FILES else None)

    async def import_files(self, command: ImportMemory) -> Imported:
        if len(command.files) > MAX_FILES:
            raise TooLarge(f"One import takes up to {MAX_FILES} files.")
        naming = await Naming.load(self.parts)
        chosen = None if command.audience is None else await naming.id(command.audience)
        found: dict[str, exchange.Parsed] = {}
        entries = await asyncio.to_thread(lambda: list(map(_parsed, command.files)))
        for file, entry in zip(command.files, entries, strict=True):
            with _blaming(file):
                if not (chosen or entry.draft.audience):
                    raise UserError("It names no `audience`, and none was given.")
                audience = chosen or await naming.id(entry.draft.audience)
                if (id := store.account_id(audience, entry.draft.group)) in found:
                    raise UserError("Another of the files is of the same account.")
            found[id] = replace(entry, draft=replace(entry.draft, audience=audience))
        if command.rehearse:
            return Imported(0, 0, 0)
        async with self.parts.db.write() as tx:
            tx.on_commit(self.on_change)
            revisions = await store.put_checked(tx, [entry.draft for entry in found.values()])
            for id, entry in found.items():
                if entry.summary:
                    await store.put_summary(
                        tx, id, store.fingerprint_of(entry.draft), entry.summary
                    )
        added, unchanged = revisions.count(1), revisions.count(0)
        return Imported(added, len(revisions) - added - unchanged, unchanged)


def _parsed(file: MemoryFile) -> exchange.Parsed:
    with _blaming(file):
        return exchange.parsed(file)


@contextmanager
def _blaming(file: MemoryFile) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise type(error)(f"{one_line(file.name)}: {error}") from None
