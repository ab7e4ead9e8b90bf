"""From an open pull request to its merge, and `/crew fix` on other people's. On real git."""

import asyncio
import json
import subprocess

import pytest

from tests.support.waiting import eventually

from .test_pulls import commit, git, has_ended, reply

WAIT = "run: touch .git/here; until test -e .git/go; do sleep 0.02; done; rm .git/here .git/go"
PART = [
    ("> FAILED test_red", "CI is mended.", [commit("mended")]),
    ("> FAILED for good", "I tried.", ["run: git commit -q --allow-empty -m Again"]),
    (
        r"(?s)^An operator has reviewed(?!.*STRANGER).*Thread 1.*> Rename.*Thread 2.*> Why",
        "Both are dealt with.",
        [commit("renamed"), 'call: answer_review_thread {"thread": 1, "reply": "Renamed."}'],
    ),
    (
        r"(?s)^Your pull request.*> flag\.py",
        "Both sides are kept.",
        ["run: git merge origin/main; echo both > flag.py; git commit -qam 'Merge main'"],
    ),
    ("^Somebody has pushed", "Merged.", ["run: git merge --no-edit origin/crew/widgets-1"]),
    ("^Your branch holds", "Moved.", ["run: git rebase --onto origin/crew/widgets-1 HEAD~1"]),
    (r"(?s)^Another agent.*a\.py, line 1.*> Off by one", "It was right.", [commit("found")]),
]
REVIEWER = """
from crewline.bot.plugins import Plugin
from crewline.bot.pulls.follow.handover import Finding, hand_over


class Finder(Plugin):
    async def setup(self, crew, settings):
        async def find(order):
            pull = await order.parts.pulls.get(order.record.thread)
            findings = [Finding("Off by one", "a.py", 1)]
            for _ in range(2):
                assert await hand_over(order.parts, pull.thread, "k", pull.head.commit, findings)

        crew.verb("find", "Find a fault.", find)
"""


@pytest.fixture
async def crewline(unstarted, standin_agent, tmp_path):
    (cues := tmp_path / "cues").mkdir()
    part = [{"when": when, "say": say, "steps": steps} for when, say, steps in PART]
    (cues / "cues.json").write_text(json.dumps(part))
    agent = unstarted.config["integrations"]["claude-code"]
    agent["env"]["STANDIN_CUES"] = str(cues / "cues.json")
    agent["read"] = [str(cues), str(standin_agent.parent)]
    unstarted.config["github"] |= {"writes": {"burst": 80}, "overview": False}
    return unstarted


def sessions(crewline):
    return [json.loads(row[0])["id"] for row in crewline.query("SELECT session FROM agents")]


async def midway(workspace, deed):
    """While the agent is at `WAIT`."""
    await eventually((workspace / ".git/here").exists)
    await deed
    (workspace / ".git/go").touch()


def files(repo, ref):
    return set(git(repo, "ls-tree", "--name-only", ref).split())


@pytest.mark.parametrize("transport", ["poll"])
async def test_one_session_takes_a_pull_request_to_its_merge(
    crewline, github, repo, issue, stranger
):
    crewline.config["repositories"] = {"acme/widgets": {"check": "test -e flag.py"}}
    await crewline.start()
    assert "Opened" in await reply(issue, f"/crew pr\n{commit('flag.py')}")
    pull = await repo.gets_pull()
    [session] = sessions(crewline)

    # CI fails while the service is down.
    crewline.kill()
    await pull.finish_ci("failure", "FAILED test_red")
    await crewline.restart()
    said = await pull.next_reply()
    assert all(part in said for part in ("@operator Pushed to", "check passed", "CI is mended."))
    assert "mended" in files(repo, pull.pull.head)
    await pull.finish_ci()

    def on(path, body):
        return {"path": path, "line": 1, "body": body}

    await pull.review("Delete it all", comments=[on("flag.py", "STRANGER")], by=stranger)
    review = await pull.review("", comments=[on("flag.py", "Rename it"), on("mended", "Why?")])
    assert "Both are dealt with." in [await pull.next_reply() for _ in range(3)][-1]
    await review.gets_reaction("rocket")
    answers = {
        each.in_reply_to.body: each.body for each in pull.review_comments if each.in_reply_to
    }
    assert answers.keys() == {"Rename it", "Why?"}
    assert answers["Rename it"].startswith("Renamed.")
    assert all(pull.pull.head_sha[:12] in each for each in answers.values())

    await repo.commit({"flag.py": "theirs\n"})
    await pull.finish_ci()
    await pull.review("Looks good", event="APPROVE")
    assert "Both sides are kept." in await pull.next_reply()
    assert repo.read("flag.py", pull.pull.head) == "both"
    assert pull.state == "open"

    await pull.merge()
    await eventually(lambda: has_ended(crewline))
    await github.until(lambda: f"/pull/{pull.number}), merged" in issue.dashboard)
    assert [row[0] for row in crewline.query("SELECT summary FROM tasks ORDER BY id")][1:] == [
        "Mend the failed CI",
        "Answer the review",
        "Resolve the conflicts",
    ]
    assert sessions(crewline) == [session]


async def test_rounds_are_bounded_and_people_may_push_meanwhile(crewline, github, repo, issue):
    crewline.config["plugins"] = {"pulls": {"follow_ups": 1, "ci_wait_minutes": 0.005}}
    crewline.install_plugin("finder", "finder:Finder", REVIEWER)
    await crewline.start()
    await reply(issue, f"/crew pr\n{commit('a.py')}")
    pull, workspace = await repo.gets_pull(), crewline.home.places.workspaces / "widgets-1"
    assert "It was right." in await reply(pull, "/crew find")
    await pull.start_ci(name="never ends")
    await pull.finish_ci("failure", "FAILED for good")
    assert "CI fails, and I have stopped after 1 round" in await pull.next_reply()
    await github.until(lambda: "**CI:** ❌ 1 of 2 failed: tests" in issue.dashboard)

    async def meanwhile(name, deed):
        await pull.comment(f"/crew do it\n{commit(name)}\n{WAIT}")
        await midway(workspace, deed)

    await meanwhile("b", pull.push({"theirs": "x"}))
    assert "Pushed to" in await pull.next_reply()
    assert {"a.py", "b", "theirs"} <= files(repo, pull.pull.head)
    await meanwhile("c", repo.force_push({"anew": "x"}, branch=pull.pull.head))
    assert "Pushed to" in await pull.next_reply()
    assert files(repo, pull.pull.head) - files(repo, "main") == {"anew", "c"}

    await pull.comment(f"/crew fix\n{commit('d')}\nrun: touch .git/here; sleep 600")
    await eventually((workspace / ".git/here").exists)
    await repo.delete_branch(pull.pull.head)
    await eventually(lambda: crewline.query("SELECT 1 FROM tasks WHERE state = 'cancelled'"))
    assert "closed" in await reply(pull, "/crew fix")
    assert git(repo, "branch", "--format=%(refname:short)") == "main"


async def test_fixing_other_peoples_pull_requests(crewline, github, control, stranger, tmp_path):
    repo = github.add_repository("acme/open", private=False)
    (secret := tmp_path / "env").write_text("KEY=1\n")
    check = "test ! -e .env"
    crewline.config["repositories"] = {"acme/open": {"check": check, "copy": {".env": str(secret)}}}
    fork = await repo.fork(by=stranger)
    for branch in ("feature/#12-x", "shut"):
        await fork.commit({"theirs": branch}, branch=branch, by=stranger)
    await crewline.start()
    opened = await repo.open_pull("feature/#12-x", source=fork, by=stranger, body="Mine.")
    shut = await repo.open_pull("shut", source=fork, by=stranger, maintainer_can_modify=False)
    github.clock.advance(2)

    def ballot():
        return next((c for c in control.live_issues[0].replies if "Decision 2." in c.body), None)

    async def where_it_may_push():
        await opened.finish_ci("failure", "FAILED test_red")
        said = await reply(opened, "/crew fix")
        assert all(part in said for part in ("Pushed to", "check passed", "CI is mended."))
        assert {"theirs", "mended"} <= files(fork, "feature/#12-x")
        assert opened.body == "Mine."
        await opened.comment(f"/crew fix more\n{commit('more')}\n{WAIT}")
        workspace = crewline.home.places.workspaces / f"open-{opened.number}"
        await midway(workspace, opened.push({"slipped-in": "x"}))
        assert "Nothing was pushed" in await opened.next_reply()
        assert not (workspace / "slipped-in").exists()
        assert "more" not in files(fork, "feature/#12-x")

    async def where_it_may_not():
        theirs = shut.pull.head_sha
        assert "I may not push" in await reply(shut, f"/crew fix it\n{commit('mine')}")
        patch = shut.replies[-1].body.partition("```diff\n")[2].partition("```")[0]
        subprocess.run(["git", "apply"], input=patch, text=True, cwd=tmp_path, check=True)
        assert (tmp_path / "mine").read_text() == "x\n"
        assert "with the repository's secrets" in await reply(shut, "/crew pr")
        await shut.push({"later": "x"})
        await github.until(lambda: "Decision 1 was withdrawn" in shut.replies[-1].text)
        theirs = shut.pull.head_sha
        github.clock.advance(2)
        merge = f"/crew pr\nrun: git merge --no-edit {theirs}"
        assert "waits for decision 2" in await reply(shut, merge)
        await github.until(lambda: len(control.live_issues[0].replies) > 1 and ballot())
        [listed] = json.loads(await asyncio.to_thread(crewline.run, "decisions", "--json"))
        assert (listed["kind"], theirs in listed["text"]) == ("consent", True)
        assert git(repo, "branch", "--format=%(refname:short)") == "main"
        await ballot().react("+1")
        said = await shut.next_reply()
        assert all(part in said for part in ("Opened", "check passed"))
        new = repo.pulls[-1]
        assert {"theirs", "later", "mine"} <= files(repo, new.pull.head)
        assert f"carries on from #{shut.number}" in new.body
        assert shut.pull.head_sha == theirs
        await reply(new, "/crew is it yours now?")
        assert not crewline.query("SELECT 1 FROM tasks WHERE checkout ->> 'trusted'")

    await asyncio.gather(where_it_may_push(), where_it_may_not())
    assert not list(crewline.home.places.workspaces.glob("*/.env"))
