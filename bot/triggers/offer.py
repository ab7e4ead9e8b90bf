"""Offers the issue forms to a repository as one pull request. Repeating it adds nothing."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from crewline.bot.github import GitHub, Json, Refused
from crewline.bot.triggers.templates import FOLDER
from crewline.runner.errors import UserError

BRANCH = "crewline/issue-forms"
TITLE = "Add issue forms for the crew"
BODY = (
    "With these forms, an operator can hand work to a coding agent from **New issue**, and choose"
    " its role and CLI. An issue that anyone else files starts nothing.\n\n"
    "After changing roles or integrations, run `crewline templates install` again."
)
_NEEDED = {"contents": "Contents", "pull_requests": "Pull requests"}


@dataclass(frozen=True)
class _Commit:
    sha: str
    tree: str


async def offer_forms(github: GitHub, full_name: str, forms: Mapping[str, str]) -> str:
    """Returns what to tell the user."""
    try:
        answer = await github.request("GET", f"/repos/{full_name}/installation", installation=None)
    except Refused as error:
        if error.status != 404:
            raise
        raise UserError(
            f"{full_name} does not exist, or the App is not installed on it. Install it at"
            f" {(await github.identity()).html_url}/installations/new"
        ) from error
    installation = answer.json()
    await _require_permissions(github, installation)
    return await _Offer(github, f"/repos/{full_name}", installation["id"], forms).make()


async def _require_permissions(github: GitHub, installation: Json) -> None:
    missing = [name for name in _NEEDED if installation["permissions"].get(name) != "write"]
    if not missing:
        return
    app = await github.identity()
    steps = [
        f"In the App's settings ({app.html_url}), under Permissions & events, set"
        f' {_NEEDED[name]} to "Read and write".'
        for name in missing
        if app.permissions.get(name) != "write"
    ]
    steps += [f"Accept the new permission at {installation['html_url']}", "Run this command again."]
    lacks = " and ".join(f"`{name}: write`" for name in missing)
    raise UserError(
        f"To open the pull request, the App needs the permission {lacks}. To grant it:\n"
        + "".join(f"  {number}. {step}\n" for number, step in enumerate(steps, 1))
        + "Or write the forms into your clone, and commit them yourself:\n"
        "  crewline templates install --into <folder>"
    )


@dataclass(frozen=True)
class _Offer:
    github: GitHub
    path: str
    installation: int
    forms: Mapping[str, str]

    async def make(self) -> str:
        repository = await self._call("GET", "")
        name, default = repository["full_name"], repository["default_branch"]
        if (base := await self._head(default)) is None:
            raise UserError(f"{name} has no commits yet. Push one, or use `--into <folder>`.")
        tree = await self._with_forms(base)
        if tree == base.tree:
            return f"{name} has these forms already."
        head = await self._head(BRANCH)
        ours = quote(f"{repository['owner']['login']}:{BRANCH}", safe="")
        pulls = await self._call("GET", f"/pulls?state=open&head={ours}")
        if head and pulls:
            # On top of the branch, which may hold other people's commits by now.
            tree = await self._with_forms(head)
            if tree == head.tree:
                return f"The forms wait to be merged: {pulls[0]['html_url']}"
            await self._commit(tree, [head], is_new=False)
            return f"Updated the forms in {pulls[0]['html_url']}"
        if head is None:
            await self._commit(tree, [base], is_new=True)
        elif head.tree != tree:
            # The branch of an earlier pull request. A merge moves it on and loses no commit.
            await self._commit(tree, [head, base], is_new=False)
        pull = await self._call("POST", "/pulls", title=TITLE, body=BODY, head=BRANCH, base=default)
        return f"Opened {pull['html_url']}\nMerge it, and the forms appear under New issue."

    async def _head(self, branch: str) -> _Commit | None:
        try:
            ref = await self._call("GET", f"/git/ref/heads/{quote(branch)}")
        except Refused as error:
            if error.status in (404, 409):  # 409 is an empty repository.
                return None
            raise
        commit = await self._call("GET", f"/git/commits/{ref['object']['sha']}")
        return _Commit(commit["sha"], commit["tree"]["sha"])

    async def _with_forms(self, commit: _Commit) -> str:
        entries = [
            {"path": (FOLDER / name).as_posix(), "mode": "100644", "type": "blob", "content": text}
            for name, text in self.forms.items()
        ]
        tree = await self._call("POST", "/git/trees", base_tree=commit.tree, tree=entries)
        return str(tree["sha"])

    async def _commit(self, tree: str, parents: list[_Commit], *, is_new: bool) -> None:
        shas = list(dict.fromkeys(parent.sha for parent in parents))
        commit = await self._call("POST", "/git/commits", message=TITLE, tree=tree, parents=shas)
        if is_new:
            await self._call("POST", "/git/refs", ref=f"refs/heads/{BRANCH}", sha=commit["sha"])
        else:
            await self._call("PATCH", f"/git/refs/heads/{BRANCH}", sha=commit["sha"])

    async def _call(self, method: str, place: str, **fields: object) -> Any:
        response = await self.github.request(
            method, self.path + place, installation=self.installation, json=fields or None
        )
        return response.json()
