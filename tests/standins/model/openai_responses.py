"""OpenAI's Responses format, as Codex speaks it."""

import json

from .script import CODE_TOOL, INPUT_TOKENS, OUTPUT_TOKENS, Conversation, ToolCall, text_of

ROUTE = "/v1/responses"


def read(body):
    system = [body.get("instructions", "")]
    system += [
        text_of(item.get("content")) for item in body["input"] if item.get("role") == "developer"
    ]
    conversation = Conversation(body["model"], "\n".join(system), list(_names(body)))
    for item in body["input"]:
        if item.get("role") == "user":
            conversation.add_prompt(text_of(item["content"]))
        elif item.get("type") in ("function_call_output", "custom_tool_call_output"):
            conversation.add_result(text_of(item["output"]))
    return conversation


def _names(body):
    if "format" in body.get("text", {}):
        return  # Codex wants a title, though it offers its tools
    for tool in [tool for part in (body, *body["input"]) for tool in part.get("tools", [])]:
        if tool["type"] == "namespace":
            yield from (f"{tool['name']}.{member['name']}" for member in tool["tools"])
        else:
            yield tool.get("name", tool["type"])


def events(move, model, serial):
    if isinstance(move, ToolCall):
        namespace, _, name = move.name.rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{serial}", "name": name}
        if move.name == CODE_TOOL:
            item |= {"type": "custom_tool_call", **move.arguments}
        else:
            item["arguments"] = json.dumps(move.arguments)
        if namespace:
            item["namespace"] = namespace
    else:
        item = {"type": "message", "id": f"msg_{serial}", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": move}]
    response = {"id": f"resp_{serial}", "model": model}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    items = [item]
    if reasoning := getattr(move, "reasoning", ""):
        summary = [{"type": "summary_text", "text": reasoning}]
        items.insert(0, {"type": "reasoning", "id": f"rs_{serial}", "summary": summary})
    return [
        {"type": "response.created", "response": response},
        *(
            {"type": "response.output_item.done", "output_index": index, "item": item}
            for index, item in enumerate(items)
        ),
        {"type": "response.completed", "response": {**response, "usage": usage}},
    ]
