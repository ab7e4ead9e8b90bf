"""The lines of a request that steer the agent and the model.

run: <shell>             the output joins the answer
call: <tool> <json>      an MCP tool; the output joins the answer
sleep: <seconds>
ask: <question>          the reply joins the answer
permit: <what>           `allowed` or `denied: <why>` joins the answer
prompt:                  the whole prompt joins the answer, as an ASCII JSON string
system:                  the same for the system prompt
fail: <error> <text>     the turn fails, with one of StopFailure's errors
silent:                  the answer is empty
background:              the turn ends with a background task that is still running
crash:                   the process exits with status 1

The model alone also takes these:

think: <text>            it reasons so before it answers
edit: <file> [old] <new> it makes a file of one word, or changes that word, with the CLI's own tool

The variable STANDIN_ACCOUNT says what becomes of `fail: rate_limit` and `authentication_failed`:

(unset)                  they fail each time
unlimited                they are passed over, as on the integration that takes a task over
limited-once             they fail once for each agent, as with a limit that then resets
limited                  every turn meets the limit, whatever its request
"""

import json
import os
import re
from collections import namedtuple
from pathlib import Path

LIMIT_NOTICE = "You've hit your 5-hour limit · resets in 5 hours"

Step = namedtuple("Step", "verb argument")

_STEP = re.compile(
    r"^[ \t]*(run|call|sleep|ask|permit|prompt|system|fail|silent|crash|background"
    r"|think|edit):(.*)$",
    re.MULTILINE,
)


def request_in(prompt):
    """What the envelope marks as the request. Only the header's own tag counts."""
    if header := re.search(r"\[crewline ([\w-]+)\]", prompt):
        tag = header[1]
        if body := re.search(rf"^\[request {tag}\]\n(.*?)\n?^\[end {tag}\]", prompt, re.M | re.S):
            return body[1]
    return prompt


def steps_in(request):
    return [Step(verb, argument.strip()) for verb, argument in _STEP.findall(request)]


def account_spares(failure):
    account, has_failed = os.environ.get("STANDIN_ACCOUNT"), Path.home() / ".met-the-limit"
    if not failure.startswith(("rate_limit", "authentication_failed")):
        return False
    if account == "limited-once" and not has_failed.exists():
        has_failed.touch()
        return False
    return account in ("unlimited", "limited-once")


def tool_call(argument):
    """The name and the arguments of a `call:` line."""
    name, _, arguments = argument.partition(" ")
    return name, json.loads(arguments or "{}")


def question(text):
    """The input of Claude Code's AskUserQuestion tool for an `ask:` line."""
    options = [{"label": label, "description": label} for label in ("Yes", "No")]
    return {
        "questions": [
            {"question": text, "header": "Question", "multiSelect": False, "options": options}
        ]
    }


def answer(request, outputs):
    if any(step.verb == "silent" for step in steps_in(request)):
        return ""
    return "\n\n".join([f"You said: {request}", *filter(None, outputs)])
