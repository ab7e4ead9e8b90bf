"""Codex's `sessions/<date>/rollout-<time>-<session>.jsonl`."""

import json
from contextlib import suppress
from dataclasses import replace
from typing import Any

from crewline.runner.integrations.signals import dig, text_at
from crewline.runner.transcripts.readers import pieces
from crewline.runner.transcripts.readers.pieces import Outcome, Pieces, list_at, text_of
from crewline.runner.transcripts.values import Entry


def read(record: Any) -> Pieces:
    match record:
        case {"type": "compacted"}:
            yield pieces.COMPACTED
        case {"type": "response_item", "payload": item}:
            yield from _exchanged(item)
        case {"payload": {"type": "item_completed", "item": item}}:
            yield from _completed(item)
        case {"payload": {"type": "turn_aborted"}}:
            yield pieces.INTERRUPTED
        case {"payload": {"type": "task_complete", "error": {"message": str(text)}}}:
            yield Entry("error", text)


def _exchanged(item: Any) -> Pieces:
    """With the model. The role `user` is left out, as Codex's own preamble has it too."""
    match item:
        case {"type": "message", "role": "assistant", "content": content}:
            yield Entry("assistant", text_of(content))
        case {"type": "message", "role": "developer", "content": content}:
            if (handed_over := pieces.prompt(text_of(content))).ref:
                yield handed_over
        case {"type": "reasoning"}:
            yield Entry("reasoning", text_of(item.get("summary")) or text_of(item.get("content")))
        case {"type": "custom_tool_call", "call_id": str(ref), "name": str(name)}:
            yield pieces.call(ref, name, item.get("input"))
        case {"type": "function_call", "call_id": str(ref), "name": str(name)}:
            arguments = text_at(item, "arguments")
            with suppress(ValueError):
                arguments = json.loads(arguments)
            yield pieces.call(ref, name, arguments)
        case {"type": "function_call_output" | "custom_tool_call_output", "call_id": str(ref)}:
            output = text_of(item.get("output"))
            yield Outcome(ref, output, output.startswith(("Script failed", "aborted by user")))
        case {"type": "web_search_call", "action": action}:
            yield replace(pieces.call("", "web_search", action), output="")


def _completed(item: Any) -> Pieces:
    ref, diff = text_at(item, "id"), ""
    match item:
        case {"type": "UserMessage", "content": content}:
            yield pieces.prompt(text_of(content))
            return
        case {"type": "CommandExecution", "command": [*_, str(command)]}:
            made = pieces.call(ref, "exec_command", {"cmd": command})
            output = text_at(item, "aggregated_output")
        case {"type": "FileChange", "changes": dict(changes)}:
            made = Entry("tool", ", ".join(changes), "apply_patch", ref=ref)
            output = text_at(item, "stdout") + text_at(item, "stderr")
            diff = "\n".join(_diff(path, change) for path, change in changes.items())
        case {"type": "McpToolCall", "server": str(server), "tool": str(tool)}:
            made = pieces.call(ref, f"{server}.{tool}", item.get("arguments"))
            output = text_of(list_at(item, "result", "content")) or text_at(
                item, "error", "message"
            )
        case _:
            return
    failed = dig(item, "status") in ("failed", "declined")
    # A call from a JavaScript cell has no other record.
    if ref.startswith("exec-"):
        yield replace(made, output=output, failed=failed, diff=diff)
    else:
        yield Outcome(ref, output, failed, diff)


def _diff(path: str, change: Any) -> str:
    match change:
        case {"type": "add", "content": str(content)}:
            return pieces.replacement(path, "", content)
        case {"type": "delete", "content": str(content)}:
            return pieces.replacement(path, content, "")
    return pieces.unified(path, text_at(change, "unified_diff"))
