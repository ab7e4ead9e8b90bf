"""Claude Code, or the stand-in for it, in a pane with every hook recorded."""

import json
import os
import uuid
from pathlib import Path

from tests.standins.agent.keyboard import INPUT_MARK
from tests.support.pane import Pane
from tests.support.waiting import eventually

API_KEY = "sk-ant-api03-" + "scripted" * 5
EVENTS = (
    *("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"),
    *("PermissionRequest", "Stop", "StopFailure"),
)


def _records(path):
    lines = path.read_text().split("\n")[:-1] if path.exists() else []
    return [json.loads(line) for line in lines if line]


class ClaudePane:
    def __init__(self, program, folder, model_url=""):
        self.folder = folder
        self.session_id = str(uuid.uuid4())
        self.pane = None
        self._program = program
        self._model_url = model_url
        self._seen = 0
        self._home = folder / "home"
        self.workdir = folder / "work.dir"
        self._home.mkdir()
        self.workdir.mkdir()
        self.reply_to_requests({})
        hooks = dict.fromkeys(EVENTS, f"(cat; echo) >> {folder}/hooks")
        hooks["PermissionRequest"] += f"; cat {folder}/reply"
        self._write(
            "settings.json",
            permissions={"allow": ["mcp__crew"]},
            hooks={
                event: [{"hooks": [{"type": "command", "command": command}]}]
                for event, command in hooks.items()
            },
        )
        self._write(
            ".claude.json",
            hasCompletedOnboarding=True,
            customApiKeyResponses={"approved": [API_KEY[-20:]]},
            projects={str(self.workdir): {"hasTrustDialogAccepted": True}},
        )

    def _write(self, name, **content):
        (self._home / name).write_text(json.dumps(content))

    def reply_to_requests(self, decision):
        output = {"hookEventName": "PermissionRequest", "decision": decision}
        reply = {"hookSpecificOutput": output} if decision else {}
        (self.folder / "reply").write_text(json.dumps(reply))

    def launch(self, *arguments, session="--session-id", **env):
        self.close()
        argv = [self._program, "--setting-sources", "user", "--strict-mcp-config", *arguments]
        argv += ["--permission-mode", "manual", session, self.session_id]
        env |= {
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "HOME": self._home,
            "TMPDIR": self.folder,
            "CLAUDE_CONFIG_DIR": self._home,
            "ANTHROPIC_BASE_URL": self._model_url,
            "ANTHROPIC_API_KEY": API_KEY,
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1",
        }
        self.pane = Pane(self.folder / uuid.uuid4().hex[:8], argv, cwd=self.workdir, env=env)

    async def start(self, *arguments, **options):
        self.launch(*arguments, **options)
        started = await self.hook("SessionStart")
        # The hook comes first. Until the box is drawn, Enter is lost, and so may newlines be.
        await eventually(lambda: INPUT_MARK in self.pane.screen())
        return started

    def hooks(self):
        return _records(self.folder / "hooks")

    async def hook(self, event):
        """The next payload of this event, after the last one returned."""

        def position():
            names = [payload["hook_event_name"] for payload in self.hooks()]
            return event in names[self._seen :] and names.index(event, self._seen) + 1

        self._seen = await eventually(position, timeout=30)
        return self.hooks()[self._seen - 1]

    async def enter_until(self, event):
        """Claude Code drops an Enter that comes just as a dialog opens."""

        def fired():
            if event in [payload["hook_event_name"] for payload in self.hooks()[self._seen :]]:
                return True
            self.pane.press("Enter")
            return False

        await eventually(fired, interval=0.2)
        return await self.hook(event)

    async def answer(self):
        return (await self.hook("Stop")).get("last_assistant_message", "")

    def transcript(self):
        records = _records(Path(self.hooks()[0]["transcript_path"]))
        return [record for record in records if record["type"] in ("user", "assistant")]

    def close(self):
        if self.pane:
            print(self.pane.screen().rstrip())  # pytest shows it if the test failed
            self.pane.close()
            self.pane = None
