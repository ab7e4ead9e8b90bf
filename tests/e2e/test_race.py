"""From `/crew race` to one pull request, on real git and with a real check."""

import asyncio
import copy
import json

import pytest

from tests.e2e.test_pulls import commit, git, pulls, reply
from tests.support.waiting import eventually

CHECK = "test ! -e slow || sleep 600; test ! -e broken || { echo found-broken; exit 3; }"
WORDS = json.dumps({"title": "Add the good flag", "description": "It is good."})
LIMIT = "fail: rate_limit You've hit your session limit · resets in 3 hours"
PARTS = {
    "claude-code": [
        ("^add it", commit("good.py"), f"call: describe_attempt {WORDS}"),
        ("> FAILED test_red", commit("mended")),
        ("^An operator has reviewed", commit("renamed")),
    ],
    "codex": [("^add it", "run: touch broken"), ("made no commit", commit("bad.py"))],
    "spent": [("^add it", LIMIT)],
}


@pytest.fixture
async def crewline(unstarted, standin_agent, tmp_path):
    (folder := tmp_path / "cues").mkdir()
    integrations = unstarted.config["integrations"]
    usual = integrations["claude-code"] | {"kind": "claude-code"}
    usual["read"] = [str(folder), str(standin_agent.parent)]
    for name, parts in PARTS.items():
        cues = [{"when": when, "steps": steps, "say": f"By @{name}."} for when, *steps in parts]
        (folder / name).write_text(json.dumps(cues))
        integrations[name] = copy.deepcopy(usual)
        integrations[name]["env"]["STANDIN_CUES"] = str(folder / name)
    unstarted.config["repositories"] = {"acme/widgets": {"check": CHECK}}
    unstarted.config["github"] |= {"writes": {"burst": 80}, "overview": False}
    return unstarted


async def comparison(github, thread):
    def found():
        return [each for each in thread.replies if "attempts, each from" in each.body]

    await github.until(found, timeout=30)
    [posted] = found()
    return posted


def stages(crewline):
    return [row[0] for row in crewline.query("SELECT stage FROM races")]


async def test_the_picked_entrant_opens_the_pull_request_and_carries_on(
    crewline, github, repo, issue
):
    await crewline.start()
    await issue.comment("/crew race codex, claude-code/opus vs spent: add it")
    await eventually(lambda: crewline.query("SELECT 1 FROM tasks WHERE ended_at AND model NOTNULL"))
    crewline.kill()
    start = git(repo, "rev-parse", "main")
    await repo.commit({"later": "x\n"})
    await crewline.restart()
    posted = await comparison(github, issue)
    good, bad, spent = posted.body.split("\n**")[1:]
    assert all(part in good for part in ("2 · `claude-code/opus`", "✅", "in 1 file", "tokens"))
    assert "@claude-code" not in good
    assert all(part in bad for part in ("1 · `codex`", "exit status 3", "in 2 files"))
    assert all(part in spent for part in ("usage limit", "found-broken", "/crew pick 1 -->"))
    await github.until(lambda: "waits for your pick" in issue.dashboard)
    assert "has no change to pick" in await last_word(github, issue, "/crew pick 3")
    [(agent, session)] = crewline.query(
        "SELECT id, session ->> 'id' FROM agents WHERE group_id = 'widgets-1_try2'"
    )

    landed = github.faults.hang("POST", "/pulls$", stored=True)
    await posted.edit(posted.body.replace("[ ] Pick 2", "[x] Pick 2"))
    await github.until(lambda: landed.hits and pulls(repo))
    await crewline.restart()
    await github.until(lambda: any("Opened [#2]" in each.text for each in issue.replies))
    [pull] = pulls(repo)
    assert (pull.title, pull.pull.head) == ("Add the good flag", "crew/widgets-1")
    assert git(repo, "rev-parse", f"{pull.pull.head}^") == start
    assert "picked already" in await last_word(github, issue, "/crew pick 1")
    await github.until(lambda: "🏆" in posted.body and "[ ]" not in posted.body)

    said = await reply(pull, f"more\n{commit('more.py')}\nrun: git branch --show-current")
    assert "Pushed to [#2]" in said
    assert "crew/widgets-1" in said.split()
    await pull.finish_ci("failure", "FAILED test_red")
    assert "Pushed to [#2]" in await pull.next_reply()
    await pull.review("Rename it.", event="REQUEST_CHANGES")
    assert "Pushed to [#2]" in await pull.next_reply()
    files = git(repo, "ls-tree", "--name-only", pull.pull.head).split()
    assert {"good.py", "more.py", "mended", "renamed"} <= {*files} and "bad.py" not in files
    [group] = crewline.groups()
    assert [(each["id"], each["session"]) for each in group["agents"]] == [(agent, session)]

    workspaces = crewline.home.places.workspaces
    await eventually(lambda: [path.name for path in workspaces.glob("w*")] == ["widgets-1_try2"])
    [mirror] = crewline.home.places.mirrors.glob("[!.]*/objects")
    assert (mirror.parent / "refs/crewline/kept/widgets-1_try1").read_text()[:7] in bad
    assert (len(pulls(repo)), stages(crewline)) == (1, ["ended"])


async def last_word(github, thread, request):
    before = len(thread.replies)
    await thread.comment(request)
    await github.until(lambda: len(thread.replies) > before)
    return thread.replies[-1].text


async def test_races_that_end_with_no_pick(crewline, github, repo, control):
    public = github.add_repository("acme/open", private=False)
    crewline.config["repositories"]["acme/open"] = {"check": CHECK}
    await crewline.start()
    stopped, closed = await repo.open_issue(), await public.open_issue()

    async def mistakes_then_a_cancel_during_the_check():
        assert "takes 2 to 5" in await last_word(github, stopped, "/crew race codex add it")
        assert "no integration `gemini`" in await last_word(
            github, stopped, "/crew race gemini codex add it"
        )
        await stopped.comment(f"/crew race codex codex\n{commit('slow')}")
        await eventually(lambda: crewline.query("SELECT 1 FROM races WHERE race LIKE '%checking%'"))
        assert "a race here already" in await last_word(github, stopped, "/crew race codex codex x")
        assert "The race has ended" in await last_word(github, stopped, "/crew cancel")

    async def in_public_then_closed():
        await closed.comment(f"/crew race codex codex\n{commit('broken')}")
        posted = await comparison(github, closed)
        assert posted.body.count("exit status 3") == 2
        assert not any(word in posted.body for word in ("found-broken", "tokens", "$0"))
        await github.until(lambda: control.live_issues and control.live_issues[0].replies)
        assert all(w in control.live_issues[0].replies[0].text for w in ("found-broken", "tokens"))
        await closed.close()
        await github.until(lambda: "was closed" in posted.body and "[ ]" not in posted.body)

    await asyncio.gather(mistakes_then_a_cancel_during_the_check(), in_public_then_closed())
    await eventually(lambda: stages(crewline) == ["ended", "ended"])
    await eventually(lambda: not list(crewline.home.places.workspaces.glob("[!.]*")))
    assert not any("attempts" in each.text for each in stopped.replies)
    assert not pulls(repo)
