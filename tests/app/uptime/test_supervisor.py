import asyncio
import json
import os
import signal

from crewline.app.lock import running, supervisor_of
from crewline.app.uptime import alarms, incidents
from crewline.app.uptime.supervisor import pause_after
from tests.app.installation import API_KEY
from tests.support.waiting import eventually


async def test_a_service_that_dies_or_freezes_is_restarted_and_its_task_goes_on(
    crewline, github, issue, standin_agent
):
    home = crewline.home
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": API_KEY}}
    uptime = {"alarm_command": '{ echo "$CREWLINE_ALARM"; cat; } >> alarms', "keep_awake": False}
    sections = {"integrations": {"claude-code": agent}, "sandbox": "none"}
    crewline.connect(github, uptime=uptime, **sections)
    await asyncio.to_thread(crewline.run, "start", "--detach")
    began, go = crewline.folder / "began", crewline.folder / "go"
    await github.until(lambda: github.app_requests("GET", "/issues"))
    await issue.comment(f"/crew wait\nrun: echo >> {began}; until [ -e {go} ]; do sleep .05; done")
    await eventually(began.exists, timeout=60)

    async def succeeded(signal_number):
        before = running(home)
        os.kill(before.pid, signal_number)
        await eventually(lambda: running(home) not in (None, before), timeout=60)

    # The next service takes up the new limit, and says so before it answers.
    crewline.connect(github, uptime=uptime | {"stall_seconds": 1}, **sections)
    await succeeded(signal.SIGKILL)
    with crewline.client() as client:
        assert client.get("/api/health", timeout=60).json()["supervised"]
    crewline.connect(github, uptime=uptime, **sections)
    await succeeded(signal.SIGSTOP)

    def overview():
        return "".join(each.body for each in github.control.issues.values())

    await eventually(lambda: "event loop stood still for 1 s" in overview(), timeout=60)
    assert "killed" in overview()
    health = json.loads(await asyncio.to_thread(crewline.run, "health", "--json"))
    assert (health["state"], len(health["incidents"]) >= 2) == ("busy", True)
    assert (home.root / "alarms").read_text().startswith("down\nCrewline went down")
    go.touch()
    assert "You said" in await issue.next_reply()
    assert began.read_text() == "\n"

    await asyncio.to_thread(crewline.run, "stop")
    assert not (running(home) or supervisor_of(home))
    assert "Health: down" in crewline.run("health", status=1)


def test_the_pause_doubles_up_to_five_minutes():
    assert [pause_after(n) for n in (1, 2, 3, 4, 11, 10**6)] == [0, 1, 2, 4, 300, 300]


def test_a_row_of_like_failures_is_one_note_and_a_damaged_file_is_none(crewline):
    home = crewline.home.create()
    home.incidents_file.write_text('[{"at"')
    for reason, in_a_row in (("a", False), ("a", True), ("b", True), ("b", False)):
        incidents.record(home, reason, in_a_row=in_a_row)
    assert [(n.reason, n.times) for n in incidents.read(home)] == [("b", 1), ("b", 1), ("a", 2)]


def test_an_alarms_text_stays_text_and_a_bad_command_is_named(crewline, monkeypatch):
    home, text = crewline.home.create(), '$(touch made) "; touch made'
    assert alarms.sound(home, 'printf %s "$CREWLINE_ALARM_TEXT" > told', "test", text) is None
    assert (home.root / "told").read_text() == text
    assert not (home.root / "made").exists()
    assert "status 127" in alarms.sound(home, "no-such-program", "test", text)
    monkeypatch.setattr(alarms, "ALARM_SECONDS", 0.05)
    assert "had not ended" in alarms.sound(home, "sleep 60", "test", text)
