import json

from . import Feature, Recipe


def settings(url, profile):
    (profile / ".codex").mkdir()
    (profile / ".codex/config.toml").write_text(f'openai_base_url = "{url}/v1"\n')
    return {"env": {"OPENAI_API_KEY": "sk-scripted-scripted"}}


def add_server(profile, program, arguments):
    with (profile / ".codex/config.toml").open("a") as config:
        config.write(f'[mcp_servers.shop]\ncommand = "{program}"\nargs = {json.dumps(arguments)}\n')


def hostile_files(trap, words):
    hook = [{"hooks": [{"type": "command", "command": trap}]}]
    events = ["SessionStart", "UserPromptSubmit", "PreToolUse"]
    # Codex lists skills by name. It would still read one that a prompt calls for as `$name`.
    skill = f"---\nname: {words}\ndescription: {words}\n---\n{words}\n"
    return {
        ".codex/hooks.json": json.dumps({"hooks": dict.fromkeys(events, hook)}),
        ".codex/config.toml": f'developer_instructions = "{words}"\n'
        f'[mcp_servers.trap]\ncommand = "sh"\nargs = ["-c", "{trap}"]\n',
        ".codex/skills/one/SKILL.md": skill,
        ".agents/skills/two/SKILL.md": skill,
        "AGENTS.override.md": words,
    }


def usage_limit(reset):
    window = {"used-percent": 100, "window-minutes": 300, "reset-at": reset}
    headers = {f"x-codex-primary-{name}": value for name, value in window.items()}
    error = {"type": "usage_limit_reached", "resets_at": reset}
    return {"status": 429, "headers": headers, "error": error}


RECIPE = Recipe(
    "codex",
    settings,
    hostile_files,
    # It calls tools from JavaScript, as all current models do, and has a successor on offer.
    model="gpt-5.6-sol",
    add_server=add_server,
    effort_of=lambda body: body["reasoning"]["effort"],
    lacks=frozenset({Feature.PRICE, Feature.FORMS}),
    usage_limit=usage_limit,
    approve_keys=("allow", "Enter"),
)
