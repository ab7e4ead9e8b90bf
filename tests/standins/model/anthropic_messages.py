"""Anthropic's Messages format, as Claude Code speaks it."""

import json

from .script import INPUT_TOKENS, OUTPUT_TOKENS, Conversation, ToolCall, text_of

ROUTE = "/v1/messages"


def read(body):
    tools = [tool["name"] for tool in body.get("tools", [])]
    conversation = Conversation(body["model"], text_of(body.get("system")), tools)
    for message in body["messages"]:
        if message["role"] != "user":
            continue
        content = message["content"]
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result":
                conversation.add_result(text_of(block.get("content")))
            elif block["type"] == "text":
                conversation.add_prompt(block["text"])
    return conversation


def events(move, model, serial):
    if isinstance(move, ToolCall):
        block = {"type": "tool_use", "id": f"toolu_{serial}", "name": move.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(move.arguments)}
        reason = "tool_use"
    else:
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": move}
        reason = "end_turn"
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": f"msg_{serial}", "type": "message", "role": "assistant", "model": model}
    blocks = [(block, delta)]
    if reasoning := getattr(move, "reasoning", ""):
        thinking = {"type": "thinking", "thinking": "", "signature": "scripted"}
        blocks.insert(0, (thinking, {"type": "thinking_delta", "thinking": reasoning}))
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        *(
            event
            for index, (block, delta) in enumerate(blocks)
            for event in (
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            )
        ),
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]
