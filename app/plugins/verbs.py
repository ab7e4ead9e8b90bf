"""A plugin's comment verbs. Loaded only with a bot."""

import json
from collections.abc import Awaitable, Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from crewline.app.plugins.guard import Guard, NotRunning, PluginFailed
from crewline.bot.commands.language import VERBS
from crewline.bot.commands.order import Order, Parts
from crewline.bot.commands.verbs import Lookup, Verb
from crewline.bot.github import Refused, Thread
from crewline.bot.plugins.crew import Limited
from crewline.bot.plugins.settings import EVERYDAY_VERBS, OWN_VERBS
from crewline.runner.errors import UserError
from crewline.runner.storage import Database, Schema

SCHEMA = Schema(
    "plugin_verbs", ["CREATE TABLE plugin_verbs (plugin TEXT PRIMARY KEY, forms TEXT NOT NULL)"]
)

LOOKUP_SECONDS = 10.0

_WORDS = "abcdefghijklmnopqrstuvwxyz-"


class Verbs:
    """One plugin's. While it is not running, its forms stay in the language and say so."""

    def __init__(
        self,
        plugin: str,
        db: Database,
        settled: Callable[[], Awaitable[None]],
        refusal: Callable[[], UserError],
    ) -> None:
        self._plugin = plugin
        self._db = db
        self._settled = settled
        self._refusal = refusal
        self._forms: list[str] = []

    async def recall(self) -> None:
        """Hold the forms of its last start, which it may not get as far as this time."""
        await self._db.migrate(SCHEMA)
        row = await self._db.one("SELECT forms FROM plugin_verbs WHERE plugin = ?", (self._plugin,))
        self._forms = json.loads(row["forms"]) if row else []
        for form in (*OWN_VERBS.get(self._plugin, ()), *self._forms):
            if (held := VERBS.get(name := form.split()[0])) is None or held.plugin == self._plugin:
                is_task = bool(held and held.is_task)
                expected = _never if name in EVERYDAY_VERBS else None
                verb = Verb(form, name, "", self._refuse, is_task, {}, expected)
                VERBS[name] = replace(verb, plugin=self._plugin, is_listed=False)

    async def remember(self, verbs: Sequence[Limited[Verb]]) -> None:
        forms = [each.function.form for each in verbs]
        names = [form.partition(" ")[0] for form in forms]
        for name in names:
            if not name or name.strip(_WORDS):
                raise UserError(f"`{name}` cannot be a verb: use lower-case letters and `-`.")
            if names.count(name) > 1 or not self._may_take(name):
                raise UserError(f"There is a verb `{name}` already.")
        if forms != self._forms:
            async with self._db.write() as tx:
                values = (self._plugin, json.dumps(forms))
                await tx.run("REPLACE INTO plugin_verbs VALUES (?, ?)", values)

    @contextmanager
    def spoken(self, verbs: Sequence[Limited[Verb]], guard: Guard) -> Iterator[None]:
        guarded = {each.function.form.split()[0]: self._guarded(each, guard) for each in verbs}
        if taken := [name for name in guarded if not self._may_take(name)]:
            raise UserError(f"There is a verb `{taken[0]}` already.")
        self.forget()
        VERBS.update(guarded)
        try:
            yield
        finally:
            for name, verb in guarded.items():
                VERBS[name] = replace(verb, handler=self._refuse, is_listed=False)

    def forget(self) -> None:
        for name in [name for name, verb in VERBS.items() if verb.plugin == self._plugin]:
            del VERBS[name]

    def _may_take(self, name: str) -> bool:
        for plugin, forms in OWN_VERBS.items():
            if any(form.split()[0] == name for form in forms):
                return plugin == self._plugin
        held = VERBS.get(name)
        return held is None or held.plugin == self._plugin or not held.is_listed

    def _guarded(self, limited: Limited[Verb], guard: Guard) -> Verb:
        verb = limited.function
        name = verb.form.split()[0]
        part = f"verb {name}"

        async def answer(order: Order) -> str | None:
            reply = await verb.handler(order)
            if not isinstance(reply, str | None):
                raise TypeError("A verb's handler should return text or None.")
            return reply

        async def handle(order: Order) -> str | None:
            try:
                call = partial(answer, order)
                return await guard.call(part, call, limited.limit, (UserError, Refused))
            except NotRunning:
                return await self._refuse(order)

        def looked_up(look_up: Lookup[Any], otherwise: Collection[str] | bool) -> Lookup[Any]:
            async def look(parts: Parts, thread: Thread) -> Any:
                try:
                    call = partial(look_up, parts, thread)
                    return await guard.call(f"names of {part}", call, LOOKUP_SECONDS)
                except (PluginFailed, NotRunning):
                    return otherwise

            return look

        return replace(
            verb,
            handler=handle,
            names={slot: looked_up(each, ()) for slot, each in verb.names.items()},
            expected=verb.expected and looked_up(verb.expected, name not in EVERYDAY_VERBS),
            plugin=self._plugin,
        )

    async def _refuse(self, order: Order) -> str | None:
        """Unless it is only restarting. If the service stops, the next start has the order."""
        await self._settled()
        verb = VERBS.get(order.record.call.verb)
        if verb is None or not verb.is_listed:
            raise self._refusal()
        return await verb.handler(order)


async def _never(_parts: Parts, _thread: Thread) -> bool:
    return False
