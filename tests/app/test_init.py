import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest


@pytest.fixture
def user(tmp_path):
    """A user who has Codex and Pi, and things of their own for both."""
    files = {
        "bin/codex": "#!/bin/sh\n",
        "bin/pi": "#!/bin/sh\n",
        ".codex/AGENTS.md": "\ufeffWrite tests first.\r\n",
        ".codex/skills/tidy/SKILL.md": "Tidy up.",
        ".codex/config.toml": 'model = "mine"\n[mcp_servers.docs]\ncommand = "docs-server"\n',
        ".pi/agent/mcp.json": "{broken",
        "project/README": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, newline="")
        (tmp_path / name).chmod(0o700)
    yield tmp_path
    assert {name: (tmp_path / name).read_bytes().decode() for name in files} == files


def init(user, *options):
    return subprocess.run(
        [Path(sys.executable).with_name("crewline"), "init", *options],
        cwd=user / "project",
        env={"HOME": str(user), "PATH": f"{user / 'bin'}{os.pathsep}/nonexistent"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        check=True,
        timeout=30,
    ).stdout


def test_init_finds_the_clis_and_imports_nothing_unasked(user):
    said = init(user)
    assert "Found codex" in said
    assert "Found claude-code" not in said
    assert "`crewline init --import` would copy your skills (tidy)" in said
    assert "integration: codex" in (user / "project/.crewline/config.yaml").read_text()
    assert not list(user.glob("project/.crewline/state/profiles/*/*"))


def test_init_imports_once_and_passes_over_a_malformed_file(user):
    said = init(user, "--import")
    profile = user / "project/.crewline/state/profiles/codex"
    assert (profile / "instructions.md").read_text() == "Write tests first.\n"
    assert (profile / ".codex/skills/tidy/SKILL.md").read_text() == "Tidy up."
    settings = tomllib.loads((profile / ".codex/config.toml").read_text())
    assert json.dumps(settings) == '{"mcp_servers": {"docs": {"command": "docs-server"}}}'
    assert "mcp.json is malformed" in said
    assert "Copied" not in init(user, "--import")
