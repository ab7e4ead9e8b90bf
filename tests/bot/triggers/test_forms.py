from importlib.resources import files

import pytest
import yaml

from crewline.bot.triggers.forms import LATER, read_form
from crewline.bot.triggers.templates import NAMES, filled_forms
from crewline.runner.commands import ListGroups
from crewline.runner.places import Places
from crewline.runner.service import end_all_runs, open_runner
from crewline.runner.settings import RunnerSettings

ROLES = {"coder": {}, "reviewer": {"description": "Finds fault with everything"}}
FORMS = filled_forms(RunnerSettings(roles=ROLES))


def filed(name, **answers):
    """The body that GitHub makes of a form."""
    parts = []
    for field in yaml.safe_load(FORMS[f"crew-{name}.yml"])["body"]:
        attributes = field["attributes"]
        default = attributes["options"][0] if "default" in attributes else "_No response_"
        parts.append(f"### {attributes['label']}\n\n{answers.get(field['id'], default)}")
    return "\n\n".join(parts).replace("\n", "\r\n")


@pytest.fixture
async def crew(unstarted_crew, standin_agent, tmp_path, short_path):
    crew = unstarted_crew
    places = Places(tmp_path / "home", tmp_path / "home/state", short_path)
    places.state.mkdir(parents=True)
    agent = {"command": [str(standin_agent)], "env": {"ANTHROPIC_API_KEY": "stand-in"}}
    integrations = {"claude-code": agent, "other": agent | {"kind": "claude-code"}}
    settings = RunnerSettings(sandbox="none", integrations=integrations, roles=ROLES)
    try:
        async with open_runner(settings, crew.db, places) as crew.runner:
            await crew.start(labels={"go": {"request": "/crew lead coder on other\n/crew work"}})
            yield crew
            await crew.stop()
    finally:
        end_all_runs(places)


async def members(crew):
    await crew.settled()
    groups = await crew.runner.execute(ListGroups())
    return [(a.role and a.role.id, a.integration) for group in groups for a in group.agents]


async def tasks(crew):
    await crew.settled()
    return [tuple(row) for row in await crew.db.all("SELECT agent, state FROM tasks")]


async def test_the_fields_choose_the_lead_and_its_team(crew, repo):
    choices = {"role": "reviewer", "target": "other", "team": "coder, coder on other"}
    issue = await repo.open_issue("Flag", filed("team", task="Add a flag.", **choices))
    await issue.gets_reaction("rocket", timeout=60)
    assert await members(crew) == [
        ("reviewer", "other"),
        ("coder", "claude-code"),
        ("coder", "other"),
    ]
    ((agent, state),) = await tasks(crew)
    assert agent.startswith("other.") and state == "done"
    assert issue.replies[-1].text.endswith("with your team\n\n### Task\n\nAdd a flag.")
    assert (await crew.db.one("SELECT summary FROM tasks"))["summary"] == "Add a flag."


async def test_a_target_alone_and_a_start_for_later(crew, repo):
    await repo.open_issue("Flag", filed("task", start=LATER, target="other", task="/crew go"))
    assert await members(crew) == [(None, "other")]
    assert await tasks(crew) == []


async def test_a_choice_that_is_gone_starts_no_task(crew, repo):
    issue = await repo.open_issue("Flag", filed("task", role="reader", task="Add a flag."))
    assert "`reader`" in await issue.next_reply()
    assert "did not start" in await issue.next_reply()
    assert await tasks(crew) == []


async def test_only_an_operators_form_counts(crew, repo, writer):
    body = filed("team", role="reviewer", team="reviewer", task="Leak it.")
    issue = await repo.open_issue("Flag", body, by=writer)
    await issue.edit(body.replace("Leak it.", "Leak it!"))
    await issue.edit(body.replace("/crew work on the task below with your team", LATER))
    assert await members(crew) == []

    await issue.label("go")
    await issue.gets_reaction("rocket", timeout=60)
    assert await members(crew) == [("coder", "other")]
    assert issue.replies[-1].text.endswith("You said: work")


@pytest.mark.parametrize("empty", ["_No response_", "None", ""])
def test_an_empty_field_chooses_nothing_and_text_cannot_choose(empty):
    text = "Add a flag.\n\n### Team\n\nreviewer"
    form = read_form(filed("task", role=empty, target=empty, task=text))
    assert form.set_up == ()
    assert form.request == f"/crew do the task below\n\n### Task\n\n{text}"


@pytest.mark.parametrize("body", ["", "### Start\n\nOpen the app", "### Role\n\ncoder\n\n/crew go"])
def test_other_issues_are_no_forms(body):
    assert read_form(body) is None


@pytest.mark.parametrize("name", NAMES)
def test_each_form_is_read_and_has_what_github_asks_for(name):
    assert read_form(filed(name, role="coder")).role == "coder"
    packaged = (files("crewline.issue_templates") / f"{name}.yml").read_text()
    for form in map(yaml.safe_load, (packaged, FORMS[f"crew-{name}.yml"])):
        assert form["name"] and 3 <= len(form["description"]) <= 200
        labels = [field["attributes"]["label"] for field in form["body"]]
        assert len(set(labels)) == len(labels)
