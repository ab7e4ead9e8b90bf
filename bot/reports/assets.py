"""The assets branch of the control repository. A path there names its content."""

import asyncio
from base64 import b64encode
from typing import Any

from crewline.bot.commands.order import Parts
from crewline.bot.commands.retrying import pause_after
from crewline.bot.github import GitHubError, Refused, Repository, Unavailable
from crewline.runner.errors import UserError

BRANCH = "crewline-assets"
_ABOUT = "Reports and files from Crewline's agents. Comments link to this branch's commits.\n"
_ATTEMPTS = 3
_PATIENCE_SECONDS = 45
"""CLIs give up on a tool call after a minute."""


class Assets:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts
        self._turn = asyncio.Lock()  # GitHub refuses parallel commits to one branch.

    async def put(self, path: str, content: bytes) -> str:
        """Returns a link that is pinned to a commit. Repeating it adds no commit."""
        settings = self._parts.settings
        control = self._parts.repositories.private_named(settings.control_repository)
        if control is None:
            raise UserError("there is no private control repository. Run `crewline doctor`.")
        try:
            async with self._turn:
                commit = await self._persist(control, path, content)
        except GitHubError as error:
            if isinstance(error, Refused) and "not accessible by integration" in error.message:
                raise UserError(
                    "the App lacks the permission `contents: write`. Run `crewline doctor`."
                ) from error
            raise UserError(f"{error}.") from error
        return f"{settings.url}/{control.full_name}/blob/{commit}/{path}"

    async def _persist(self, control: Repository, path: str, content: bytes) -> str:
        for failures in range(_ATTEMPTS - 1):
            try:
                return await self._commit(control, path, content)
            except (Unavailable, Refused) as error:
                # A commit soon after another can be made on the older head, and conflict.
                if isinstance(error, Refused) and error.status != 409:
                    raise
            await asyncio.sleep(pause_after(failures))
        return await self._commit(control, path, content)

    async def _commit(self, control: Repository, path: str, content: bytes) -> str:
        head = await self._head(control)
        try:
            return await self._add(control, path, content, branch=BRANCH)
        except Refused as error:
            # Only a file that is there already needs its `sha`.
            if error.status == 422 and '"sha"' in error.message:
                return head
            raise

    async def _head(self, control: Repository) -> str:
        try:
            ref = await self._call(control, "GET", f"/git/ref/heads/{BRANCH}")
            return str(ref["object"]["sha"])
        except Refused as error:
            if error.status == 409:  # An empty repository takes a file, but no branch.
                await self._add(control, "README.md", b"Crewline's control repository.\n")
            elif error.status != 404:
                raise
        entry = {"path": "README.md", "mode": "100644", "type": "blob", "content": _ABOUT}
        tree = await self._call(control, "POST", "/git/trees", tree=[entry])
        first = await self._call(
            control, "POST", "/git/commits", message="Start the assets", tree=tree["sha"]
        )
        await self._call(control, "POST", "/git/refs", ref=f"refs/heads/{BRANCH}", sha=first["sha"])
        return str(first["sha"])

    async def _add(self, control: Repository, path: str, content: bytes, **fields: str) -> str:
        fields |= {"message": f"Add {path}", "content": b64encode(content).decode()}
        added = await self._call(control, "PUT", f"/contents/{path}", **fields)
        return str(added["commit"]["sha"])

    async def _call(self, control: Repository, method: str, place: str, **fields: object) -> Any:
        if method != "GET" and not await self._parts.publisher.outbox.take_turn(_PATIENCE_SECONDS):
            raise UserError("the writes that GitHub allows are spent for now.")
        response = await self._parts.github.request(
            method, control.path + place, installation=control.installation, json=fields or None
        )
        return response.json()
