"""Between an audience's id and what a person calls it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from crewline.runner.memory.audiences import AUDIENCE
from crewline.runner.memory.values import PUBLIC, SHARED, group_audience, repository_audience
from crewline.runner.messages.envelope import one_line
from crewline.runner.names import unknown
from crewline.runner.pool.parts import Parts


@dataclass(frozen=True)
class Naming:
    parts: Parts
    repositories: Mapping[str, str]
    """Their names, by key."""

    @classmethod
    async def load(cls, parts: Parts) -> Self:
        local = await parts.db.all(
            "SELECT DISTINCT json_extract(checkout, '$.repository') AS key,"
            " json_extract(checkout, '$.name') FROM groups WHERE key LIKE 'local-%'"
        )
        return cls(parts, dict(map(tuple, local)) | parts.host.repository_names())

    def name(self, audience: str) -> str:
        kind, _, keys = audience.partition(":")
        code, *others = keys.removesuffix(PUBLIC).split("@")
        if kind != "repository" or not {code, *others} <= self.repositories.keys():
            return audience
        name = "@".join(self.repositories[key] for key in (code, *others))
        if others or audience == self._present(code):
            return name
        return f"{name} (while {'public' if keys.endswith(PUBLIC) else 'private'})"

    def _present(self, code: str, asked_in: str | None = None) -> str:
        return repository_audience(code, asked_in, public=self.parts.host.is_public(code))

    async def id(self, name: str) -> str:
        """A name that nothing reads is refused, since it is most likely a slip."""
        name, settings = name.strip(), self.parts.settings
        if name.startswith("/"):
            local = await self.parts.launcher.worksites.workspaces.repositories.open_local(name)
            return repository_audience(local.repository)
        if ":" in name and AUDIENCE.fullmatch(name):
            return name
        keys = {known.casefold(): key for key, known in self.repositories.items()}
        code, _, asked_in = name.casefold().partition("@")
        if code in keys and (not asked_in or asked_in in keys):
            return self._present(keys[code], keys.get(asked_in))
        entries = [each.memory for each in settings.repositories.values()]
        entries += [each.memory for each in settings.groups.values()]
        chosen = {each for entry in entries for each in (*entry.read, entry.write)}
        stored = await self.parts.db.all("SELECT id FROM memory_audiences WHERE id NOT LIKE '%:%'")
        plain = sorted(({SHARED, *chosen} - {"own", "none"}).union(id for [id] in stored))
        if name.lower() in plain:
            return name.lower()
        if name in settings.groups:
            return group_audience(name)
        known = [*plain, *self.repositories.values(), *settings.groups]
        raise unknown("audience", one_line(name), known)
