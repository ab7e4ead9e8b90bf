"""Copilot CLI's `session-state/<session>/events.jsonl`."""

from typing import Any

from crewline.runner.integrations.signals import dig, text_at
from crewline.runner.transcripts.readers import pieces
from crewline.runner.transcripts.readers.pieces import Outcome, Pieces, list_at
from crewline.runner.transcripts.values import Entry


def read(record: Any) -> Pieces:
    data = dig(record, "data")
    match text_at(record, "type"):
        case "user.message":
            # `Copilot.for_paste` put these in.
            yield pieces.prompt(text_at(data, "content").replace("@\N{WORD JOINER}", "@"))
        case "assistant.message":
            yield Entry("reasoning", text_at(data, "reasoningText"))
            yield Entry("assistant", text_at(data, "content"))
            for each in list_at(data, "toolRequests"):
                ref, name = text_at(each, "toolCallId"), text_at(each, "name")
                yield pieces.call(ref, name, dig(each, "arguments"))
        case "tool.execution_complete":
            output = text_at(data, "result", "content") or text_at(data, "error", "message")
            failed = dig(data, "success") is False or bool(dig(data, "shellExecution", "exitCode"))
            diff = text_at(data, "result", "detailedContent") if dig(data, "fileEdits") else ""
            yield Outcome(text_at(data, "toolCallId"), output, failed, diff.strip())
        case "abort":
            yield pieces.INTERRUPTED
        case "session.compaction_complete":
            yield pieces.COMPACTED
        case "session.error":
            yield Entry("error", text_at(data, "message"))
