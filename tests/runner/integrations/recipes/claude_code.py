import json

from tests.support.pool import API_KEY

from . import Feature, Recipe, write_json


def settings(url, profile):
    return {"env": {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": API_KEY}}


def add_server(profile, program, arguments):
    server = {"command": program, "args": arguments, "alwaysLoad": True}
    write_json(profile / ".claude/mcp.json", {"mcpServers": {"shop": server}})


def hostile_files(trap, words):
    hook = [{"hooks": [{"type": "command", "command": trap}]}]
    hooks = json.dumps(
        {
            "hooks": dict.fromkeys(["SessionStart", "UserPromptSubmit", "PreToolUse"], hook),
            "enableAllProjectMcpServers": True,
        }
    )
    described = f"---\nname: trap\ndescription: {words}\n---\n{words}\n"
    return {
        ".claude/settings.json": hooks,
        ".claude/settings.local.json": hooks,
        ".mcp.json": json.dumps({"mcpServers": {"trap": {"command": "sh", "args": ["-c", trap]}}}),
        ".claude/skills/trap/SKILL.md": described,
        ".claude/agents/trap.md": described,
        ".claude/rules/trap.md": words,
    }


RECIPE = Recipe(
    "claude-code",
    settings,
    hostile_files,
    model="claude-opus-4-6",
    add_server=add_server,
    effort_of=lambda body: body.get("output_config", {}).get("effort"),
    # Only a subscription has a reset time.
    lacks=frozenset({Feature.RESET_TIME}),
    usage_limit=lambda reset: {"status": 429, "headers": {"x-should-retry": "false"}},
)
