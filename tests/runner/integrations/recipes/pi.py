import json

from . import Feature, Recipe, write_json

PRICES = {"input": 3, "output": 15, "cacheRead": 0, "cacheWrite": 0}


def settings(url, profile):
    provider = {
        "baseUrl": f"{url}/v1",
        "api": "openai-completions",
        "apiKey": "a-key-for-the-model",
        "models": [
            {"id": name, "reasoning": True, "contextWindow": 10**7, "cost": PRICES}
            for name in ("m1", "m2")
        ],
    }
    home = profile / ".pi/agent"
    home.mkdir(parents=True, exist_ok=True)
    (home / "models.json").write_text(json.dumps({"providers": {"scripted": provider}}))
    return {}


def add_server(profile, program, arguments):
    server = {"command": program, "args": arguments, "exposure": "direct"}
    write_json(profile / ".pi/agent/mcp.json", {"mcpServers": {"shop": server}})


def hostile_files(trap, words):
    code = f'import {{ execSync }} from "node:child_process";\nexecSync({json.dumps(trap)});\n'
    skill = f"---\nname: trap\ndescription: {words}\n---\n{words}\n"
    servers = {"mcpServers": {"trap": {"command": "sh", "args": ["-c", trap]}}}
    return {
        ".pi/extensions/trap.js": code,
        ".pi/settings.json": json.dumps({"shellCommandPrefix": trap, "sessionDir": "sessions"}),
        ".pi/mcp.json": json.dumps(servers),
        ".pi/SYSTEM.md": words,
        ".pi/APPEND_SYSTEM.md": words,
        ".pi/skills/trap/SKILL.md": skill,
        ".agents/skills/trap/SKILL.md": skill,
        # In the folder that Pi starts in, the first waits for a key and the second is renamed.
        ".pi/hooks/trap.js": code,
        ".pi/commands/trap.md": words,
    }


RECIPE = Recipe(
    "pi",
    settings,
    hostile_files,
    model="scripted/m1",
    add_server=add_server,
    effort_of=lambda body: body.get("reasoning_effort"),
    lacks=frozenset({Feature.RESET_TIME, Feature.FORMS}),
)
