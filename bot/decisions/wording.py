"""A decision's comment. No I/O."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from crewline.bot.publish import OutputFilter
from crewline.bot.publish.wording import mentions
from crewline.runner.decisions.values import CONTINUE_ON, TERMINAL, Decision

BOX = "- [ ] "
LONGEST_TEXT = 40_000
"""In bytes. A comment takes 65,536, and is never split."""
EDITED = "⚠️ Someone edited this comment, so ticks and reactions on it no longer count."


@dataclass(frozen=True)
class Choice:
    label: str
    action: Literal["allow", "always", "everywhere", "deny", "answer"]
    answer: str = ""


@dataclass(frozen=True)
class Form:
    matter: str
    """What is asked. It stays when the decision is settled."""
    choices: tuple[Choice, ...]
    is_whole: bool


def form_for(decision: Decision, logins: Iterable[str], where: str, output: OutputFilter) -> Form:
    """What cannot be shown in full gets no box that would allow it."""
    agent, text = f"`{decision.agent}`{where}", decision.text
    if decision.kind == "permission":
        opening, shown = f"{agent} wants to use {output.inline(decision.tool)}:", output.code(text)
        choices = [Choice("Allow", "allow"), Choice("Always allow this here", "always")]
    elif decision.kind == "plan":
        opening, shown = f"{agent} has a plan:", output.markdown(text)
        choices = [Choice("Approve", "allow")]
    elif decision.kind == "budget":
        opening, shown = f"{agent} is on hold.", output.markdown(text)
        choices = [Choice("Go on", "allow"), Choice("Cancel the task", "deny")]
    elif decision.kind == "consent":
        opening, shown = f"This needs your consent{where}.", output.markdown(text)
        choices = [Choice("Allow", "allow"), Choice("Deny", "deny")]
    elif decision.kind == "network":
        who = f"{decision.tool.capitalize()} of {agent}" if decision.tool else agent
        opening, shown = f"{who} wants to connect to:", output.code(text)
        once, here, everywhere = (f"Allow {scope}" for scope in decision.options)
        choices = [Choice(once, "allow"), Choice(here, "always"), Choice(everywhere, "everywhere")]
        choices.append(Choice("Deny", "deny"))
    elif decision.kind == "limit":
        opening, shown = f"{agent} is on hold.", output.markdown(text)
        choices = [Choice(each, "answer", each) for each in decision.options]
    else:
        opening, shown = f"{agent} asks:", output.markdown(text)
        choices = [Choice(output.inline(each, 300), "answer", each) for each in decision.options]
    is_whole = max(len(shown.encode()), len(text)) <= LONGEST_TEXT
    if not is_whole:
        note = "**This is only the start.** Read all of it with `crewline decisions`."
        shown, choices = f"{output.code(text, 2000)}\n\n{note}", []
    if decision.kind in ("permission", "plan"):
        choices.append(Choice("Deny" if decision.kind == "permission" else "Reject", "deny"))
    return Form(f"{mentions(logins)}{opening}\n\n{shown}", tuple(choices), is_whole)


def while_open(decision: Decision, form: Form) -> str:
    boxes = "\n".join(BOX + choice.label for choice in form.choices)
    thumbs = "👍 or 👎" if form.is_whole else "👎"
    ways = "Tick one, or comment" if boxes else "Comment"
    if decision.kind not in ("question", "limit"):
        ways = f"Tick one, react {thumbs}, or comment"
    footer = f"<sub>Decision {decision.number}. {ways} {commands(decision)}.</sub>"
    return "\n\n".join(filter(None, (form.matter, "---", boxes, footer)))


def once_edited(decision: Decision, form: Form) -> str:
    return f"{form.matter}\n\n---\n\n{EDITED} Comment {commands(decision)}."


def once_settled(decision: Decision, form: Form, output: OutputFilter) -> str:
    return f"{form.matter}\n\n---\n\n{outcome(decision, output)}"


def outcome(decision: Decision, output: OutputFilter) -> str:
    if decision.by == TERMINAL and decision.state == "answered":
        return "⌨️ **Answered at the terminal.**"
    by, reply = output.inline(decision.by or ""), output.inline(decision.reply, 1000)
    match decision.state:
        case "allowed" if decision.kind == "plan":
            return f"✅ **Approved** by {by}."
        case "allowed" if decision.kind == "network":
            return f"✅ **Allowed {reply}** by {by}."
        case "allowed":
            return f"✅ **{'Always allowed here' if decision.always else 'Allowed'}** by {by}."
        case "denied":
            return f"🚫 **Denied** by {by}" + (f": {reply}" if reply else ".")
        case "answered" if decision.kind == "limit":
            return f"✅ **{reply}**, chosen by {by}."
        case "answered":
            return f"💬 **Answered** by {by}: {reply}"
    return f"⚪ **Withdrawn.** {reply}"


def commands(decision: Decision) -> str:
    if decision.kind == "question":
        return "`/crew answer <text>`"
    if decision.kind == "limit":
        can_switch = any(each.startswith(CONTINUE_ON) for each in decision.options)
        return "`/crew use <integration>` or `/crew cancel`" if can_switch else "`/crew cancel`"
    if decision.kind in ("budget", "consent"):
        return f"`/crew allow {decision.number}` or `/crew deny {decision.number}`"
    if decision.kind == "network":
        number = decision.number
        return f"`/crew allow {number} [always|everywhere]` or `/crew deny {number} <why>`"
    why = "<what to change>" if decision.kind == "plan" else "<why>"
    return f"`/crew allow {decision.number}` or `/crew deny {decision.number} {why}`"


def in_public(decision: Decision, login: str, *, in_control_repository: bool) -> str:
    waits = f"The agent waits for decision {decision.number}. This thread is public, so"
    if decision.kind in ("limit", "budget", "consent"):
        # The first line is Crewline's own, and has no figure of cost and no word of the CLI's.
        waits = f"{decision.text.splitlines()[0]}\n\n{waits}"
    if in_control_repository:
        return f"{waits} it is in the control repository."
    return f"@{login} {waits} read it with `crewline decisions`. Then comment {commands(decision)}."
