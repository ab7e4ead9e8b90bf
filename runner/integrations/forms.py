"""Fills in the form that an MCP server shows, by asking a person one question for each field.

The hook loads it inside the sandbox, so it imports nothing of Crewline.
"""

import json
from collections.abc import Callable
from typing import Any

ACCEPT, DECLINE, SKIP = "Accept", "Decline", "Leave empty"
_MOST_BOXES = 9

Ask = Callable[[str, list[str]], str | None]
"""Takes a question and its options. Gives None if the person declines."""


def fill_in(form: dict[str, Any], ask: Ask) -> dict[str, Any]:
    """From Claude Code's `Elicitation` event to the reply that MCP defines."""
    asker = form.get("mcp_server_name") or "A tool"
    opening = f"{asker} asks: {form.get('message', '')}\n{form.get('url') or ''}".strip()
    schema = form.get("requested_schema") or {}
    if not (fields := schema.get("properties")):
        accepted = (ask(opening, [ACCEPT, DECLINE]) or "").casefold() in ("accept", "yes")
        return {"action": "accept", "content": {}} if accepted else {"action": "decline"}
    content = {}
    for name, field in fields.items():
        choices = _choices(field)
        skip = [] if name in schema.get("required", ()) else [SKIP]
        question = f"{opening}\n\n{_describe(name, field, choices)}"
        complaint = ""
        while name not in content:
            answer = ask(complaint + question, [*list(choices)[:_MOST_BOXES], *skip])
            if answer is None:
                return {"action": "decline"}
            if skip and answer.casefold() == SKIP.casefold():
                break
            try:
                content[name] = _value(answer, field, choices)
            except ValueError as error:
                complaint = f"{error}\n\n"
    return {"action": "accept", "content": content}


def _choices(field: dict[str, Any]) -> dict[str, Any]:
    """Each label's value."""
    if field.get("type") == "boolean":
        return {"Yes": True, "No": False}
    field = field.get("items") or field
    if titled := field.get("oneOf") or field.get("anyOf"):
        return {str(each.get("title") or each["const"]): each["const"] for each in titled}
    values = field.get("enum", ())
    return dict(zip(map(str, field.get("enumNames") or values), values, strict=False))


def _describe(name: str, field: dict[str, Any], choices: dict[str, Any]) -> str:
    lines = [field.get("title") or name, field.get("description")]
    if len(choices) > _MOST_BOXES:
        lines.append(f"The choices are: {', '.join(choices)}.")
    if field.get("type") == "array":
        lines.append("To pick several, write them with commas between.")
    return "\n".join(filter(None, lines))


def _value(answer: str, field: dict[str, Any], choices: dict[str, Any]) -> Any:
    by_label = {label.casefold(): value for label, value in choices.items()}
    kind = field.get("type")
    if choices:
        several = kind == "array" and answer.casefold() not in by_label
        labels = [each.strip().casefold() for each in (answer.split(",") if several else [answer])]
        if not all(label in by_label for label in labels):
            raise ValueError("That was not among the choices.")
        return [by_label[label] for label in labels] if kind == "array" else by_label[labels[0]]
    if kind not in ("integer", "number"):
        return answer
    try:
        number = int(answer) if kind == "integer" else float(answer)
        json.dumps(number, allow_nan=False)
    except ValueError:
        raise ValueError(f"That was no {kind}.") from None
    return number
