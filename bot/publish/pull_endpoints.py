"""The GitHub requests behind each write on a pull request. A row's body holds its fields."""

import json

from crewline.bot.github import GitHub, Json, Refused, Repository
from crewline.bot.publish.endpoints import Endpoints
from crewline.bot.publish.pull_values import CheckRun
from crewline.bot.publish.splitting import abridged
from crewline.bot.publish.writes import Form, Write

_TO_DRAFT = """mutation($id: ID!) {
  done: convertPullRequestToDraft(input: {pullRequestId: $id}) { clientMutationId }
}"""
_TO_READY = """mutation($id: ID!) {
  done: markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId }
}"""
_RESOLVE = """mutation($id: ID!) {
  done: resolveReviewThread(input: {threadId: $id}) { clientMutationId }
}"""
_RERUN = {"label": "Re-run", "description": "Run this again", "identifier": "rerun"}


class PullEndpoints(Endpoints):
    def __init__(self, github: GitHub, repository: Repository) -> None:
        super().__init__(github, repository)
        self._owner = repository.full_name.partition("/")[0]

    async def post(self, write: Write, text: str) -> Json:
        fields, pull = json.loads(text), f"pulls/{write.number}"
        if "body" in fields:
            fields["body"] = f"{abridged(fields['body'])}\n\n{write.hidden_marker}"
        match write.form:
            case Form.PULL:
                return await self._open(write, fields)
            case Form.PULL_EDIT:
                return await self._send("PATCH", pull, **fields)
            case Form.REVIEW:
                for comment in fields["comments"]:
                    comment["body"] = abridged(comment["body"])
                return await self._send("POST", f"{pull}/reviews", **fields)
            case Form.CHECK_RUN:
                run = CheckRun(**fields)
                identity = {"head_sha": run.commit, "external_id": write.marker}
                return await self._send("POST", "check-runs", **identity, **_shown(run))
        found = await self._send("GET", pull)
        if write.form is Form.RESOLUTION:
            await self._mutate(_RESOLVE, fields["id"])
        elif found.get("draft", False) != fields["draft"]:
            await self._mutate(_TO_DRAFT if fields["draft"] else _TO_READY, found["node_id"])
        return found

    async def edit(self, write: Write, text: str) -> None:
        fields = _shown(CheckRun(**json.loads(text)))
        await self._send("PATCH", f"check-runs/{write.comment_id}", **fields)

    async def find(self, write: Write, text: str) -> Json | None:
        fields = json.loads(text)
        if write.form is Form.PULL:
            return await self._find_pull(write, fields)
        if write.form is Form.REVIEW:
            reviews = await self._list(f"pulls/{write.number}/reviews", {})
            return await self._own(reviews, lambda each: write.hidden_marker in each["body"])
        params = {"filter": "all", "app_id": str((await self._github.identity()).id)}
        runs = await self._list(f"commits/{fields['commit']}/check-runs", params, "check_runs")
        return next((run for run in runs if run["external_id"] == write.marker), None)

    async def _open(self, write: Write, fields: Json) -> Json:
        try:
            return await self._send("POST", "pulls", **fields)
        except Refused as refusal:
            is_second = refusal.status == 422 and "already exists" in refusal.message
            if is_second and (first := await self._find_pull(write, fields)):
                return first
            raise

    async def _find_pull(self, write: Write, fields: Json) -> Json | None:
        """By its marker even if it has been closed since, or by its branches if that is gone."""

        def is_it(pull: Json) -> bool:
            is_same = pull["state"] == "open" and pull["base"]["ref"] == fields["base"]
            return is_same or write.hidden_marker in (pull["body"] or "")

        head = fields["head"] if ":" in fields["head"] else f"{self._owner}:{fields['head']}"
        return await self._own(await self._list("pulls", {"head": head, "state": "all"}), is_it)

    async def _mutate(self, query: str, id: str) -> None:
        try:
            answer = await self._github.graphql(query, {"id": id}, installation=self._installation)
        except Refused as refusal:
            if refusal.status != 200:  # GraphQL's status for every refusal of its own.
                raise
            status = 403 if "not accessible" in refusal.message else 422
            raise Refused(status, refusal.message) from None
        if answer["done"] is None:
            raise Refused(404, "Not Found")


def _shown(run: CheckRun) -> Json:
    optional = {"conclusion": run.conclusion, "details_url": run.details_url}
    return {name: value for name, value in optional.items() if value} | {
        "name": run.name,
        "status": "completed" if run.conclusion else "in_progress",
        "output": {"title": run.title, "summary": abridged(run.summary)},
        "actions": [_RERUN] if run.rerun else [],
    }
