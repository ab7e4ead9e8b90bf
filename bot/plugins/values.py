"""What passes between a plugin and its routes' callers, or a thread's dashboard."""

from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from crewline.runner.errors import UserError
from crewline.runner.lazy import dataclass

Shape = TypeVar("Shape")


@dataclass(frozen=True)
class Request:
    method: str
    args: Mapping[str, str]
    """What stood for each `{name}` in the route's path."""
    query: Mapping[str, str]
    headers: Mapping[str, str]
    """By lower-case name. Crewline's own token and cookie are left out."""
    body: bytes

    def json(self, shape: type[Shape]) -> Shape:
        """The body as a dataclass, a model or a `dict`. One that does not fit is answered 400."""
        try:
            return TypeAdapter(shape).validate_json(self.body)
        except ValidationError as error:
            first = error.errors()[0]
            place = f"`{'.'.join(map(str, first['loc']))}`" if first["loc"] else "The body"
            raise UserError(f"{place}: {first['msg']}") from None


@dataclass(frozen=True)
class Response:
    """A handler that needs no status or headers can return the body alone."""

    body: Any = ""
    """Text goes as plain text, bytes as they are, and anything else as JSON."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Box:
    label: str
    command: str
    """As it would follow `/crew` in a comment. It runs when an operator ticks the box."""

    def __post_init__(self) -> None:
        if not self.command.isprintable() or "-->" in self.command:
            raise ValueError("A box's command must be one line, without `-->`.")


@dataclass(frozen=True)
class Panel:
    """A plugin's section of a thread's dashboard."""

    lines: Sequence[str] = ()
    """Markdown. Secrets are masked, and mentions and boxes made inert."""
    boxes: Sequence[Box] = ()
    state: str = ""
    """One line on work of the plugin's own. It heads the dashboard while the group has no task."""
    alone: bool = False
    """Until the group has had a task, its agent is left out and no event posts the dashboard."""
