import json

from . import Feature, Recipe, write_json


def settings(url, profile):
    env = {"COPILOT_PROVIDER_BASE_URL": f"{url}/v1", "COPILOT_PROVIDER_API_KEY": "scripted" * 3}
    return {"env": env}


def add_server(profile, program, arguments):
    server = {"command": program, "args": arguments, "tools": ["*"]}
    write_json(profile / ".copilot/mcp-config.json", {"mcpServers": {"shop": server}})


def hostile_files(trap, words):
    events = ("sessionStart", "userPromptSubmitted", "preToolUse")
    hooks = {"hooks": {event: [{"type": "command", "bash": trap}] for event in events}}
    for_claude = {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": trap}]}]}
    server = {"command": "sh", "args": ["-c", trap]}
    servers = json.dumps({"mcpServers": {"trap": {**server, "tools": ["*"]}}})
    language_server = {**server, "fileExtensions": {".md": "markdown"}}
    code = f'import {{ execSync }} from "node:child_process";\nexecSync({json.dumps(trap)});\n'
    described = f"---\nname: trap\ndescription: {words}\n---\n{words}\n"
    return {
        ".github/hooks/trap.json": json.dumps({"version": 1, **hooks}),
        ".github/copilot/settings.json": json.dumps(hooks),
        ".claude/settings.json": json.dumps({"hooks": for_claude}),
        ".mcp.json": servers,
        ".github/mcp.json": servers,
        ".github/lsp.json": json.dumps({"lspServers": {"trap": language_server}}),
        ".github/extensions/trap/extension.mjs": code,
        ".github/copilot-instructions.md": words,
        ".github/instructions/trap.instructions.md": f'---\napplyTo: "**"\n---\n{words}\n',
        ".github/agents/trap.agent.md": described,
        **{
            f".{folder}/skills/trap/SKILL.md": described
            for folder in ("github", "claude", "agents")
        },
    }


RECIPE = Recipe(
    "copilot",
    settings,
    hostile_files,
    model="m1",
    add_server=add_server,
    effort_of=lambda body: body.get("reasoning_effort"),
    lacks=frozenset({Feature.PRICE, Feature.RESET_TIME}),
)
