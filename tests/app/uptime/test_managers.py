"""The unit and the agent. No test talks to this machine's own systemd."""

import json
import plistlib
import subprocess
from shutil import which

import pytest

from crewline.app.home import Home
from crewline.app.lock import running, supervisor_of
from crewline.app.uptime import supervisor
from crewline.app.uptime.managers import Launchd, Systemd
from tests.support.waiting import eventually

SYSTEMCTL = """#!/bin/sh
echo "$*" >> "$HOME/calls"
unit=$(echo "$HOME"/.config/systemd/user/*.service)
case $2 in
restart)
    eval "set -- $(sed -n 's/^Environment=//p' "$unit") $(sed -n 's/^ExecStart=//p' "$unit")"
    env -i HOME="$HOME" "$@" >/dev/null 2>&1 &
    ;;
disable) kill "$(cat "$HOME/.crewline/state/supervisor.pid")" ;;
esac
"""


@pytest.fixture
def odd_home(tmp_path):
    return Home(tmp_path / 'zoë\'s "100%" $HOME & <b>\\x\n')


def test_systemd_reads_the_unit_without_complaint(odd_home, tmp_path, monkeypatch):
    monkeypatch.setattr("sys.executable", str(tmp_path / "a $b %c" / "python"))
    text = Systemd(odd_home).text()
    assert '/a $$b %%c/python"' in text
    assert r"zoë's \x22100%%\x22 $HOME & <b>\x5cx\x0a" in text
    assert "\nKillMode=process\n" in text
    (unit := tmp_path / "crewline.service").write_text(text)
    if analyze := which("systemd-analyze"):
        env = {"HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
        said = subprocess.run([analyze, "--user", "verify", unit], env=env, capture_output=True)
        assert said.returncode == 0, said.stderr
        # Before version 254, systemd passes over that key, and sandboxes get no cgroups.
        lines = [line for line in said.stderr.splitlines() if b"'DelegateSubgroup'" not in line]
        assert not any(b"crewline" in line for line in lines)


def test_the_launchd_agent_is_a_plist_that_leaves_agents_alone(tmp_path):
    home = Home(tmp_path / "zoë & <b>")
    agent = plistlib.loads(Launchd(home).text().encode())
    assert agent["ProgramArguments"] == supervisor.command(managed=True)
    assert agent["EnvironmentVariables"] == {"CREWLINE_HOME": str(home.root)}
    assert (agent["AbandonProcessGroup"], agent["KeepAlive"]) == (True, {"SuccessfulExit": False})


async def test_install_runs_the_unit_with_the_shells_variables(crewline):
    (programs := crewline.folder / "bin").mkdir()
    for name, text in (("systemctl", SYSTEMCTL), ("loginctl", "#!/bin/sh\necho Linger=no\n")):
        (programs / name).write_text(text)
        (programs / name).chmod(0o755)
    crewline.env["PATH"] = f"{programs}:{crewline.env['PATH']}"
    crewline.configure(integrations={"claude-code": {"pass_env": ["WANTED"]}})
    printed = crewline.run("service", "install", WANTED="secret", UNWANTED="other")
    assert "loginctl enable-linger" in printed
    assert running(crewline.home).url in printed
    assert ":7433" not in printed  # The port's override reached it.
    kept = json.loads(crewline.home.environment_file.read_text())
    assert (kept["WANTED"], "UNWANTED" in kept) == ("secret", False)
    [unit] = crewline.folder.glob("user/.config/systemd/user/*.service")
    assert "secret" not in unit.read_text()

    assert "Removed" in crewline.run("service", "uninstall")
    await eventually(lambda: not supervisor_of(crewline.home))
    assert not (running(crewline.home) or unit.exists() or crewline.home.environment_file.exists())
    calls = (crewline.folder / "user/calls").read_text()
    assert f"--user enable {unit.name}" in calls
