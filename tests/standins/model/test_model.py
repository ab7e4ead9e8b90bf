import json

import httpx
import pytest


def post(model, route, **body):
    return httpx.post(model.url + route, json={"model": "m1", **body}, trust_env=False)


def events(response):
    lines = [line for line in response.text.splitlines() if line.startswith("data: {")]
    return [json.loads(line.removeprefix("data: ")) for line in lines]


def test_chat_completions_calls_a_tool_then_answers(model):
    tools = [{"type": "function", "function": {"name": name}} for name in ("bash", "crew-echo")]
    prompt = "<current_datetime>now</current_datetime>\n\ncall: echo {}"
    messages = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": prompt}]
    first, last = events(post(model, "/v1/chat/completions", messages=messages, tools=tools))
    assert first["choices"][0]["delta"]["tool_calls"][0]["function"]["name"] == "crew-echo"
    assert last["choices"][0]["finish_reason"] == "tool_calls"

    messages.append({"role": "tool", "content": "out"})
    response = post(model, "/v1/chat/completions", messages=messages, tools=tools)
    assert events(response)[0]["choices"][0]["delta"]["content"] == "You said: call: echo {}\n\nout"
    assert response.text.endswith("data: [DONE]\n\n")
    assert (model.requests[0].model, model.requests[0].system) == ("m1", "Be brief.")


def test_responses_calls_tools_in_order_then_answers(model):
    tools = [
        {"type": "function", "name": "exec_command"},
        {"type": "namespace", "name": "mcp__crew", "tools": [{"name": "echo"}]},
    ]
    request = "run: ls\ncall: echo {}"
    items = [{"role": "user", "content": [{"type": "input_text", "text": request}]}]
    moves = []
    for output in ("a", "b", None):
        moves.append(events(post(model, "/v1/responses", input=items, tools=tools))[1]["item"])
        items.append({"type": "function_call_output", "output": output})
    shell, mcp, answer = moves
    assert (shell["name"], shell["arguments"]) == ("exec_command", '{"cmd": "ls"}')
    assert (mcp["namespace"], mcp["name"]) == ("mcp__crew", "echo")
    assert answer["content"][0]["text"] == f"You said: {request}\n\na\n\nb"


@pytest.mark.parametrize("status", [401, 429, 529])
def test_an_injected_failure_passes(model, status):
    model.fail(status, times=2, headers={"retry-after": 3})
    messages = [{"role": "user", "content": "hi"}]
    responses = [post(model, "/v1/messages?beta=true", messages=messages) for _ in range(3)]
    assert [response.status_code for response in responses] == [status, status, 200]
    assert responses[0].headers["retry-after"] == "3"
