"""The things on GitHub that every part of the bot names."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any, Self

from crewline.runner.lazy import dataclass

Json = dict[str, Any]


def timestamp(text: str) -> float:
    return datetime.fromisoformat(text).timestamp()


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass(frozen=True)
class Thread:
    """An issue or a pull request."""

    repository: int
    number: int


@dataclass(frozen=True)
class User:
    id: int
    login: str
    is_bot: bool = False

    @classmethod
    def parse(cls, user: Json | None) -> Self | None:
        """None stands for a deleted account."""
        return cls(user["id"], user["login"], user.get("type") == "Bot") if user else None

    @classmethod
    def of_actor(cls, actor: Json | None) -> Self | None:
        """From GraphQL, with a bot's login as REST spells it."""
        if not (actor and actor.get("databaseId")):
            return None
        login = actor["login"].removesuffix("[bot]")
        is_bot = actor["__typename"] == "Bot" or login != actor["login"]
        return cls(actor["databaseId"], f"{login}[bot]" if is_bot else login, is_bot)


@dataclass(frozen=True)
class App:
    id: int
    slug: str
    name: str
    owner: User | None
    permissions: Mapping[str, str]
    events: tuple[str, ...]
    html_url: str

    @property
    def login(self) -> str:
        """The author of the App's comments, as REST spells it."""
        return f"{self.slug}[bot]"


@dataclass(frozen=True)
class Repository:
    id: int
    full_name: str
    private: bool
    default_branch: str
    clone_url: str
    installation: int
    archived: bool = False
    added_at: float = 0
    """When the App gained access, by GitHub's clock. 0 if it had access from the outset."""

    @property
    def path(self) -> str:
        return f"/repos/{self.full_name}"
