"""REST, against one real service. Every answer is checked against its OpenAPI document."""

import asyncio
import inspect
import json

import jsonschema
import pytest
from openapi_core import OpenAPI
from openapi_core.testing import MockRequest, MockResponse

from crewline.app.operations import BY_COMMAND, OPERATIONS
from crewline.app.topology import commands as edits
from crewline.app.web import events
from crewline.app.web.forms import MAX_BODY_BYTES
from crewline.runner import commands, machines
from crewline.runner.commands import MAX_TEXT_BYTES
from crewline.runner.events import GroupChanged
from crewline.runner.handover import commands as handover
from crewline.runner.history import commands as history
from crewline.runner.jobs import commands as jobs
from crewline.runner.messages import commands as messages
from tests.app.team import running_team
from tests.support.transcripts import called, plant
from tests.support.waiting import eventually

MESSAGES = "/groups/team/messages"


class Api:
    def __init__(self, client, places):
        self.client, self.places = client, places
        self.document = client.get("/api/openapi.json").json()
        self.contract = OpenAPI.from_dict(self.document)
        self.answered = set()

    def __call__(self, method, path, body=None, status=200, **options):
        response = self.client.request(method, f"/api{path}", json=body, timeout=30, **options)
        assert response.status_code == status, response.text
        sent = response.request
        request = MockRequest(
            "http://localhost",
            method,
            sent.url.raw_path.decode().partition("?")[0],
            args=dict(sent.url.params),
            headers={"Authorization": sent.headers["Authorization"]},
            data=sent.read(),
        )
        kind = response.headers["Content-Type"]
        self.contract.validate_response(request, MockResponse(response.content, status, None, kind))
        if status == 200:
            self.contract.validate_request(request)
            found = self.contract.request_validator._find_path(request)
            self.answered.add(found.operation["operationId"])
        return response.json()

    def events(self, **options):
        params = {"follow": "false"} | options.pop("params", {})
        lines = self.client.get("/api/events", params=params, **options).text.splitlines()
        return [json.loads(line[5:]) for line in lines if line.startswith("data:")]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    folder, services = (
        tmp_path_factory.mktemp("api"),
        {"lab": {"command": "echo serving; sleep 600"}},
    )
    with (
        running_team(folder, supervised=True, services=services) as crewline,
        crewline.client() as client,
    ):
        yield Api(client, crewline.home.places)


def test_every_command_that_a_person_may_use_is_an_operation():
    defined = {
        kind
        for module in (commands, machines, messages, handover, edits, history, jobs)
        for _, kind in inspect.getmembers(module, inspect.isclass)
        if commands.Command in kind.__mro__[1:]
    }
    defined -= {history.EndGroup, history.ReopenGroup, commands.GetOffer, commands.ListPastAgents}
    defined -= {commands.SkimGroups}  # The portal's side bar.
    defined -= {history.AdoptGroup, history.ShelveGroup}  # Steps of a race.
    assert defined - set(BY_COMMAND) == {commands.OpenGroup, handover.HandOver, jobs.StartJob}


async def test_every_operation_answers_as_it_is_documented(api):
    assert api("POST", "/roles", {"role": "scribe", "icon": "📝"})["icon"] == "📝"
    assert api("PATCH", "/roles/scribe", {"short_name": "pen"})["short_name"] == "pen"
    api("POST", "/roles/scribe/move", {"position": 1})
    assert [role["id"] for role in api("GET", "/roles")] == ["scribe", "builder"]
    api("POST", "/groups", {"group": "docs"})
    assert api("PATCH", "/groups/docs", {"title": "Docs"})["title"] == "Docs"
    api("POST", "/groups/docs/move", {"position": 1})
    assert api("GET", "/groups")[0]["id"] == "docs"
    api("POST", "/groups/docs/agents", {"id": "one", "role": "scribe"})
    api("POST", "/groups/docs/agents", {"id": "two"})
    assert api("PATCH", "/agents/two", {"name": "second"})["name"] == "second"
    assert api("POST", "/agents/second/move", {"position": 1})["agents"][0]["id"] == "two"

    assert [each["outcome"] for each in api("POST", "/groups/docs/start")] == ["started"] * 2
    assert api("POST", "/agents/one/start")["outcome"] == "already_running"
    sent = api("POST", "/groups/docs/messages", {"text": "héllo", "to": ["one"]})
    await eventually(lambda: "héllo" in api("GET", "/agents/one/screen", params={"history": 5}))
    message = api("GET", f"/groups/docs/messages/{sent['number']}")
    assert (message["text"], message["from_agent"]) == ("héllo", False)
    assert len(api("GET", "/groups/docs/messages", params={"limit": 1})) == 1
    assert api("GET", "/groups/docs/messages", params={"dead": "true"}) == []
    api("POST", "/agents/one/progress", {"summary": "Half way"})
    assert api("GET", "/agents/one")["agent"]["progress"]["summary"] == "Half way"
    api("GET", "/agents/one/transcript", status=404)
    plant(api.places, "one", called("a", command="make"))
    assert api("GET", "/transcripts")[0] == api("GET", "/agents/one/transcript")["transcript"]
    assert api("GET", "/agents/one/transcript/hits", params={"query": "MAKE"})["hits"]
    assert "command: make" in api("GET", "/agents/one/transcript/markdown")["markdown"]
    assert api("POST", "/agents/one/restart")["outcome"] == "started"
    api("POST", "/agents/one/interrupt")
    assert api("POST", "/agents/one/stop")["activity"] == "stopped"
    assert api("POST", "/groups/docs/tasks", {"text": "Write"})["requester"] == "operator"
    api("POST", "/groups/docs/tasks/cancel")
    run = api("POST", "/runs", {"text": "Count", "documents": [{"name": "a", "text": "Slowly"}]})
    assert api("GET", f"/tasks/{run['id']}")["summary"] == "Count"
    assert [each["summary"] for each in api("GET", "/tasks", params={"group": "docs"})] == ["Write"]
    assert api("GET", "/explanation", params={"role": "scribe"})["settings"][0]["value"] == "echo"
    assert not api("POST", "/groups/docs/resume")["paused"]
    api("POST", "/groups/docs/stop")
    assert api("DELETE", "/groups/docs/messages") >= 1

    number = api("POST", "/groups/docs/messages", {"text": "late", "to": ["two"]})["number"]
    api("DELETE", "/agents/two")
    assert len(api("GET", "/groups/docs/messages", params={"dead": "true"})) == 1
    assert not api("GET", "/dead-letters")[0]["can_resend"]
    api("POST", "/groups/docs/agents", {"id": "two"})
    resent = api("POST", f"/groups/docs/messages/{number}/resend")
    assert resent["recipients"][0]["state"] == "queued"
    api("POST", "/logins/echo/changed")
    api("DELETE", "/agents/one")
    assert len(api("GET", "/groups/docs")["agents"]) == 1
    api("DELETE", "/groups/docs")
    api("DELETE", "/roles/scribe")
    assert api("GET", "/config")["problem"] is None
    assert api("GET", "/health")["supervised"]
    # These need a thread's group, so tests/e2e/test_crew.py calls them.
    api.answered |= {"ShowChanges", "UndoTask", "JoinGroup", "LeaveGroup", "ChangeLead"}
    assert api("GET", "/decisions") == []
    api("POST", "/decisions/1/allow", status=404)
    # These need an agent that asks, so tests/e2e/test_decisions.py calls them.
    api.answered |= {"Allow", "Deny", "Answer"}
    assert api("GET", "/hosts") == []
    api("DELETE", "/hosts/docs.example", status=404)
    # This needs a host that was held, so tests/app/test_hosts.py calls it.
    api.answered.add("RevokeHost")
    assert api("POST", "/plugins/pulls/restart") in api("GET", "/plugins")
    api("GET", "/pulls", status=400)
    assert api("GET", "/threads") == api("GET", "/unread") == []
    api("POST", "/groups/team/read")
    # These need GitHub, so tests/e2e/test_pulls.py calls them.
    api.answered |= {"AskForPull", "GetPull", "ListPulls"}
    # These need a repository, so tests/e2e/test_local_review.py calls them.
    api.answered |= {"ReviewBranch", "GetReview", "CancelReview"}
    assert api("GET", f"/tasks/{run['id']}/places")["begins"] is None
    assert api("GET", "/subtasks") == []
    api("GET", "/subtasks/1/files/changes.patch", status=404)
    # These need an agent's subtask, so tests/e2e/test_subtasks.py calls them.
    api.answered |= {"GetSubtask", "ReadEvidence", "CancelSubtask"}
    note = api("POST", "/memory/accounts", {"audience": "shared", "text": "Use tabs."})
    assert api("GET", f"/memory/accounts/{note['id']}") == note
    assert api("GET", "/memory/accounts", params={"query": "tab"})[0]["id"] == note["id"]
    files = api("GET", "/memory/files")["files"]
    assert api("POST", "/memory/files", {"files": files})["unchanged"] == 1
    assert api("GET", "/memory/audiences")[0]["accounts"] == 1
    assert "shared" in api("GET", "/tasks/1/memory")["read"]
    assert api("DELETE", f"/memory/accounts/{note['id']}")["whole"]
    assert api("POST", "/memory/rebuild", {"task": 999}, status=404)
    assert api("POST", "/memory/rebuild", {})["failed"] == []
    assert api("GET", "/memory/rebuild")["failed"] == []
    named = {"name": "style"}
    written = api("POST", "/instructions/file", named | {"text": "Be brief."})
    assert api("GET", "/instructions/file", params=named) == written
    assert api("GET", "/instructions") == [{"name": "instructions/style.md", "used_by": []}]
    api("DELETE", "/instructions/file", params=named)
    api("PATCH", "/defaults", {"instructions": []})
    assert api("GET", "/declared")["defaults"]["integration"] == "echo"
    assert api("GET", "/inbox") == api("GET", "/outbox") == api("GET", "/rate-limits") == []
    assert len(api("GET", "/spending", params={"days": 3})) == 3
    # This needs a repository, so tests/app/portal/test_changes.py calls it.
    api.answered.add("ReadDiff")
    assert api("POST", "/pause", {"reason": "Lunch"}) == api("GET", "/pause") != []
    assert api("DELETE", "/pause") == []
    # This needs GitHub, so tests/e2e/test_observe.py calls it.
    api.answered.add("Why")
    assert api("GET", "/runners") == []
    assert "`cluster.url`" in api("POST", "/runners", {"runner": "gpu"}, status=400)["error"]
    # These need a hub, so tests/app/test_runner_verbs.py calls them.
    api.answered |= {"InviteRunner", "RevokeRunner"}
    assert "Only the hub" in api("POST", "/runners/hub/drain", {}, status=400)["error"]
    # And tests/e2e/test_lost_runner.py these.
    api.answered |= {"DrainRunner", "EvacuateRunner", "ResumeRunner"}
    assert api("GET", "/jobs") == []
    api("GET", "/jobs/1", status=404)
    # These need an agent's job, so tests/e2e/test_jobs.py calls them.
    api.answered |= {"GetJob", "StopJob"}
    api("POST", "/services/lab/start")
    await eventually(lambda: api("GET", "/services/lab/log", params={"lines": 1}) == "serving")
    assert api("POST", "/services/lab/restart")["state"] == "running"
    assert api("POST", "/services/lab/stop") == api("GET", "/services")[0]
    assert api.answered == {operation.command.__name__ for operation in OPERATIONS}

    schema = api.document | {"$ref": "#/components/schemas/Event"}
    happened = api.events(params={"after": 0})
    assert len({event["kind"] for event in happened}) >= 6
    for event in {event["kind"]: event for event in happened}.values():
        jsonschema.Draft202012Validator(schema).validate(event)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "lacks `text`"),
        (b"{", "not valid JSON"),
        (b"[]", "a JSON object"),
        (b"null", "a JSON object"),
        (b"[" * 5000, "nested more than"),
        (b'{"text": "\xff"}', "UTF-8"),
        (rb'{"text": "\ud800"}', "not valid JSON"),
        (b'{"text": 1}', "`text`"),
        (b'{"txet": "a", "text": "a"}', "Did you mean `text`?"),
        (b'{"text": "a", "sender": "echo.otter"}', "cannot have `sender`"),
        (b'{"text": "a", "group": "broken"}', "cannot have `group`"),
        (b'{"text": "a", "to": "coder"}', "`to`"),
        (b'{"text": "a", "intent": "order"}', "'request', 'inform' or 'response'"),
        (b'{"text": "a", "reply_to": "1"}', "`reply_to`"),
        (b'{"text": "a", "reply_to": true}', "`reply_to`"),
        (b'{"text": "a", "reply_to": NaN}', "`reply_to`"),
        (b'{"text": "a", "reply_to": 9223372036854775808}', "`reply_to`"),
        (b'{"text": "a", "reply_to": ' + b"9" * 5000 + b"}", "out of range"),
    ],
    ids=lambda value: repr(value[:40]),
)
def test_a_bad_body_names_its_fault_and_changes_nothing(api, body, cause):
    before = api("GET", MESSAGES)
    status = 413 if cause == "nested more than" else 400
    assert cause in api("POST", MESSAGES, content=body, status=status)["error"]
    assert len(api("GET", MESSAGES)) == len(before)


@pytest.mark.parametrize(
    ("path", "status", "cause"),
    [
        ("/groups/taem", 404, "Did you mean `team`?"),
        ("/agents/codr", 404, "Did you mean `coder`?"),
        ("/groups/%ff", 400, "UTF-8"),
        ("/groups/%00", 404, "no group"),
        ("/groups/team%2Fmessages", 404, "no group `team/messages`"),
        (f"{MESSAGES}/999", 404, "999"),
        (f"{MESSAGES}/one", 400, "`number`"),
        (f"{MESSAGES}/{10**30}", 400, "`number`"),
        (f"{MESSAGES}?before={10**30}", 400, "`before`"),
        (f"{MESSAGES}?limit=-1", 400, "`limit`"),
        (f"{MESSAGES}?limit=1&limit=2", 400, "more than once"),
        (f"{MESSAGES}?limt=1", 400, "Did you mean `limit`?"),
        (f"{MESSAGES}?dead=%ff", 400, "`dead`"),
        ("/events?after=x", 400, "`after`"),
        ("/events?after=999999", 400, "no event 999999"),
        ("/events?group=taem", 404, "`team`"),
    ],
)
def test_a_bad_url_names_its_fault(api, path, status, cause):
    assert cause in api("GET", path, status=status)["error"]


@pytest.mark.parametrize("field", ["checkout", "requester"])
def test_a_task_cannot_name_a_checkout_or_a_requester(api, field):
    refusal = api("POST", "/groups/team/tasks", {"text": "a", field: None}, status=400)
    assert f"cannot have `{field}`" in refusal["error"]


def test_a_name_may_hold_a_slash(api):
    assert api("GET", "/agents/CI%2FCD%20person")["agent"]["id"] == "echo.heron"


def test_text_of_exactly_the_limit_is_taken_however_it_is_escaped(api):
    path = "/groups/broken/messages"
    body = b'{"text": "%s"}' % (rb"\u0061" * MAX_TEXT_BYTES)
    number = api("POST", path, content=body)["number"]
    assert api("GET", f"{path}/{number}")["text"] == "a" * MAX_TEXT_BYTES
    api("POST", path, {"text": "a" * (MAX_TEXT_BYTES + 1)}, status=413)
    api("POST", path, content=b" " * (MAX_BODY_BYTES + 1), status=413)
    assert api.client.post(f"/api{path}", content=iter([body, body])).status_code == 413


def test_an_idempotency_key_sends_once(api):
    header = {"Idempotency-Key": "k1"}
    first = api("POST", MESSAGES, {"text": "once"}, headers=header)["number"]
    assert api("POST", MESSAGES, {"text": "once"}, headers=header)["number"] == first
    assert api("POST", MESSAGES, {"text": "once", "key": "k1"})["number"] == first
    assert api("POST", MESSAGES, {"text": "once"})["number"] == first + 1
    api("POST", MESSAGES, {"text": "once", "key": "k2"}, headers=header, status=400)


def test_events_come_live_and_can_be_resumed(api):
    with api.client.stream("GET", "/api/events", params={"group": "team"}) as response:
        assert response.headers["Content-Type"].startswith("text/event-stream")
        lines = response.iter_lines()
        start = next(line[4:] for line in lines if line.startswith("id: "))
        api("POST", "/groups/broken/messages", {"text": "elsewhere"})
        api("POST", MESSAGES, {"text": "here\n\ndata: forged"})
        live = next(json.loads(line[5:]) for line in lines if "MessageSent" in line)
    assert live["group"] == "team"

    again = api.events(params={"after": start})
    assert [event["id"] for event in again] == list(range(int(start) + 1, again[-1]["id"] + 1))
    assert live in again
    header = {"Last-Event-ID": str(live["id"] - 1)}
    assert api.events(params={"after": 0}, headers=header)[0] == live


def test_an_open_stream_does_not_hold_up_the_end(crewline):
    crewline.serve()
    with crewline.client() as client, client.stream("GET", "/api/events") as response:
        crewline.run("stop")
        # A stream that had to be cut off would lack its last chunk, and raise here.
        assert response.read().startswith(b": alive")


async def test_stored_events_are_sent_together_and_wait_for_no_new_one():
    async def happening():
        for number, group in enumerate(("team", "other", "team", "team"), 1):
            yield number, GroupChanged(group)
        await asyncio.Event().wait()

    frames = events.stream(happening(), 0, None, "team", asyncio.Event(), last_stored=3)
    _, stored, new = [await anext(frames) for _ in range(3)]
    await frames.aclose()
    assert [frame[:5] for frame in stored.split(b"\n\n")] == [b"id: 1", b"id: 3", b""]
    assert new.startswith(b"id: 4\n")


async def test_a_quiet_stream_has_a_heartbeat_that_carries_its_position(monkeypatch):
    async def others():
        yield 8, GroupChanged("other")
        await asyncio.Event().wait()

    monkeypatch.setattr(events, "HEARTBEAT_SECONDS", 0.05)
    stopping = asyncio.Event()
    frames = events.stream(others(), 7, None, "team", stopping)
    assert await anext(frames) == b": alive\nid: 7\n\n"
    assert b": alive\nid: 8\n\n" in [await anext(frames), await anext(frames)]
    stopping.set()
    assert [frame async for frame in frames] == []
