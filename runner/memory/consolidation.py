"""Keeps each account's summary. One that is short enough needs no model."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field

from crewline.runner.errors import UserError
from crewline.runner.memory import lessons, receipts, store
from crewline.runner.memory.values import MAX_SUMMARY_BYTES
from crewline.runner.skills import skill_text
from crewline.runner.storage import Transaction


class _Pick(BaseModel):
    line: int
    text: str = ""


class Picks(BaseModel):
    lines: tuple[_Pick, ...] = Field(min_length=1)


@dataclass(frozen=True)
class Consolidation:
    group: str
    audience: str
    fingerprint: str


async def plan(
    tx: Transaction, due: receipts.Due, home: Path | None
) -> tuple[Consolidation, str] | None:
    """The task's facts and text. None if the account has a summary, or has now been given one."""
    account = await store.account_of(tx, due.audience, due.group)
    if account is None or account.summary:
        return None
    lines = {n: lessons.without_source(line) for n, line in lessons.numbered(account.body).items()}
    if _fits(whole := "\n".join(lines.values())):
        await store.put_summary(tx, account.id, account.fingerprint, whole)
        return None
    given = {"title": account.title, "summarise": lines}
    text = lessons.prompt(skill_text("memory-summary", home), given, due.problem)
    return Consolidation(due.group, due.audience, account.fingerprint), text


async def commit(tx: Transaction, job: Consolidation, answer: str) -> None:
    """Raises `UserError`, with nothing stored, for an answer that is refused."""
    account = await store.account_of(tx, job.audience, job.group)
    if account is None or account.fingerprint != job.fingerprint:
        raise store.Outdated("The account has changed meanwhile.")
    text = summary(lessons.parse(Picks, answer), account.body)
    await store.put_summary(tx, account.id, job.fingerprint, text)


def summary(picks: Picks, body: str) -> str:
    """Whole lines, as many as fit. Each keeps the standing that it has in the account. Pure."""
    lines = lessons.numbered(body)
    kept: list[str] = []
    for pick in picks.lines:
        if pick.line not in lines:
            raise UserError(f"The account has no line {pick.line}.")
        line = _shortened(lessons.without_source(lines[pick.line]), pick)
        if line not in kept and _fits("\n".join((*kept, line))):
            kept.append(line)
        elif not kept:
            raise UserError(f"Line {pick.line} alone is over {MAX_SUMMARY_BYTES:,} bytes.")
    return "\n".join(kept)


def _shortened(line: str, pick: _Pick) -> str:
    if not (text := lessons.tidy(pick.text)):
        return line
    if line.startswith(lessons.UNVERIFIED):
        return lessons.note(text)
    if not (rule := lessons.RULE.match(line)):
        return f"- {text}"  # A person wrote or imported it.
    if not (quote := lessons.sentences(rule["words"], text)):
        raise UserError(f"The text for line {pick.line} is not a part of its quote.")
    return lessons.rule(rule["author"], quote)


def _fits(text: str) -> bool:
    return len(text.encode()) <= MAX_SUMMARY_BYTES
