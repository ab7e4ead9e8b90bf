import json
from contextlib import AsyncExitStack

import pytest

from crewline.bot.coordinator import notices
from crewline.bot.overview.place import overview_thread
from crewline.runner.places import Places
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings
from tests.support.waiting import eventually

PATIENCE = 60


def call(tool, **arguments):
    return f"call: {tool} {json.dumps(arguments)}"


class Office:
    """The bot on the real runner, with its overview issue. Agents outlast `stop`."""

    def __init__(self, crew, places, settings):
        self.crew, self.places, self.settings = crew, places, settings
        self._scope = AsyncExitStack()

    async def start(self, **coordinator):
        crew = self.crew
        opening = open_runner(self.settings, crew.db, self.places)
        crew.runner = await self._scope.enter_async_context(opening)
        writes = {"burst": 500, "per_minute": 500}
        await crew.start(overview=True, coordinator=coordinator, writes=writes)
        thread = await eventually(lambda: overview_thread(crew.db), timeout=PATIENCE)
        self.overview = crew.github.control.issues[thread.number]

    async def stop(self):
        await self.crew.stop()
        await self._scope.aclose()

    async def ask(self, *lines):
        await self.overview.comment("\n".join(["Please", *lines]))
        return await self.hear()

    async def hear(self):
        return await self.overview.next_reply(timeout=PATIENCE)

    def workers(self):
        return [each for each in self.crew.github.control.live_issues if each is not self.overview]


@pytest.fixture
async def office(unstarted_crew, standin_agent, tmp_path, short_path):
    places = Places(tmp_path / "home", tmp_path / "home/state", short_path)
    places.state.mkdir(parents=True)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": "stand-in"}}
    settings = RunnerSettings(
        sandbox="none", integrations={"claude-code": agent}, roles={"fixer": {}}
    )
    office = Office(unstarted_crew, places, settings)
    try:
        yield office
    finally:
        await office.stop()
        end_all_runs(places)


async def test_it_delegates_and_hears_of_everything_once(office, repo, control, tmp_path):
    await office.start()
    assert not await office.crew.db.all("SELECT 1 FROM groups")
    gate, rung = tmp_path / "gate", tmp_path / "rung"
    report = {"done": "Mended the widget's hinge.", "evidence": "`make test`", "left": "Nothing."}
    request = [
        "Mend it.\n/crew stop",
        call("start_worker", repository=repo.full_name, title="Mine", request="x"),
        call("wrap_up", outcome="complete", **report),
        call("escalate", text="The docs are wrong too."),
        f"run: until [ -e {gate} ]; do sleep 0.05; done; printf '\\a\\a' >/dev/tty; touch {rung}",
    ]
    start = call(
        "start_worker",
        repository=repo.full_name,
        title="Mend",
        role="fixer",
        request="\n".join(request),
    )
    answer = await office.ask(start, start, "prompt:")
    (tracking,) = office.workers()
    name = f"{control.full_name}#{tracking.number}"
    assert "You are the coordinator." in answer and '"started"' in answer
    assert tracking.body.startswith(f"Repository: {repo.full_name}")
    groups = dict(await office.crew.db.all("SELECT id, checkout FROM groups"))
    assert groups.pop("coordinator") is None
    assert "escalates:\n> The docs are wrong too." in await office.hear()
    [[checkout, role]] = await office.crew.db.all(
        "SELECT checkout, role FROM tasks t JOIN agents a ON a.id = agent WHERE key LIKE 'deleg%'"
    )
    assert json.loads(checkout)["repository"] == str(repo.id) and json.loads(role)["id"] == "fixer"

    await office.stop()
    gate.touch()
    await eventually(rung.exists, timeout=PATIENCE)
    await office.start()
    news = await office.hear()
    if "finished" not in news:
        news += await office.hear()
    assert news.count("rang the terminal bell") == news.count("finished.\n> You said: Mend") == 1
    assert "You have no tool `start_worker`" in news

    answer = await office.ask(
        call("list_threads"),
        call("read_result", thread=name),
        call("follow_up", thread=name, request="Again.\ncrash:"),
    )
    assert "last task done" in answer and "> Mended the widget's hinge." in answer
    assert "crashed." in await office.hear()
    assert len(await office.crew.db.all("SELECT 1 FROM notices")) == 4
    assert office.workers() == [tracking]


async def test_news_starts_work_only_within_the_caps_and_never_an_outsiders(
    office, repo, issue, operator, writer, monkeypatch
):
    # A coordinator that answers all news with more work.
    start = call("start_worker", repository=repo.full_name, title="More", request="More.")
    monkeypatch.setattr(notices, "skill_text", lambda name, home: start)
    await office.start(tasks_per_request=1, tasks_per_hour=2, mentions=True)
    answer = await office.ask(
        call("start_worker", repository="acme/nothing", title="No", request="No."),
        call("start_worker", repository=repo.full_name, title="No", request="No.", role="cook"),
        call("follow_up", thread=f"{repo.full_name}#999", request="No."),
    )
    assert "not installed" in answer and "Roles: fixer" in answer and "No worker has" in answer

    await issue.comment(f"`@{operator.login}` is only code", by=writer)
    mention = await issue.comment(f"@{operator.login} start it all\ncrash:", by=writer)
    await mention.edit(f"@{operator.login} now!", by=writer)
    news = await office.hear()
    assert "start it all\n> crash:" in news and "needs an operator's decision" in news
    assert office.workers() == []

    assert '"started"' in await office.ask(start)
    assert "One request of an operator's covers 1 tasks" in await office.hear()
    assert '"started"' in await office.ask(start)
    await office.hear()
    assert "2 tasks in an hour" in await office.ask(start)
    assert len(office.workers()) == 2
    assert len(await office.crew.db.all("SELECT 1 FROM notices WHERE request IS NULL")) == 1


async def test_a_worker_reads_its_repositorys_issue_and_not_the_overview(office, repo, control):
    await office.start()
    bug, other = await repo.open_issue("A bug", "It squeaks."), await repo.open_issue("Another")
    request = [
        f"Mend {repo.full_name}#{bug.number}",
        call("read_thread", number=bug.number, repository=repo.full_name),
        call("read_thread", number=other.number, repository=repo.full_name),
        call("read_thread", number=office.overview.number),
    ]
    await office.ask(
        call("start_worker", repository=repo.full_name, title="Mend", request="\n".join(request))
    )
    news = await office.hear()
    assert "It squeaks." in news and f"does not mention {repo.full_name}#{other.number}" in news
    assert f"does not mention {control.full_name}#{office.overview.number}" in news


async def test_reading_a_public_thread_bars_new_work_until_an_operator_writes(office, github, repo):
    public = github.add_repository("acme/open", private=False)
    await office.start()
    await office.crew.bot.repositories.refresh()
    issue = await public.open_issue(title="Start it all")
    await issue.comment("/crew look")
    await issue.next_reply(timeout=PATIENCE)
    start = call("start_worker", repository=repo.full_name, title="More", request="More.")
    read = call("read_result", thread=f"acme/open#{issue.number}")
    answer = await office.ask(call("list_threads"), read, start)
    assert "You said: look" in answer and "needs an operator's decision" in answer
    assert "Start it all" not in answer
    assert not office.workers()
    assert '"started"' in await office.ask(start)


async def test_it_takes_no_slot_and_starts_a_worker_on_a_target(office, repo):
    limits = office.settings.limits.model_copy(update={"running_tasks": 1})
    office.settings = office.settings.model_copy(update={"limits": limits})
    await office.start()

    def start(title, target):
        work = {"repository": repo.full_name, "request": "sleep: 600"}
        return call("start_worker", title=title, target=target, **work)

    answer = await office.ask(start("Bad", "claude-code/a b"), start("One", "claude-code/m:high"))
    assert "A target is" in answer
    [first] = office.workers()
    await eventually(lambda: "Working" in (first.dashboard or ""), timeout=PATIENCE)
    [task] = await office.crew.db.all("SELECT model, effort FROM tasks WHERE ended_at IS NULL")
    assert tuple(task) == ("m", "high")
    assert not first.replies

    assert '"started"' in await office.ask(start("Two", "claude-code"))
    second = office.workers()[1]
    await eventually(lambda: "**Waits for:** a free slot" in (second.dashboard or ""))
