"""A pull request as GitHub describes it. Its texts and branch names are untrusted."""

from dataclasses import dataclass
from typing import Literal, Self

from crewline.bot.github.values import Json, Thread, User


@dataclass(frozen=True)
class Branch:
    name: str
    commit: str
    repository: int | None
    """None, like the next two, once a fork is deleted."""
    full_name: str | None
    clone_url: str | None

    @classmethod
    def parse(cls, branch: Json) -> Self:
        home = branch["repo"] or {}
        return cls(branch["ref"], branch["sha"], *map(home.get, ("id", "full_name", "clone_url")))


@dataclass(frozen=True)
class Pull:
    thread: Thread
    node_id: str
    url: str
    title: str
    body: str
    author: User | None
    state: Literal["open", "closed", "merged"]
    draft: bool
    head: Branch
    base: Branch
    """Its commit can lag behind the branch. Fetch the branch for its tip."""
    labels: tuple[str, ...]
    mergeable: bool | None
    """False means conflicts. None while GitHub is working it out, and once it is closed."""
    maintainer_can_modify: bool
    merged_by: User | None

    @classmethod
    def parse(cls, repository: int, pull: Json) -> Self:
        return cls(
            thread=Thread(repository, pull["number"]),
            node_id=pull["node_id"],
            url=pull["html_url"],
            title=pull["title"],
            body=pull["body"] or "",
            author=User.parse(pull["user"]),
            state="merged" if pull["merged"] else pull["state"],
            draft=pull.get("draft", False),
            head=Branch.parse(pull["head"]),
            base=Branch.parse(pull["base"]),
            labels=tuple(label["name"] for label in pull["labels"]),
            mergeable=pull["mergeable"],
            maintainer_can_modify=pull["maintainer_can_modify"],
            merged_by=User.parse(pull["merged_by"]),
        )

    @property
    def is_open(self) -> bool:
        return self.state == "open"

    @property
    def is_from_fork(self) -> bool:
        return self.head.repository != self.thread.repository

    @property
    def ref(self) -> str:
        """Where the base repository keeps the head, also of a fork or a deleted branch."""
        return f"refs/pull/{self.thread.number}/head"
