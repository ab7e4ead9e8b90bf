"""What docs/architecture.md says under "Where to add things", tried on a copy of the source."""

import shutil
from pathlib import Path

from .traces import lead

ROOT = Path(__file__).parents[2]
VERB = """
from crewline.bot.commands.verbs import verb


@verb("ping", "Say pong.")
async def ping(order):
    return "Pong."
"""
CLI = """
from crewline.runner.clis.claude_code import ClaudeCode


class Acme(ClaudeCode):
    program = "acme"


INTEGRATION = Acme()
"""
TOOL = 'Tool("count_agents", GetGroup, lambda group, _: {"agents": len(group.agents)}),'


async def test_a_verb_a_cli_and_a_tool_take_one_file_or_entry_each(unstarted, issue, tmp_path):
    crewline, copy = unstarted, tmp_path / "source" / "crewline"
    for package in ("app", "bot", "runner", "skills", "issue_templates"):
        shutil.copytree(ROOT / package, copy / package)
    (copy / "__init__.py").touch()
    (copy / "bot/commands/ping_verbs.py").write_text(VERB)
    (copy / "runner/clis/acme_code.py").write_text(CLI)
    tools = copy / "runner/mcp/tools.py"
    tools.write_text(tools.read_text().replace("\nTOOLS = (", f"\nTOOLS = ({TOOL}"))

    crewline.env["PYTHONPATH"] = str(copy.parent)
    crewline.config["integrations"] = {"acme-code": crewline.config["integrations"]["claude-code"]}
    crewline.config["defaults"] = {"integration": "acme-code"}
    await crewline.start()

    await issue.comment("/crew ping")
    assert "Pong." in await issue.next_reply()
    await issue.comment("/crew count them\ncall: count_agents {}")
    assert "You said" in await issue.next_reply()
    agent = lead(crewline)
    assert agent["integration"] == "acme-code"
    assert '{"agents":1}' in crewline.run("transcript", agent["id"])


def test_only_copilots_files_name_github_in_the_runner():
    files = (file for file in ROOT.glob("runner/**/*.*") if file.suffix != ".pyc")
    naming = [file.name for file in files if b"github" in file.read_bytes().lower()]
    assert [name for name in naming if not name.startswith("copilot")] == []
