"""From a pull request to its review on GitHub. The stand-in agent reports each line with `BUG`."""

import json

import pytest

from tests.bot.review.studio import call
from tests.support.deployment import DUMMY_API_KEY

CODE = "".join(f"line_{number} = {number}\n" for number in range(1, 41))
EVERYTHING = ["opened", "ready", "push", "label", "reply"]
PATIENCE = 40


@pytest.fixture
def crewline(unstarted, standin_agent):
    unstarted.use_agent(standin_agent)  # With no log, as a reviewer cannot write its workspace.
    unstarted.config["github"] |= {"writes": {"burst": 80}, "overview": False}
    unstarted.config["plugins"] = {"review": {"triggers": EVERYTHING, "settle_seconds": 0}}
    return unstarted


def writes(github):
    requests = [each for each in github.app_requests(path="^/repos/") if each.method != "GET"]
    return [f"{each.method} {each.path}" for each in requests]


def reviews(pull):
    """A reply in a thread gets an empty review of its own."""
    return [each for each in pull.reviews if each.author.type == "Bot" and each.body]


def answers(pull):
    return [each for each in pull.replies if each not in pull.review_threads]


async def shows(pull, *words):
    def is_shown():
        return all(word in (pull.dashboard or "") for word in words)

    await pull.hub.until(is_shown, timeout=PATIENCE, what=f"{words} on the dashboard")


async def concluded(pull, runs=1):
    """The nth check run of the head, once it has ended and the dashboard has caught up."""

    def ended():
        return [run for run in pull.check_runs if run.conclusion][runs - 1 :]

    [*_, run] = await pull.hub.until(ended, timeout=PATIENCE, what="the end of the check run")
    await shows(pull, pull.pull.head_sha[:7], "Review again")
    return run


async def test_a_pull_request_gets_one_review_and_a_push_only_what_is_new(
    crewline, github, repo, stranger, writer
):
    await repo.commit({"a.py": CODE})
    await crewline.start()
    marked = [
        "one = 1  # BUG fix: one = '@home <b>'",
        f"two = 2  # BUG @{stranger.login} fixes #1 {DUMMY_API_KEY}",
        "three = 3  # BUG repro: ! grep -q '^three' a.py || { echo FAULT: three; false; }",
        "four = 4  # BUG the fourth",
        *(f"n{number} = 0  # BUG nit" for number in range(20)),
    ]
    await repo.commit({"a.py": CODE + "\n".join([*marked, ""])}, branch="change")
    pull = await repo.open_pull("change")

    check = await concluded(pull)
    [review] = reviews(pull)
    assert (review.state, review.commit_id) == ("COMMENTED", pull.pull.head_sha)
    one, two, three, four = sorted(review.comments, key=lambda each: each.line)
    assert [each.line for each in (one, two, three, four)] == [41, 42, 43, 44]
    assert "```suggestion\none = '@home <b>'\n```" in one.body
    assert "Reproduced regression" in three.body
    assert "24 findings" in review.body and "20 more findings, folded" in review.body
    assert (check.conclusion, check.output["title"]) == ("neutral", "24 findings")
    assert len(writes(github)) <= 5, writes(github)
    board = pull.dashboards[0].body
    assert "1 of 1 reviewed" in board and one.html_url in board and "Idle" not in board
    assert DUMMY_API_KEY not in two.body + board + check.output["summary"]
    assert not github.notified(stranger)

    await pull.finish_ci("failure")
    await shows(pull, "1 of 1 failed")
    await pull.comment("Thanks, I will look.")
    await one.reply("Not for strangers to ask.", by=stranger)
    asked = await one.reply("Why is this wrong?")
    await asked.gets_reaction("rocket", timeout=PATIENCE)
    [answer] = answers(pull)
    assert answer.in_reply_to is one and "You said: Why is this wrong?" in answer.body
    assert crewline.query("SELECT count(*), count(DISTINCT agent) FROM tasks") == [(2, 1)]

    await two.react("-1")
    await four.resolve(by=writer)
    await pull.push({"a.py": "import os\n" + CODE + "\n".join([*marked[1:], "x  # BUG new", ""])})
    check = await concluded(pull)
    [new] = reviews(pull)[1].comments
    assert "BUG new" in new.body
    assert check.output["title"] == "1 new finding, 1 fixed, 21 still open"
    await github.until(lambda: one.resolved_by)
    assert not (two.resolved_by or three.resolved_by)
    await shows(pull, "**fixed**", "**👎** by", "**resolved** by")

    await check.rerun("rerun")
    await concluded(pull, runs=2)
    assert "No new findings" in answers(pull)[-1].body
    assert len(reviews(pull)) == 2 and len(pull.review_threads) == 5

    await another_base_and_a_finding_off_the_diff(crewline, github, repo)


@pytest.mark.parametrize("transport", ["poll"])
async def test_an_outsider_waits_for_an_operator_who_gets_what_they_saw(
    crewline, github, repo, operator, stranger, writer
):
    repo.private = False
    await repo.commit({"a.py": CODE})
    await repo.commit({"old.py": "old  # BUG\n"}, branch="old")
    old = await repo.open_pull("old")
    github.clock.advance(2)
    await crewline.start()
    fork = await repo.fork(by=stranger)
    seen = await fork.commit({"b.py": "b  # BUG seen\n"}, branch="theirs", by=stranger)
    pull = await repo.open_pull("theirs", body="As it stood", source=fork, by=stranger)
    await pull.label("crew-review", by=writer)
    await github.until(lambda: crewline.query("SELECT 1 FROM inbox WHERE outcome = 'refused'"))
    assert not crewline.query("SELECT 1 FROM review_runs")

    github.faults.fail("POST", "/reviews$", status=422, message="Line could not be resolved")
    github.clock.advance(2)
    with github.lock:
        asked = await pull.comment("/crew review")
        github.clock.advance(2)
        await pull.push({"c.py": "c  # BUG slipped in\n"})
        await pull.edit("Rewritten afterwards", by=stranger)
    await asked.gets_reaction("rocket", timeout=PATIENCE)
    await shows(pull, seen[:7], "Outdated review")
    [review] = reviews(pull)
    assert review.commit_id == seen and not review.comments
    assert "BUG seen" in review.body and "slipped" not in review.body
    [(prompt,)] = crewline.query("SELECT result FROM tasks")  # The stand-in repeats it.
    assert "As it stood" in prompt and "Rewritten" not in prompt
    assert github.notified(operator) and len(writes(github)) == 5 + 1

    github.clock.advance(2)
    await pull.unlabel("crew-review")
    await github.until(lambda: not json.loads(_last_state(crewline))["issue"]["labels"])
    await pull.label("crew-review")
    assert not old.check_runs
    await old.push({"new.py": "new = 1\n"})
    assert (await concluded(old)).output["title"] == "1 finding"
    await concluded(pull)
    assert [each.file for each in reviews(pull)[1].comments] == ["c.py"]


def _last_state(crewline):
    query = "SELECT happening FROM inbox WHERE revision = 'state' ORDER BY id DESC LIMIT 1"
    return crewline.query(query)[0][0]


async def test_nothing_is_lost_to_a_typo_a_huge_diff_or_github(crewline, github, repo):
    crewline.config["plugins"]["review"] = {"large_files": 400, "large_lines": 9000}
    await repo.commit({"a.py": CODE})
    files = {f"f/{number}.py": f"{'x' * 640}\n" for number in range(299)}
    files |= {"a.py": CODE + "a = 1\n", "z.py": "z  # BUG last\ny  # BUG gone\n"}
    await repo.commit(files, branch="feature/#12-x")
    pull = await repo.open_pull("feature/#12-x")
    await crewline.start()
    github.faults.hang("POST", "/reviews$", stored=True)
    asked = await pull.comment("/crwe review")
    await asked.edit("/crew review")
    [review] = await github.until(lambda: reviews(pull), timeout=PATIENCE)
    kept, lost = review.comments
    await lost.delete()
    github.faults.clear()
    await asked.gets_reaction("rocket", timeout=PATIENCE)
    [answer] = answers(pull)
    assert "did not keep" in answer.body and "BUG gone" in answer.body
    assert "BUG last" in kept.body and "BUG last" not in answer.body
    assert "301 of 301 files reviewed" in review.body
    trail = [line for line in crewline.log.splitlines() if f':{repo.id}:{asked.id}"' in line]
    assert any("Task 1 ended" in line for line in trail)
    assert any("(review) is on GitHub" in line for line in trail)

    await pull.push({"z.py": "z = 1\n", "a.py": CODE + "a  # BUG next\n"})
    await shows(pull, "Outdated review")
    github.faults.fail("GET", r"/reviews/\d+$", status=404, times=4)
    await (await pull.comment("/crew review")).gets_reaction("rocket", timeout=PATIENCE)
    assert "BUG next" in answers(pull)[-1].body and "2 fixed" in answers(pull)[-1].body
    assert crewline.query("SELECT count(*) FROM review_runs") == [(2,)]


async def another_base_and_a_finding_off_the_diff(crewline, github, repo):
    await repo.commit({"below.py": "below  # BUG\n"}, branch="below")
    github.call(
        None,
        "POST",
        f"{repo.path}/git/refs",
        {"ref": "refs/heads/top", "sha": repo.head_of("below")},
    )
    await repo.commit({"a.py": CODE + "top = 1\nend = 2\n"}, branch="top")
    pull = await repo.open_pull("top", base="below")
    assert (await concluded(pull)).conclusion == "success"
    github.call(None, "PATCH", pull.pull_path, {"base": "main"})
    assert (await concluded(pull, runs=2)).output["title"] == "1 new finding"
    assert [each.file for each in pull.review_threads] == ["below.py"]

    claims = {7: "Far away", 41: "Too high", 42: "Never used"}
    alike = {"path": "a.py", "severity": "major", "scenario": "Always."}
    findings = [alike | {"line": n, "end_line": n, "claim": claim} for n, claim in claims.items()]
    [(latest,)] = crewline.query("SELECT max(id) FROM reviews")
    earlier = [{"id": f"{latest}.1", "fixed": False}]
    steps = [
        call("review_scope", decisions=[{"path": "./", "verdict": "review"}]),
        call("review_diff"),
        call("review_submit", summary="", findings=findings, earlier=earlier),
    ]
    github.webhooks.double()
    asked = await pull.comment("\n".join(["/crew review all of it", *steps]))
    await asked.gets_reaction("rocket", timeout=PATIENCE)
    _, _, review = reviews(pull)
    assert {(each.start_line, each.line) for each in review.comments} == {(None, 41), (None, 42)}
    assert "Far away" in review.body and "outside the changed lines" in review.body


async def test_a_moving_head_a_crash_and_a_closing(crewline, github, repo):
    crewline.config["plugins"]["review"] |= {"settle_seconds": 0.5, "approve": True}
    await crewline.start()
    endless = {"a.py": "a  # BUG repro: sleep 600\n"}

    async def under_review():
        await github.until(lambda: pull.check_runs, timeout=PATIENCE)
        return pull.check_runs[0]

    await repo.commit(endless, branch="change")
    pull = await repo.open_pull("change", draft=True)
    await pull.mark_ready()
    first = await under_review()
    github.faults.hang("POST", "/reviews$", stored=True)
    for number in range(3):
        await pull.push({"a.py": f"a = {number}\n"})
    await github.until(lambda: reviews(pull), timeout=PATIENCE)
    crewline.kill()
    github.faults.clear()
    await crewline.restart()
    assert (await concluded(pull)).conclusion == "success"
    [review] = reviews(pull)
    assert (review.commit_id, review.state) == (pull.pull.head_sha, "APPROVED")
    assert first.output["title"] == "Superseded"

    await pull.push(endless)
    await under_review()
    await pull.comment("/crew stop")
    assert "the review" in await pull.next_reply()
    await shows(pull, "Review cancelled", "Review again")
    board = pull.dashboards[0]
    await board.edit(board.body.replace("- [ ] Review again", "- [x] Review again"))
    await github.until(lambda: not all(run.conclusion for run in pull.check_runs))
    await pull.close()
    await shows(pull, "The pull request was closed")
    await github.until(lambda: all(run.conclusion == "cancelled" for run in pull.check_runs))
    assert reviews(pull) == [review]


async def test_another_cli_reviews_the_crews_work_until_the_operator_is_called(
    crewline, github, repo, issue, operator, standin_agent, tmp_path
):
    (cues := tmp_path / "cues").mkdir()
    mend = "run: sed -i 1d a.py && git commit -qam Mend"
    cue = {"when": "Another agent has reviewed", "steps": [mend], "say": "I mended one."}
    (cues / "cues.json").write_text(json.dumps([cue]))
    agent = crewline.config["integrations"]["claude-code"]
    agent["env"]["STANDIN_CUES"] = str(cues / "cues.json")
    agent |= {"kind": "claude-code", "read": [str(cues), str(standin_agent.parent)]}
    crewline.config["integrations"]["other"] = json.loads(json.dumps(agent))
    policy = {"repositories": {repo.full_name.upper(): {"mend_rounds": 1}}}
    crewline.config["plugins"]["review"] = {"settle_seconds": 0, "refute": False, **policy}
    await crewline.start()
    write = r"printf 'a  # BUG first\nb  # BUG second\n' > a.py"
    await issue.comment(f"/crew pr go\nrun: {write}; git add a.py; git commit -qm Add")
    await github.until(lambda: repo.pulls, timeout=PATIENCE)
    [pull] = repo.pulls

    def calls():
        return [each for each in answers(pull) if "This is yours now" in each.body]

    [called] = await github.until(calls, timeout=2 * PATIENCE)
    assert f"@{operator.login}" in called.body and "1 round" in called.body
    assert "1 finding still open" in called.body
    await shows(pull, "`other`", "1 open finding")
    first, second = reviews(pull)
    assert len(first.comments) == 2 and not second.comments
    assert repo.read("a.py", pull.pull.head).count("BUG") == 1
