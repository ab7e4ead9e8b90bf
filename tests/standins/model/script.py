"""What the model does next, whatever the wire format.

It keeps no state: the tool results since the last prompt tell how far a request has got.
"""

import json
import re
from dataclasses import dataclass, field

from tests.standins.agent import steering

from .edits import file_call

INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
CODE_TOOL = "functions.exec"  # Codex's current models call every other tool from JavaScript.

_TOOL_VERBS = ("run", "permit", "call", "ask", "edit")
_STATUSES = {"authentication_failed": 401, "rate_limit": 429, "server_error": 529}
_ADDED_BY_CLI = re.compile(
    r'<(system-reminder|current_datetime)>.*?</\1>|Tool "\w+" succeeded. Additional guidance.*',
    re.DOTALL,
)


@dataclass
class Conversation:
    model: str
    system: str
    tools: list[str]
    prompts: list[str] = field(default_factory=list)
    results: list[str] = field(default_factory=list)  # of the tool calls since the last prompt

    def add_prompt(self, text):
        if prompt := _ADDED_BY_CLI.sub("", text).strip():
            self.prompts.append(prompt)
            self.results.clear()

    def add_result(self, text):
        self.results.append(_ADDED_BY_CLI.sub("", text).strip())


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict


@dataclass(frozen=True)
class Failure:
    status: int
    message: str
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)  # more fields of the body's `error`


class Considered(str):
    """An answer that comes after some reasoning."""

    reasoning = ""


def text_of(content):
    """All three formats hold text as a string, or as a list of parts."""
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content or [] if "text" in part)


def next_move(conversation, sleep):
    """The answer's text, a ToolCall or a Failure."""
    if not conversation.tools:
        return "Scripted session"  # the CLI wants a title
    prompt = conversation.prompts[-1]
    request = steering.request_in(prompt)
    results = list(conversation.results)
    outputs, reasoning = [], ""
    for verb, argument in steering.steps_in(request):
        if verb in _TOOL_VERBS and results:
            outputs.append(results.pop(0))
        elif verb in _TOOL_VERBS:
            return _tool_call(verb, argument, conversation.tools)
        elif verb == "sleep" and not results:
            sleep(float(argument))
        elif verb == "think":
            reasoning = argument
        elif verb == "prompt":
            outputs.append(json.dumps(prompt))
        elif verb == "system":
            outputs.append(json.dumps(conversation.system))
        elif verb == "fail":
            error, _, message = argument.partition(" ")
            return Failure(_STATUSES.get(error, 400), message)
    answer = Considered(steering.answer(request, outputs))
    answer.reasoning = reasoning
    return answer


def _tool_call(verb, argument, offered):
    if verb == "edit":
        path, *old, new = argument.split()
        name, arguments = file_call(offered, path, "".join(old), new)
        return (ToolCall if name in offered else _from_code)(name, arguments)
    if verb == "call":
        name, arguments = steering.tool_call(argument)
        # Each CLI joins the server's name to the tool's in its own way.
        known = {tool: arguments for tool in offered if re.search(rf"(^|[-_.]){name}$", tool)}
        known = {name: arguments} | known  # `read` is not `memory_read`.
    elif verb == "ask":
        known = dict.fromkeys(["AskUserQuestion", "question"], steering.question(argument))
    else:
        described = {"command": argument, "description": "Run the command"}
        escalated = {"sandbox_permissions": "require_escalated", "justification": "It is needed."}
        for_codex = {"cmd": argument, **(escalated if verb == "permit" else {})}
        known = {"Bash": described, "bash": described, "exec_command": for_codex}
    for name, arguments in known.items():
        if name in offered:
            return ToolCall(name, arguments)
    if CODE_TOOL in offered and verb == "call":
        return _from_code(*steering.tool_call(argument))
    if CODE_TOOL in offered and "exec_command" in known:
        return _from_code("exec_command", known["exec_command"])
    return f"No tool for `{verb}: {argument}` is on offer."


def _from_code(name, arguments):
    tool = f"ALL_TOOLS.find(tool => tool.name.endsWith({json.dumps(name)})).name"
    return ToolCall(CODE_TOOL, {"input": f"text(await tools[{tool}]({json.dumps(arguments)}))"})
