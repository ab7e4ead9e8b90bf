"""OpenAI's Chat Completions format, as Copilot CLI, OpenCode and Pi speak it."""

import json

from .script import INPUT_TOKENS, OUTPUT_TOKENS, Conversation, ToolCall, text_of

ROUTE = "/v1/chat/completions"


def read(body):
    messages = [(message["role"], text_of(message.get("content"))) for message in body["messages"]]
    system = "\n".join(text for role, text in messages if role in ("system", "developer"))
    tools = [tool["function"]["name"] for tool in body.get("tools", []) if "function" in tool]
    conversation = Conversation(body["model"], system, tools)
    for role, text in messages:
        if role == "user":
            conversation.add_prompt(text)
        elif role == "tool":
            conversation.add_result(text)
    return conversation


def events(move, model, serial):
    if isinstance(move, ToolCall):
        function = {"name": move.name, "arguments": json.dumps(move.arguments)}
        call = {"index": 0, "id": f"call_{serial}", "type": "function", "function": function}
        delta, reason = {"tool_calls": [call]}, "tool_calls"
    else:
        delta, reason = {"content": move}, "stop"
    if reasoning := getattr(move, "reasoning", ""):
        delta["reasoning_content"] = reasoning
    chunk = {
        "id": f"chat_{serial}",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": model,
    }
    usage = {
        "prompt_tokens": INPUT_TOKENS,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {**chunk, "choices": [{"index": 0, "delta": {"role": "assistant", **delta}}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
        "[DONE]",
    ]
