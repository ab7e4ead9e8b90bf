import re

from tests.support.waiting import eventually


async def test_the_plugins_tools_are_offered_without_loading_the_mcp_sdk(crewline, github):
    crewline.connect(github)
    crewline.run("start", "--detach", PYTHONPROFILEIMPORTTIME="1")
    with crewline.client() as api:

        def states():
            return [plugin["state"] for plugin in api.get("/api/plugins").json()]

        await eventually(lambda: states() == ["running", "running"], timeout=60)
    loaded = set(re.findall(r"\| +([\w.]+)", crewline.home.log_file.read_text()))
    assert "crewline.runner.mcp.catalogue" in loaded
    assert "mcp" not in loaded
