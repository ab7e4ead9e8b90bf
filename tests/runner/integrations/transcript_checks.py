"""What the contract suite expects of each CLI's own transcript."""

import re

from crewline.runner.transcripts.commands import LocateTask, ReadTranscript, SearchTranscript
from tests.support.waiting import eventually

_TOKEN = "ghp_" + "x1" * 18


async def entries_of(rig, task, until):
    """From the task's request on. A CLI writes its transcript a moment after it answers."""

    async def written():
        place = (await rig.do(LocateTask(task.id))).begins
        page = await rig.do(ReadTranscript(place.agent, place.session, after=place.position))
        return any(map(until, page.entries)) and page.entries

    return await eventually(written, timeout=30)


async def keeps_a_transcript(rig):
    file = rig.scratch / "note"
    steps = [f"edit: {file} old", f"edit: {file} old new", f"run: echo {_TOKEN} $((6*7)); exit 3"]
    request = "\n".join(["think: Let me see.", *steps])
    task = await rig.outcome(await rig.submit(request))
    asked, *rest, thought, answer = await entries_of(rig, task, lambda e: e.kind == "assistant")
    assert (asked.kind, asked.title) == ("user", "Task from operator")
    assert asked.text == request.replace(_TOKEN, "[redacted]")
    assert (thought.kind, thought.text) == ("reasoning", "Let me see.")
    assert answer.text.startswith("You said: think:")
    assert task.created_at < answer.at < task.ended_at + 5

    assert all(call.kind == "tool" and call.output is not None for call in rest)
    made, changed = (call.diff for call in rest if call.diff)
    assert "\n+old" in made
    assert "\n-old\n+new" in changed
    assert "@@ -1" in changed
    [failed] = [call for call in rest if call.failed]
    assert "exit 3" in failed.input
    # Copilot hides a token in an output by itself.
    assert re.search(r"(\[redacted\]|\*+) 42", failed.output), failed.output

    [hit] = (await rig.do(SearchTranscript(task.agent, "you said: HELLO"))).hits
    page = await rig.do(ReadTranscript(task.agent, before=hit.position))
    assert [(each.kind, each.text) for each in page.entries] == [("user", "hello")]
    assert (page.earlier, bool(page.later)) == (None, True)


async def transcript_shows_what_broke_in(rig):
    entries = (await rig.do(ReadTranscript((await rig.lead()).id, limit=200))).entries
    assert any((each.kind, each.text) == ("notice", "Interrupted.") for each in entries)
    heard = [each.text if each.kind == "user" else each.output or "" for each in entries]
    assert any("News for a busy agent" in each for each in heard)


async def transcript_shows_the_refusal(rig, task):
    *_, error = await entries_of(rig, task, lambda entry: entry.kind == "error")
    assert "Not today" in error.text
