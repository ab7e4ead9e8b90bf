"""The session's JSONL file, where and as Claude Code writes it."""

import json
import os
import re
import uuid
from datetime import UTC, datetime
from pathlib import Path


class Transcript:
    def __init__(self, home, session_id, model):
        self.cwd = str(Path.cwd())
        self.session_id = session_id
        self.path = (
            home / "projects" / re.sub(r"[^A-Za-z0-9]", "-", self.cwd) / f"{session_id}.jsonl"
        )
        self._model = model
        self._parent = None

    def user(self, content, prompt_id):
        self._append("user", message={"role": "user", "content": content}, promptId=prompt_id)

    def hook_context(self, text):
        attachment = {"type": "hook_additional_context", "content": [text]}
        self._append("attachment", attachment=attachment)

    def assistant(self, block, **fields):
        message = {
            "id": f"msg_{os.urandom(12).hex()}",
            "type": "message",
            "role": "assistant",
            "model": self._model,
            "content": [block],
            "stop_reason": "tool_use" if block["type"] == "tool_use" else "end_turn",
            "usage": {
                "input_tokens": 100,
                "output_tokens": 10,
                "cache_read_input_tokens": 0,
                "cache_creation_input_tokens": 0,
            },
        }
        self._append("assistant", message=message, **fields)

    def _append(self, kind, **fields):
        record = {
            "parentUuid": self._parent,
            "isSidechain": False,
            "type": kind,
            **fields,
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.now(UTC)
            .isoformat(timespec="milliseconds")
            .replace("+00:00", "Z"),
            "cwd": self.cwd,
            "sessionId": self.session_id,
        }
        self._parent = record["uuid"]
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a", encoding="utf-8") as file:
            file.write(json.dumps(record, ensure_ascii=False, separators=(",", ":")) + "\n")
