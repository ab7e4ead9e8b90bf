import json
from types import SimpleNamespace

from crewline.runner.checks.commands import RunCheck
from crewline.runner.workspaces.commands import OpenLocalRepository
from tests.runner.pool.conftest import unopened  # noqa: F401

from .site import MAIN, OUTSIDE, Site


async def test_a_live_agent_leaves_its_secrets_behind_for_an_outsiders_code(unopened, tmp_path):  # noqa: F811
    site = Site(tmp_path)
    site.commit()
    (tmp_path / "env").write_text("TOKEN=CANARY-0123456789\n")
    setup = 'cp .env "$CREWLINE_CACHE" || :'
    entry = {"setup": setup, "check": "cat file", "copy": {".env": str(tmp_path / "env")}}
    unopened.settings["repositories"] = {MAIN.name: entry}
    unopened.host = SimpleNamespace(remote=site._remote)
    pool = await unopened.open()

    look = 'run: cat .env "$CREWLINE_CACHE/.env" file'
    assert (await pool.ask(look, checkout=MAIN)).count("CANARY") == 2
    assert "CANARY-0123456789" in pool.runner.secrets()
    await pool.ask("Remember the lark.", checkout=MAIN)
    answer = await pool.ask(f'{look}\nrun: grep -rh "CANAR[Y]" ~\nprompt:', checkout=OUTSIDE)
    assert all(part in answer for part in ("one", "the lark"))
    assert "CANARY" not in answer
    [kept] = pool.runner._places.agents.glob("*/kept-*")
    assert any("CANARY" in path.read_text() for path in kept.rglob("*.jsonl"))

    # Nor does a later task on trusted code hand them to a copy of that workspace.
    child = json.dumps({"title": "Look", "text": look})
    answer = await pool.ask(f"call: create_subtask {child}", checkout=MAIN)
    assert "No such file" in answer
    assert "CANARY" not in answer

    local = await pool.do(OpenLocalRepository(str(site.upstream)))
    assert (await pool.do(RunCheck(local, "cat file"))).output == "one"
