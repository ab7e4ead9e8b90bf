"""Claude Code's `projects/<folder>/<session>.jsonl`."""

from typing import Any

from crewline.runner.integrations.signals import count_at, dig, text_at
from crewline.runner.transcripts.readers import pieces
from crewline.runner.transcripts.readers.pieces import Outcome, Pieces, list_at, text_of
from crewline.runner.transcripts.values import Entry


def read(record: Any) -> Pieces:
    match record:
        case {"isSidechain": True} | {"isMeta": True}:
            return
        case {"isCompactSummary": True}:
            yield pieces.COMPACTED
        case {"isApiErrorMessage": True}:
            yield Entry("error", text_of(dig(record, "message", "content")))
        case {"type": "user", "message": {"content": content}}:
            yield from _from_user(content, dig(record, "toolUseResult"))
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            for block in blocks:
                match block:
                    case {"type": "text", "text": str(text)}:
                        yield Entry("assistant", text)
                    case {"type": "thinking", "thinking": str(text)}:
                        yield Entry("reasoning", text)
                    case {"type": "tool_use", "id": str(ref), "name": str(name)}:
                        yield pieces.call(ref, name, block.get("input"))
        case {"attachment": {"type": "hook_additional_context", "content": said}}:
            yield pieces.prompt(text_of(said))
        case {"attachment": {"type": "queued_command", "prompt": said}}:
            yield pieces.prompt(text_of(said))


def _from_user(content: Any, details: Any) -> Pieces:
    diff = _diff(details)
    for block in list_at(content):
        match block:
            case {"type": "tool_result", "tool_use_id": str(ref)}:
                output = text_of(block.get("content"))
                output = output.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
                yield Outcome(ref, output, block.get("is_error") is True, diff)
                diff = ""  # It belongs to one call, however many results a record claims to hold.
    text = text_of(content)
    yield pieces.INTERRUPTED if text.startswith("[Request interrupted by") else pieces.prompt(text)


def _diff(details: Any) -> str:
    hunks = [
        "@@ -{},{} +{},{} @@\n".format(
            *(count_at(hunk, key) for key in ("oldStart", "oldLines", "newStart", "newLines"))
        )
        + text_of(dig(hunk, "lines"))
        for hunk in list_at(details, "structuredPatch")
    ]
    return pieces.unified(text_at(details, "filePath"), "\n".join(hunks)) if hunks else ""
