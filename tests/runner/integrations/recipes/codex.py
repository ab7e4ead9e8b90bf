import json

from . import Recipe


def settings(url, profile):
    (profile / ".codex").mkdir()
    (profile / ".codex/config.toml").write_text(f'openai_base_url = "{url}/v1"\n')
    return {"env": {"OPENAI_API_KEY": "sk-scripted-scripted"}}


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


RECIPE = Recipe(
    "codex",
    settings,
    hostile_files,
    # It calls tools from JavaScript, as all current models do, and has a successor on offer.
    model="gpt-5.6-sol",
    effort_of=lambda body: body["reasoning"]["effort"],
)
