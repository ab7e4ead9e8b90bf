"""Each agent here is a real shell in the real sandbox."""

import subprocess
import uuid
from dataclasses import replace

import pytest

from crewline.runner.commands import GetAgent, ReadScreen, StartAgent
from crewline.runner.errors import UserError
from crewline.runner.handover.commands import HandOver
from crewline.runner.handover.transfer import MAX_FILE_BYTES
from crewline.runner.integrations.base import TOKEN_VARIABLE
from crewline.runner.messages.commands import GetMessage, ListMessages
from crewline.runner.workspaces.git import environment
from tests.support.pool import Pool
from tests.support.waiting import eventually

# It runs the file that each line names. Messages are pasted too, and name none.
SHELL = (
    "stty -echo; while read -r name; do case $name in step-*)"
    ' sh "$STEPS/$name" 2>&1; echo "$name=$?";; esac; done'
)
CALL_HAND_OVER = f"""curl -fsS "$CREWLINE_MCP_URL" -H "Authorization: Bearer ${TOKEN_VARIABLE}" \\
-H 'Content-Type: application/json' -H 'Accept: application/json, text/event-stream' \\
-d '{{"jsonrpc": "2.0", "id": 1, "method": "tools/call",
"params": {{"name": "hand_over", "arguments": {{"to": "cy", "file": "AGENTS.md"}}}}}}'"""


def git(folder, *arguments):
    env = environment({"user.name": "U", "user.email": "u@example.com"})
    done = subprocess.run(
        ["git", "-C", folder, *arguments], env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Team(Pool):
    """The home lies inside the checkout, as it does after `crewline init`."""

    def __init__(self, root):
        self.checkout, self.steps = root / "app", root / "steps"
        self.steps.mkdir()
        self.checkout.mkdir()
        (self.checkout / "AGENTS.md").write_text("Use tabs.")
        (self.checkout / "CLAUDE.md").symlink_to("AGENTS.md")
        git(self.checkout, "init", "-b", "main")
        git(self.checkout, "add", ".")
        git(self.checkout, "commit", "-m", "First")
        own = [{"id": name, "workspace": "own"} for name in ("bob", "cy")]
        self.group = {"folder": str(self.checkout), "agents": [{"id": "ann"}, *own]}
        steps = str(self.steps)
        shell = {"command": ["sh", "-c", SHELL], "read": [steps], "env": {"STEPS": steps}}
        settings = {
            "defaults": {"integration": "plain"},
            "integrations": {"plain": shell},
            "roles": {"reader": {"policy": {"workspace": "read"}}},
            "groups": {"g": self.group, "other": {"agents": [{"id": "dee"}]}},
        }
        super().__init__(self.checkout / "tools", settings)
        self.places = replace(self.places, runtime=self.places.runtime.rename(root / "run"))

    async def agent(self, name):
        return (await self.do(GetAgent(name))).agent

    async def sh(self, name, script):
        """Fails unless the script succeeds."""
        started = await self.do(StartAgent(name))
        assert started.outcome in ("started", "already_running"), started
        step = f"step-{uuid.uuid4().hex[:8]}"
        (self.steps / step).write_text(f"set -ex\n{script}\n")
        self.in_pane(await self.agent(name), "send-keys", step, "Enter")

        async def over():
            screen = await self.do(ReadScreen(name))
            return f"{step}=" in screen and screen

        assert f"{step}=0" in await eventually(over)

    async def cannot(self, name, *commands):
        await self.sh(name, "\n".join(f"if ({each}); then exit 1; fi" for each in commands))

    async def hand(self, sender, to, **what):
        sent = await self.do(HandOver("g", to, sender=sender, **what))
        return (await self.do(GetMessage("g", sent.number))).text


@pytest.fixture
async def team(short_path):
    team = Team(short_path)
    yield team
    await team.discard()


async def test_an_agent_commits_in_the_checkout_but_cannot_change_what_git_runs(team):
    checkout = team.checkout
    git(checkout, "config", "core.hooksPath", ".husky/_")
    git(checkout, "config", "include.path", "../shared/gitconfig")
    (team.places.home / "config.yaml").write_text("# Private.")
    await team.open()
    await team.sh("ann", "git switch -c work; echo 1 >one; git add one; git commit -m One")
    await team.sh("ann", 'test "$(grep -c "Use tabs" "$CREWLINE_INSTRUCTIONS")" = 1')
    assert git(checkout, "log", "-1", "--format=%an %s", "work") == "ann One"
    files = (".git/config", ".git/hooks/x", ".git/commondir", ".git/config.worktree", ".husky/x")
    await team.cannot(
        "ann",
        *(f"echo >>{name}" for name in (*files, "shared/gitconfig", ".git/info/attributes")),
        *(f"mv {name} moved" for name in (".git", ".git/hooks", "shared", "tools", "tools/home")),
        "git config alias.x y",
        "ls tools/home/state/crewline.db",
        "ls tools/home/config.yaml",
    )
    assert (checkout / ".git/commondir").read_text() == "./\n", "libgit2 needs the slash"
    git(checkout, "worktree", "add", "../second", "main")
    git(checkout, "gc")
    git(checkout, "fsck")


async def test_the_guard_is_put_back_when_the_users_git_replaces_its_config(team):
    await team.open()
    await team.sh("ann", "true")
    for generation in (2, 3):
        git(team.checkout, "config", "user.name", f"U{generation}")

        async def restarted(generation=generation):
            agent = await team.agent("ann")
            return agent.running and agent.generation == generation

        await eventually(restarted)
        await team.cannot("ann", "echo >>.git/config")
        await team.reopen()


async def test_settings_that_are_kept_in_the_checkout_are_read_only(team):
    (team.checkout / "crew.yaml").touch()
    (team.places.home / "config.yaml").symlink_to(team.checkout / "crew.yaml")
    await team.open()
    await team.cannot("ann", "echo >>crew.yaml", "rm crew.yaml")


async def test_a_linked_worktree_works(team):
    linked, common = team.checkout.with_name("linked"), team.checkout / ".git"
    git(team.checkout, "worktree", "add", linked)
    team.group["folder"] = str(linked)
    team.group["agents"].append({"id": "eve", "role": "reader"})
    await team.open()
    await team.sh("ann", "git commit --allow-empty -m Two")
    assert git(team.checkout, "log", "-1", "--format=%s", "linked") == "Two"
    names = ("config", "hooks/x", "worktrees/linked/commondir", "worktrees/linked/config.worktree")
    await team.cannot("ann", "echo >.git", "rm .git", *(f"echo >>{common}/{n}" for n in names))
    await team.sh("bob", "git log | grep Two")
    await team.sh("eve", "git log | grep Two")
    await team.cannot("eve", "git branch mine", "touch new")


async def test_a_pointer_to_someone_elses_repository_opens_nothing(team):
    plain = team.checkout.with_name("plain")
    plain.mkdir()
    git(team.checkout, "worktree", "add", "../linked")
    (plain / ".git").write_text(f"gitdir: {team.checkout}/.git/worktrees/linked\n")
    (plain / "AGENTS.md").symlink_to(team.checkout / "AGENTS.md")
    team.group["folder"] = str(plain)
    await team.open()
    await team.cannot("ann", f"ls {team.checkout}/.git", 'grep tabs "$CREWLINE_INSTRUCTIONS"')
    await team.sh("bob", 'test -z "$(ls -A)"; touch mine')
    with pytest.raises(UserError, match="Hand over a file instead"):
        await team.hand("bob", "cy", branch="main")


async def test_what_cannot_be_guarded_is_refused(team, monkeypatch):
    (team.checkout / ".git/hooks").rename(team.checkout / "hooks")
    (team.checkout / ".git/hooks").symlink_to("../hooks")
    await team.open()
    assert "symbolic link" in (await team.do(StartAgent("ann"))).detail
    await team.sh("bob", "git log")
    monkeypatch.setenv("HOME", str(team.checkout / "user"))
    assert "your home folder" in (await team.do(StartAgent("cy"))).detail


async def test_a_branch_goes_from_clone_to_clone_to_checkout(team):
    await team.open()
    await team.sh("bob", "git switch -c fix/it; echo 1 >one; git add one; git commit -m One")
    await team.cannot("bob", f"touch {team.checkout}/new", "git push origin fix/it")
    text = await team.hand("bob", "cy", branch="fix/it", note="Please review.")
    assert "`from/bob/fix/it`" in text
    assert text.endswith("Please review.")
    await team.sh("cy", "git merge from/bob/fix/it; git commit --allow-empty -m Two")
    for _ in range(2):
        await team.hand("cy", "ann", branch="main")
    assert git(team.checkout, "log", "--format=%s", "from/cy/main").split() == [
        "Two",
        "One",
        "First",
    ]
    assert git(team.checkout, "log", "--format=%s", "main") == "First"


async def test_a_file_arrives_whole_and_replaces_nothing(team):
    await team.open()
    places = []
    for content in ("a\\0b", "new"):
        await team.sh("bob", f"mkdir -p d; printf '{content}' >'d/-$(x) y'")
        places.append((await team.hand("bob", "ann", file="d/-$(x) y")).split("`")[1])
    assert [(team.checkout / place).read_bytes() for place in places] == [b"a\0b", b"new"]
    assert ".handover" not in git(team.checkout, "status", "--porcelain")


async def test_an_agent_hands_over_through_its_tool(team):
    await team.open()
    await team.sh("bob", CALL_HAND_OVER)
    [message] = await team.do(ListMessages("g"))
    assert (message.sender, message.recipients[0].agent) == ("bob", "cy")
    await team.sh("cy", "grep tabs .handover/bob-*/AGENTS.md")


async def test_a_bad_handover_is_refused_and_sends_nothing(team):
    await team.open()
    await team.sh("ann", f"ln -s /etc/passwd out; truncate -s {MAX_FILE_BYTES + 1} big; mkfifo p")
    for to, what, cause in [
        ("bob", {"file": "../steps"}, "inside your workspace"),
        ("bob", {"file": "out"}, "inside your workspace"),
        ("bob", {"file": "tools/home/state/crewline.db"}, "inside your workspace"),
        ("bob", {"file": "big"}, "16 MiB"),
        ("bob", {"file": "p"}, "regular file"),
        ("bob", {"file": "none"}, "no file"),
        ("bob", {"branch": "mian"}, "Did you mean `main`"),
        ("bob", {}, "either"),
        ("ann", {"branch": "main"}, "yourself"),
        ("dee", {"branch": "main"}, "no agent"),
    ]:
        with pytest.raises(UserError, match=cause):
            await team.hand("ann", to, **what)
    assert await team.do(ListMessages("g")) == ()
