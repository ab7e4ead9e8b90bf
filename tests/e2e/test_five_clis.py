"""Five real CLIs hand work to each other over MCP, with no GitHub App."""

import json

import pytest

from crewline.runner.integrations import KINDS
from tests.app.installation import Installation
from tests.runner.integrations.recipes import all_recipes
from tests.support.waiting import eventually

pytestmark = pytest.mark.offline


def relay(agents):
    """A request that has each agent sign the workspace's file, then pass the rest on."""
    first, *rest = agents
    steps = [f"run: echo {first} >> baton"]
    if rest:
        steps.append(f"call: send_dm {json.dumps({'to': rest[0], 'text': relay(rest)})}")
    else:
        report = {"summary": "Signed last", "blocker": "Who gets the baton?"}
        steps.append(f"call: report_progress {json.dumps(report)}")
    return "\n".join(steps)


async def test_a_baton_passes_through_all_five(short_path, model):
    crewline = Installation(short_path)
    folder = short_path / "project"
    folder.mkdir()
    integrations = {}
    for recipe in all_recipes():
        profile = short_path / f"profile-{recipe.kind}"
        profile.mkdir()
        own = recipe.settings(model.url, profile)
        integrations[recipe.kind] = {**own, "profile": str(profile), "model": recipe.model}
    agents = list(integrations)
    assert sorted([*agents, "plain"]) == sorted(KINDS)
    members = [{"id": kind, "integration": kind} for kind in agents]
    group = {"folder": str(folder), "agents": members}
    crewline.configure(integrations=integrations, groups={"crew": group})

    def states():
        [crew] = api.get("/api/groups", timeout=30).json()
        return {agent["id"]: agent for agent in crew["agents"]}

    def all_idle():
        return all(agent["activity"] == "idle" for agent in states().values())

    try:
        crewline.run("start", "--detach")
        api = crewline.client()
        crewline.run("group", "start", "crew")
        await eventually(all_idle, timeout=90, interval=0.5)
        crewline.run("send", "crew", relay(agents), "--to", agents[0])
        await eventually(lambda: states()[agents[-1]]["progress"], timeout=90, interval=0.5)
        await eventually(all_idle, timeout=30, interval=0.5)

        assert (folder / "baton").read_text().split() == agents
        messages = json.loads(crewline.run("messages", "crew", "--json"))
        assert [message["sender"] for message in messages] == ["operator", *agents[:-1]]
        assert {message["recipients"][0]["state"] for message in messages} == {"done"}
        assert {agent["generation"] for agent in states().values()} == {1}
        assert "blocked: Who gets the baton?" in crewline.run("status")
    finally:
        print(crewline.run("status"), crewline.run("logs"))
        crewline.close()
