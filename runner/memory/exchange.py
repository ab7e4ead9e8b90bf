"""An account as a Markdown file with YAML front matter. Pure."""

import re
from dataclasses import dataclass
from typing import Annotated

import yaml
from pydantic import BaseModel, Field, ValidationError

from crewline.runner.errors import TooLarge, UserError
from crewline.runner.memory import store
from crewline.runner.memory.values import NOTE, Account, Draft, MemoryFile
from crewline.runner.messages.envelope import pasteable

_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_MAX_FILE_CHARACTERS = 256 * 1024


class _Front(BaseModel):
    """Other keys are left alone, as notes from other programs have their own."""

    audience: str | None = None
    group: str | None = Field(default=None, pattern=rf"^({NOTE})?[a-z0-9_-]{{1,64}}$")
    title: str | None = None
    topics: tuple[str, ...] | str | None = None
    tasks: tuple[Annotated[int, Field(gt=0, lt=2**53)], ...] | None = None
    sources: tuple[str, ...] | None = None
    summary: str | None = None
    summarises: str | None = None


@dataclass(frozen=True)
class Parsed:
    draft: Draft
    """Its audience is as the file names it, or empty."""
    summary: str | None
    """None if the text was edited after it was made."""


def written(account: Account) -> MemoryFile:
    front = {
        "title": account.title,
        "audience": account.audience,
        "audience_name": account.audience_name != account.audience and account.audience_name,
        "group": account.group,
        "topics": list(account.topics),
        "tasks": list(account.tasks),
        "sources": list(account.sources),
    }
    if account.summary and not (account.is_note and account.summary == account.body):
        front |= {"summary": account.summary, "summarises": account.fingerprint}
    filled = {key: value for key, value in front.items() if value}
    head = yaml.safe_dump(filled, allow_unicode=True, sort_keys=False, width=100)
    return MemoryFile(f"{account.id}.md", f"---\n{head}---\n\n{account.body}\n")


def parsed(file: MemoryFile) -> Parsed:
    """A file that names no group is a note, known by the file's name."""
    if len(file.text) > _MAX_FILE_CHARACTERS:
        raise TooLarge(f"It has more than {_MAX_FILE_CHARACTERS:,} characters.")
    body, front = pasteable(file.text.removeprefix("\ufeff")).lstrip("\n"), _Front()
    if found := _FRONT_MATTER.match(body):
        body, front = body[found.end() :], _front(found[1])
    topics = front.topics.split(",") if isinstance(front.topics, str) else front.topics or ()
    draft = store.checked(
        Draft(
            audience=front.audience or "",
            group=front.group or NOTE + store.digest(file.name),
            title=front.title or "",
            body=body,
            topics=tuple(topics),
            tasks=front.tasks or (),
            sources=front.sources or (),
        )
    )
    if not draft.body:
        raise UserError("It has no text.")
    is_fresh = front.summarises in (None, store.fingerprint_of(draft))
    return Parsed(
        draft, store.checked_summary(front.summary) if front.summary and is_fresh else None
    )


def _front(text: str) -> _Front:
    try:
        # Every value stays text, so a title can be a date and a topic can be `no`.
        fields = yaml.load(text, yaml.BaseLoader) or {}
        if isinstance(fields, dict):
            fields = {key: value for key, value in fields.items() if value}
        return _Front.model_validate(fields)
    except yaml.MarkedYAMLError as error:
        place = f" at line {error.problem_mark.line + 2}" if error.problem_mark else ""
        raise UserError(f"Its front matter is not valid YAML{place}: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise UserError("Its front matter is not valid YAML.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise UserError("Its front matter must be `key: value` lines.") from None
        raise UserError(f"`{fault['loc'][0]}` in its front matter: {fault['msg']}.") from None
