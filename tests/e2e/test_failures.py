"""A failure is a comment that names the cause and the next step."""

from base64 import b64encode

from tests.standins.github import ALWAYS
from tests.support.deployment import DUMMY_API_KEY

from .traces import ask, lead


async def failure(issue, request):
    comment = await issue.comment(f"/crew {request}")
    reply = await issue.next_reply()
    await comment.gets_reaction("confused")
    assert "rocket" not in comment.bot_reactions
    assert reply.startswith("@operator")
    return reply


async def test_a_task_waits_for_a_missing_login_and_a_later_one_crashes(unstarted, issue):
    del unstarted.config["integrations"]["claude-code"]["env"]["ANTHROPIC_API_KEY"]
    await unstarted.start()
    comment = await issue.comment("/crew hello")
    notice = await issue.next_reply()
    assert "`claude-code` is not logged in" in notice
    assert "`crewline auth claude-code`" in notice

    unstarted.run("auth", "claude-code", "--stdin", stdin=DUMMY_API_KEY)
    assert "You said: hello" in await issue.next_reply()
    await comment.gets_reaction("rocket")
    await a_crash_is_reported_and_the_session_goes_on(unstarted, issue)


async def a_crash_is_reported_and_the_session_goes_on(crewline, issue):
    await ask(issue, "begin\nrun: echo kept > draft")
    session = lead(crewline)["session"]
    reply = await failure(issue, "fall over\ncrash:")
    assert "the agent crashed" in reply
    assert "`/crew carry on`" in reply
    assert (await ask(issue, "carry on\nrun: cat draft")).endswith("kept")
    assert lead(crewline)["session"] == session


async def test_the_time_limit_is_reported(unstarted, issue):
    unstarted.config["defaults"] = {"timeout_minutes": 0.01}
    await unstarted.start()
    reply = await failure(issue, "take your time\nsleep: 600")
    assert "time limit" in reply
    assert "defaults.timeout_minutes" in reply


async def test_a_refused_clone_is_reported_without_the_token(crewline, github, issue):
    github.faults.fail("GET", "/info/refs$", status=451, message="No access", times=ALWAYS)
    reply = await failure(issue, "hello")
    assert "could not be cloned" in reply
    assert "451" in reply

    github.faults.clear()
    assert "You said: again" in await ask(issue, "again")
    files = [path for path in crewline.home.root.rglob("*") if path.is_file()]
    posted = "".join(comment.body for comment in issue.comments).encode()
    everything = b"".join([posted, *(path.read_bytes() for path in files)])
    assert github.tokens
    for token in github.tokens:
        assert token.encode() not in everything
        assert b64encode(f"x-access-token:{token}".encode()) not in everything
