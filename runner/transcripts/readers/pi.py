"""Pi's `<session>.jsonl`."""

from typing import Any

from crewline.runner.integrations.signals import dig, text_at
from crewline.runner.transcripts.readers import pieces
from crewline.runner.transcripts.readers.pieces import Outcome, Pieces, list_at, text_of
from crewline.runner.transcripts.values import Entry


def read(record: Any) -> Pieces:
    message = dig(record, "message")
    match record:
        case {"type": "compaction"}:
            yield pieces.COMPACTED
        case {"type": "custom_message", "content": said}:
            yield pieces.prompt(text_of(said))
        case {"message": {"role": "user", "content": said}}:
            yield pieces.prompt(text_of(said))
        case {"message": {"role": "toolResult", "toolCallId": str(ref)}}:
            output, diff = text_of(message.get("content")), text_at(message, "details", "patch")
            yield Outcome(ref, output, message.get("isError") is True, diff)
        case {"message": {"role": "assistant"}}:
            yield from _from_model(message)


def _from_model(message: dict[str, Any]) -> Pieces:
    for block in list_at(message, "content"):
        match block:
            case {"type": "text", "text": str(text)}:
                yield Entry("assistant", text)
            case {"type": "thinking", "thinking": str(text)}:
                yield Entry("reasoning", text)
            case {"type": "toolCall", "id": str(ref), "name": str(name)}:
                yield pieces.call(ref, name, block.get("arguments"))
    if message.get("stopReason") == "aborted":
        yield pieces.INTERRUPTED
    elif message.get("stopReason") == "error":
        yield Entry("error", text_at(message, "errorMessage"))
