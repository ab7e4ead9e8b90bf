import copy
import json

import pytest

from crewline.bot.intake import BadPayload, BadSignature, Kind, signatures
from tests.standins.github.webhooks import sign


@pytest.fixture
def send(rig, github):
    def send(body, event="issue_comment", signature=None):
        signature = sign(github.app.webhook_secret, body) if signature is None else signature
        return rig.intake.webhook({"X-GitHub-Event": event, "X-Hub-Signature-256": signature}, body)

    return send


def test_githubs_published_signature():
    digest = "757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    signatures.verify(b"It's a Secret to Everybody", f"sha256={digest}", b"Hello, World!")


@pytest.mark.parametrize("signature", ["", "sha256=", "sha1=00", "sha256=é", sign("other", b"{")])
async def test_the_signature_is_checked_before_the_body(send, signature):
    with pytest.raises(BadSignature):
        await send(b"{", signature=signature)


async def test_with_no_secret_everything_is_refused(stopped):
    (stopped.folder / "webhook-secret").unlink()
    async with stopped.open() as rig:
        with pytest.raises(BadSignature, match="No webhook secret"):
            await rig.intake.webhook({"X-Hub-Signature-256": sign("", b"{}")}, b"{}")


async def test_signed_nonsense_is_a_bad_payload(send):
    for body in (b"", b"{", b"[]", b"{}", b"\xff", b"[" * 100_000):
        with pytest.raises(BadPayload):
            await send(body)


async def test_no_wrong_field_crashes_or_spoils_the_inbox(rig, send, github, issue):
    github.webhooks.send_to(None)
    await issue.comment("hello")
    await rig.hear()
    payload = github.webhooks.deliveries[-1].payload
    fields = {
        "comment": ("id", "body", "user", "created_at", "node_id", "issue_url"),
        "issue": ("title", "labels", "user"),
        "repository": ("id", "full_name"),
    }
    for part, names in fields.items():
        for name in names:
            broken = copy.deepcopy(payload)
            broken[part][name] = [1]
            with pytest.raises(BadPayload):
                await send(json.dumps(broken).encode())
    assert await rig.said() == []


async def test_an_edit_that_names_no_sender_is_left_to_the_poll(rig, send, github, repo):
    await repo.commit({"a.py": "a\n"}, branch="fix")
    pull = await repo.open_pull("fix")
    github.webhooks.send_to(None)
    await pull.edit("/crew review")
    await rig.hear()
    payload = github.webhooks.deliveries[-1].payload
    del payload["sender"]  # GitHub's schema allows that for this action.
    await send(json.dumps(payload).encode(), "pull_request")
    await rig.poll()
    assert await rig.said() == [("operator", "/crew review")]


@pytest.mark.parametrize("event", ["ping", "star", ""])
async def test_other_events_are_accepted_and_ignored(rig, send, event):
    await send(b'{"zen": "Keep it logically awesome."}', event)
    assert await rig.inbox.pending() == []


@pytest.mark.parametrize("content_type", ["json", "form"])
async def test_a_webhook_is_stored_with_no_call_to_github(stopped, github, issue, content_type):
    github.app.hook_content_type = content_type
    async with stopped.open() as rig:
        github.webhooks.send_to(rig.intake.webhook)
        await issue.comment("/crew a+b & ü")
        await rig.hear()
        assert await rig.said() == [("operator", "/crew a+b & ü")]
        assert rig.repositories.named("ACME/widgets").id == github.repo.id
    assert not github.app_requests()


async def test_states_that_arrive_out_of_order_end_on_the_latest(rig, github, issue):
    github.webhooks.send_to(rig.intake.webhook)
    github.webhooks.hold()
    await issue.label("crew")
    rig.advance(2)
    await issue.close()
    github.webhooks.release(reverse=True)
    await rig.hear()
    assert [each.issue.open for each in await rig.happenings(Kind.STATE)] == [False]


async def test_access_events_update_the_repositories(rig, github, repo, control):
    github.webhooks.send_to(rig.intake.webhook)
    await repo.rename("gadgets")
    github.deselect(github.installation, control)
    await rig.hear()
    assert [each.full_name for each in rig.repositories.all()] == ["acme/gadgets"]
    github.suspend(github.installation)
    await rig.hear()
    assert rig.repositories.all() == []
