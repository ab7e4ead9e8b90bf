"""From `/crew pr` to a pull request, on real git and with a real check."""

import asyncio
import json
import subprocess

import pytest

from tests.support.waiting import eventually

CHECK = "test ! -e slow || sleep 600; test ! -e broken || { echo found-broken; exit 3; }"
BASE = "größe/#1$(id)"
TEMPLATE = "## What\n<!-- One line. -->\n\n## Testing\n"
MENDING = [
    {
        "when": "found-broken",
        "steps": ["run: test -e stubborn || { git rm -q broken && git commit -qm Mend; }"],
        "say": "I did what I could.",
    },
    {"when": "share no history", "steps": ["run: git rebase origin/main"], "say": "Rebased."},
]


@pytest.fixture
async def crewline(unstarted, standin_agent, tmp_path):
    (cues := tmp_path / "cues").mkdir()
    (cues / "cues.json").write_text(json.dumps(MENDING))
    agent = unstarted.config["integrations"]["claude-code"]
    agent["env"]["STANDIN_CUES"] = str(cues / "cues.json")
    agent["read"] = [str(cues), str(standin_agent.parent)]
    unstarted.config["repositories"] = {"acme/widgets": {"check": CHECK}}
    unstarted.config["github"] |= {"writes": {"burst": 80}, "overview": False}
    return unstarted


def commit(*paths):
    folders = "".join(f"mkdir -p $(dirname {path}); echo x > {path}; " for path in paths)
    return f"run: {folders}git add -A; git commit -qm 'Add {paths[0]}'"


def describe(title, description):
    return f"call: describe_pull_request {json.dumps({'title': title, 'description': description})}"


def pulls(repo):
    return [each for each in repo.live_issues if each.pull]


def git(repo, *arguments):
    command = ["git", "--git-dir", repo.git.folder, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


async def reply(thread, request):
    await thread.comment(request)
    return await thread.next_reply()


def has_ended(crewline):
    return bool(crewline.query("SELECT 1 FROM endings"))


async def test_a_pull_request_is_proven_kept_up_to_date_and_ends_with_its_issue(
    crewline, github, repo, issue, operator
):
    await repo.commit({".github/PULL_REQUEST_TEMPLATE.md": TEMPLATE})
    await crewline.start()
    asked = await issue.comment(
        "\n".join(
            [
                "/crew pr add it",
                commit("flag.py", "broken"),
                describe("Add it", "No template."),
                describe("Add a flag", "## What\nA flag, for @someone. Fixes #9\n## Testing\nRan."),
            ]
        )
    )
    said = await issue.next_reply()
    [pull] = pulls(repo)
    head = pull.pull.head_sha
    assert f"Opened [#{pull.number}]({repo.html_url}/pull/{pull.number})." in said
    assert "back to the agent once" in said
    assert "Fill in the repository's template" in said
    assert (pull.title, pull.pull.head, pull.pull.draft) == ("Add a flag", "crew/widgets-1", False)
    assert all(
        part in pull.body for part in ("## Testing", "Closes #1", CHECK, f"passed on {head}")
    )
    assert not any(part in pull.body for part in ("@someone", "Fixes #9"))
    author = f"{operator.login} <{operator.id}+{operator.login}@users.noreply.127.0.0.1>"
    log = git(repo, "log", "--format=%s, %an <%ae>", f"main..{head}")
    assert log.splitlines() == [f"Mend, {author}", f"Add flag.py, {author}"]
    await asked.gets_reaction("rocket")

    # A person adds a commit and a line. A plain comment there makes the check fail for good.
    await repo.commit({"theirs": "x\n"}, branch=pull.pull.head)
    await pull.edit(f"Mind the docs.\n\n{pull.body}")
    said = await reply(pull, f"break it\n{commit('broken', 'stubborn')}")
    assert all(part in said for part in ("a draft now", "exit status 3", "found-broken"))
    assert pull.pull.draft
    assert f"failed on {pull.pull.head_sha}" in pull.body
    assert "\nfound-broken" not in pull.body

    said = await reply(issue, "/crew pr\nrun: git rm -q broken; git commit -qm Unbreak")
    assert f"Pushed to [#{pull.number}]" in said
    assert not pull.pull.draft
    assert pull.body.startswith("Mind the docs.")
    assert pull.body.count(" on ") == 1
    assert {"flag.py", "theirs"} <= {*git(repo, "ls-tree", "--name-only", pull.pull.head).split()}
    assert await reply(pull, "why?") == f"@{operator.login}\n\nYou said: why?"
    assert (len(pulls(repo)), len(issue.replies), len(pull.replies)) == (1, 2, 2)
    [group] = crewline.groups()
    assert [agent["generation"] for agent in group["agents"]] == [1]
    await github.until(lambda: f"passed on `{pull.pull.head_sha[:7]}`" in issue.dashboard)

    await issue.close()
    await eventually(lambda: crewline.query("SELECT 1 FROM threads WHERE NOT is_open"))
    assert not has_ended(crewline)
    await pull.merge(method="squash")
    await eventually(lambda: has_ended(crewline))
    assert "There is no change" in await reply(issue, "/crew pr")

    repo.has_drafts = False
    await reply(await repo.open_issue(), f"/crew pr\n{commit('broken', 'stubborn')}")
    plain = pulls(repo)[-1]
    assert (plain.title, plain.pull.draft) == ("[Check fails] Add broken", False)


async def test_a_kill_between_push_and_opening_gives_one_pull_request(
    crewline, github, repo, issue
):
    await crewline.start()
    # Each takes effect, and the service dies before it hears so.
    push = github.faults.hang("POST", "/git-receive-pack$", stored=True)
    landed = github.faults.hang("POST", "/pulls$", stored=True)
    await issue.comment(f"/crew pr\n{commit('flag.py')}")
    await eventually(lambda: git(repo, "branch", "--list", "crew/widgets-1"))
    crewline.kill()
    push.released.set()
    assert not pulls(repo)
    await crewline.restart()
    await github.until(lambda: landed.hits and pulls(repo))
    await crewline.restart()
    assert "Opened [#2]" in await issue.next_reply()
    assert [pull.title for pull in pulls(repo)] == ["Add flag.py"]
    assert len(issue.replies) == 1
    assert git(repo, "branch", "--format=%(refname:short)").split() == ["crew/widgets-1", "main"]


async def test_other_ways_in_and_other_outcomes(crewline, github, repo, control):
    public = github.add_repository("acme/open", private=False, branch=BASE)
    empty = github.add_repository("acme/empty", files={})
    await crewline.start()
    issue, stopped = await repo.open_issue(), await repo.open_issue()

    async def from_the_cli_to_a_public_repository():
        words = describe("A", f"For {control.full_name}#1")
        request = f"SECRET plan\n{commit('a.py')}\n{words}"
        arguments = ("pr", "open", public.full_name, request, "--key", "once", "--json")
        group = json.loads(await asyncio.to_thread(crewline.run, *arguments))["group"]
        [tracking] = control.live_issues
        said = await tracking.next_reply()
        assert f"Opened [{public.full_name}#1]" in said
        assert "which is private" in said
        [pull] = pulls(public)
        assert (pull.pull.base, pull.pull.draft) == (BASE, False)
        assert "No check ran" in pull.body
        status = await reply(pull, "/crew status")
        shown = " ".join([pull.title, pull.body, pull.pull.head, status])
        assert not any(word in shown for word in ("SECRET", control.name, group, "Closes"))
        token = {"Authorization": f"Bearer {crewline.home.token()}"}
        again = json.dumps({"where": public.full_name, "text": request, "key": "once"})
        headers = token | {"Content-Type": "application/json"}
        _, state = await asyncio.to_thread(crewline.request, "POST", "/api/pulls", again, headers)
        assert (state["group"], state["outcome"], state["number"]) == (group, "opened", 1)
        assert state == crewline.request("GET", f"/api/pulls/{group}", headers=token)[1]
        assert state in crewline.request("GET", "/api/pulls", headers=token)[1]

    async def no_change_then_a_refusal():
        assert "There is no change" in await reply(issue, "/crew pr is it needed?")
        await repo.commit({"news": "since then\n"})
        assert "since then" in await reply(issue, "/crew pr and now?\nrun: cat news")
        workflow = ".github/workflows/ci.yml"
        assert "Opened" not in await reply(issue, commit(workflow))
        box = "- [ ] Open a pull request"
        await github.until(lambda: box in (issue.dashboard or ""))
        [board] = issue.dashboards
        await board.edit(board.body.replace(box, box.replace("[ ]", "[x]")))
        said = await issue.next_reply()
        assert all(part in said for part in ("`workflows` permission", "kept"))
        assert (crewline.home.places.workspaces / "widgets-1" / workflow).exists()
        assert not pulls(repo)

    async def a_question_then_a_stop():
        await stopped.comment('/crew pr\ncall: ask_user {"question": "Which?"}')
        await github.until(lambda: len(stopped.replies) == 2)
        await stopped.comment(f"/crew answer this one\n{commit('slow')}")
        await github.until(lambda: "Running the check" in (stopped.dashboard or ""))
        assert "Idle" not in stopped.dashboard
        await stopped.comment("/crew stop")
        await github.until(lambda: any("before the push" in each.text for each in stopped.replies))

    async def an_empty_repository_then_its_first_commit():
        first = await empty.open_issue()
        said = await reply(first, f"/crew pr\n{commit('a.py')}")
        assert all(part in said for part in ("is empty", "kept", "Push a first commit"))
        assert not git(empty, "branch")
        await empty.commit({"README": "x\n"})
        assert "Opened" in await reply(first, "/crew pr")
        [pull] = pulls(empty)
        assert git(empty, "ls-tree", "--name-only", pull.pull.head).split() == ["README", "a.py"]

    await asyncio.gather(
        from_the_cli_to_a_public_repository(),
        no_change_then_a_refusal(),
        a_question_then_a_stop(),
        an_empty_repository_then_its_first_commit(),
    )
    assert git(repo, "branch", "--format=%(refname:short)") == "main"
