"""The GitHub requests behind each kind of write."""

from collections.abc import Callable

from crewline.bot.github import GitHub, Json, Repository, iso_time
from crewline.bot.intake.happenings import Kind
from crewline.bot.publish.writes import DASHBOARD_MARKER, Form, Write

_ADD_REACTION = """
mutation($subject: ID!, $content: ReactionContent!) {
  addReaction(input: {subjectId: $subject, content: $content}) { reaction { content } }
}
"""
_CLOCK_MARGIN = 24 * 3600


class Endpoints:
    def __init__(self, github: GitHub, repository: Repository) -> None:
        self._github = github
        self._path = repository.path
        self._installation = repository.installation

    async def react(self, write: Write, content: str) -> None:
        subject = write.subject
        assert subject is not None
        if subject.kind is Kind.REVIEW:  # REST cannot react to a review's body.
            variables = {"subject": subject.node_id, "content": content.upper()}
            await self._github.graphql(_ADD_REACTION, variables, installation=self._installation)
            return
        target = {
            Kind.COMMENT: f"issues/comments/{subject.object_id}",
            Kind.REVIEW_COMMENT: f"pulls/comments/{subject.object_id}",
        }.get(subject.kind, f"issues/{write.number}")
        await self._send("POST", f"{target}/reactions", content=content)

    async def post(self, write: Write, text: str) -> Json:
        body = f"{text}\n\n{write.hidden_marker}"
        if write.form is Form.ISSUE:
            return await self._send("POST", "issues", title=write.title, body=body)
        if first := await self._review_thread(write):
            path = f"pulls/{write.number}/comments/{first}/replies"
            return await self._send("POST", path, body=body)
        return await self._send("POST", f"issues/{write.number}/comments", body=body)

    async def edit(self, write: Write, text: str) -> None:
        body = f"{text}\n\n{write.hidden_marker}"
        target = write.number if write.is_issue_body else f"comments/{write.comment_id}"
        await self._send("PATCH", f"issues/{target}", body=body)

    async def find(self, write: Write, text: str) -> Json | None:
        """What an earlier `post` made."""
        params = {"since": iso_time(write.created_at + self._github.clock.offset - _CLOCK_MARGIN)}
        places = [f"issues/{write.number}/comments"]
        if write.form is Form.ISSUE:
            places, params["state"] = ["issues"], "all"
        elif write.subject and write.subject.kind is Kind.REVIEW_COMMENT:
            places.append(f"pulls/{write.number}/comments")
        items = [item for place in places for item in await self._list(place, params)]
        return await self._own(items, lambda item: write.hidden_marker in (item.get("body") or ""))

    async def find_dashboard(self, write: Write) -> Json | None:
        """The thread's, whichever row made it."""
        items = await self._list(f"issues/{write.number}/comments", {})
        return await self._own(items, lambda item: item["body"].startswith(DASHBOARD_MARKER))

    async def _own(self, items: list[Json], is_it: Callable[[Json], bool]) -> Json | None:
        """Anyone can copy a marker, so the author counts too."""
        bot = (await self._github.identity()).login
        own = (item for item in items if (item["user"] or {}).get("login") == bot)
        return next(filter(is_it, own), None)

    async def _review_thread(self, write: Write) -> int | None:
        """A reply must name its review thread's first comment. None if there is no such thread."""
        if write.subject is None or write.subject.kind is not Kind.REVIEW_COMMENT:
            return None
        listed = await self._list(f"pulls/{write.number}/comments", {})
        firsts = {item["id"]: item.get("in_reply_to_id") or item["id"] for item in listed}
        first: int | None = firsts.get(write.subject.object_id)
        return first if first in firsts else None

    async def _list(self, place: str, params: dict[str, str], key: str | None = None) -> list[Json]:
        path = f"{self._path}/{place}"
        pages = self._github.pages(path, installation=self._installation, params=params, key=key)
        return [item async for item in pages]

    async def _send(self, method: str, place: str, **fields: object) -> Json:
        response = await self._github.request(
            method, f"{self._path}/{place}", installation=self._installation, json=fields or None
        )
        answer: Json = response.json()
        return answer
