"""Everything that is said of races. Lists and no table, so that it fits a phone. No I/O."""

from collections.abc import Collection

from crewline.bot.plugins import Box
from crewline.bot.publish import boxes
from crewline.bot.publish.filter import OutputFilter
from crewline.bot.publish.wording import cause_of, folded, took
from crewline.bot.pulls.race.rules import MOST_ENTRANTS, standings
from crewline.bot.pulls.race.values import Ending, Entrant, Leg, Mishap, Race, Stage
from crewline.runner.phrases import count, paragraphs
from crewline.runner.values import Cause, Usage

FORM = "race <targets> <request>"
EXAMPLE = "race claude-code codex add a JSON flag"
NOT_HERE = "A race needs an issue of its own, with a repository to open a pull request in."
IS_CLOSED = "This issue is closed, which ends a race. Reopen it first."
HAS_A_PULL = "This issue has an open pull request. Merge or close that first."
IS_EMPTY = "The repository has no commit to start from. Push a first one."
ONE_AT_A_TIME = "There is a race here already. Pick from it, or end it with `/crew cancel`."
NO_RACE = f"There is no race here to pick from. Start one like this: `/crew {EXAMPLE}`"
NOT_YET = "The race is still running. Pick once its comparison is here."
IS_BUSY = "An agent here is still at work. Wait for it or `/crew cancel` its task, then pick again."
WAS_STOPPED = "The race has ended. The entrants' work is kept."
STATES = {Stage.RUNNING: "🔵 **Racing**", Stage.COMPARED: "🟠 **The race waits for your pick**"}

_LONGEST_DETAIL = 1200
_ENDINGS = {
    Ending.NOTHING: "None has a change to pick.",
    Ending.STOPPED: "It was stopped with no pick.",
    Ending.CLOSED: "It ended with no pick when the issue was closed.",
}
_LEGS = {
    Leg.WORKING: "🔵 Working",
    Leg.REMINDING: "🔵 Working",
    Leg.COLLECTING: "🔵 Reading the commits",
    Leg.CHECKING: "🔵 Running the check",
}
_MISHAPS = {
    Mishap.CANCELLED: "⚪ Cancelled",
    Mishap.LATE: "⏱️ Cut off, long after the others",
    Mishap.UNREADABLE: "🔴 Its commits cannot be used",
}


def wrong_count(known: Collection[str]) -> str:
    return (
        f"A race takes 2 to {MOST_ENTRANTS} targets, then the request. {_choices(known)} One may"
        " be named twice, or with a model, as in `claude-code/opus`."
    )


def unknown_target(name: str, known: Collection[str]) -> str:
    return f"There is no integration `{name}`. {_choices(known)}"


def cannot_pick(race: Race, number: int) -> str:
    if race.winner and (winner := race.entrant(race.winner)):
        return f"{name(winner)} has been picked already, and a race has one winner."
    if not race.is_open:
        return "That race has ended. Start another with `/crew race`."
    why = "has no change to pick" if race.entrant(number) else "is not in this race"
    choices = " or ".join(f"`/crew {box.command}`" for box in picks(race))
    return f"Entrant {number} {why}. Comment {choices}."


def name(entrant: Entrant) -> str:
    return f"{entrant.number} · `{entrant.target}`"


def picks(race: Race) -> list[Box]:
    able = [each for each in standings(race) if each.can_win and race.stage is Stage.COMPARED]
    return [Box(f"Pick {each.number} · {each.target}", f"pick {each.number}") for each in able]


def state(entrant: Entrant) -> str:
    """One short line that anyone may read."""
    cause = cause_of(entrant.cause or Cause.INTERNAL, entrant.target.partition("/")[0])
    if entrant.mishap is Mishap.FAILED:
        return f"🔴 Failed: {cause}"
    if entrant.mishap is Mishap.HELD:
        return f"⏱️ Cut off: {cause}"
    if entrant.mishap:
        return _MISHAPS[entrant.mishap]
    if entrant.leg is not Leg.FINISHED:
        return f"🟠 Held: {cause}" if entrant.cause else _LEGS[entrant.leg]
    if entrant.proof is None:
        return "⚪ Committed nothing" if entrant.uncommitted else "⚪ Changed nothing"
    if (check := entrant.proof.check) is None:
        return "❌ The check could not run" if entrant.proof.problem else "⚪ No check configured"
    if check.passed:
        return "✅ Check passed"
    what = "Set-up" if check.set_up_failed else "Check"
    how = "ran out of time" if check.timed_out else f"failed with exit status {check.exit_status}"
    return f"❌ {what} {how}"


def panel_lines(race: Race) -> list[str]:
    if race.winner and (winner := race.entrant(race.winner)):
        return [f"**Race** · won by {name(winner)}"]
    if race.ending:
        return [f"**Race** · {_ENDINGS[race.ending]}"]
    return ["**Race**", *(f"- {name(each)}: {state(each)}" for each in race.entrants)]


def comparison(race: Race, output: OutputFilter, *, private: bool) -> str:
    entrants, start = standings(race), (race.checkout.commit or "")[:7]
    headline = f"@{race.login} {len(entrants)} attempts, each from `{start}`."
    cards = (_card(race, each, private=private) for each in entrants)
    details = private_details(race, output) if private else race.elsewhere or ""
    offered = [boxes.Box(output.inline(box.label), box.command) for box in picks(race)]
    return paragraphs(headline, *cards, details, "---", _footer(race), boxes.section(offered))


def private_details(race: Race, output: OutputFilter) -> str:
    return paragraphs(*(_detail(each, output) for each in standings(race)))


def private_part(race: Race, output: OutputFilter) -> str:
    """What a public thread's comparison leaves out."""
    spent = (f"- {name(each)}: {_spent(each.usage) or 'no usage'}" for each in race.entrants)
    return paragraphs("\n".join(spent), private_details(race, output))


def _card(race: Race, entrant: Entrant, *, private: bool) -> str:
    heading = f"**{name(entrant)}**" + (" 🏆" if entrant.number == race.winner else "")
    effort = [took(entrant.seconds) if entrant.seconds else "", _spent(entrant.usage) * private]
    facts = [state(entrant), _size(entrant), " · ".join(filter(None, effort))]
    if entrant.uncommitted:
        facts.append(f"Uncommitted: {count(len(entrant.uncommitted), 'path')}")
    listed = "\n".join(f"- {fact}" for fact in facts if fact)
    return paragraphs(heading, listed, f"> {entrant.answer}" if entrant.answer else "")


def _size(entrant: Entrant) -> str:
    if (change := entrant.change) is None:
        return ""
    lines = f"+{change.added} \u2212{change.removed}"
    return f"{lines} in {count(change.files, 'file')} · `{change.head[:7]}`"


def _spent(usage: Usage) -> str:
    parts = [f"{usage.tokens:,} tokens" * bool(usage.tokens), usage.cost and f"${usage.cost:,.2f}"]
    return " · ".join(part for part in parts if part)


def _detail(entrant: Entrant, output: OutputFilter) -> str:
    text, proof = entrant.problem, entrant.proof
    if proof and proof.is_red:
        text = proof.check.output if proof.check else proof.problem
    if not text.strip():
        return ""
    return folded(f"What went wrong with {entrant.number}", output.code_end(text, _LONGEST_DETAIL))


def _footer(race: Race) -> str:
    kept = "You can still ask for parts of any commit above."
    if race.winner and (winner := race.entrant(race.winner)):
        former = (
            f" What the former lead had not pushed is kept in `{winner.group}`." * race.had_work
        )
        return f"Picked {name(winner)}, whose agent now leads here. {kept}{former}"
    if race.ending:
        has_commits = any(each.change for each in race.entrants)
        return f"{_ENDINGS[race.ending]} {kept * has_commits}".strip()
    return f"Tick one to make it the pull request, or comment `/crew {picks(race)[0].command}`."


def _choices(known: Collection[str]) -> str:
    return f"You have {', '.join(f'`{each}`' for each in known)}."
