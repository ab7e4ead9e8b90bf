"""A plugin, and what it is given."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel

if TYPE_CHECKING:
    from crewline.bot.commands.order import Parts
    from crewline.bot.commands.verbs import Handler, Lookup, Verb
    from crewline.bot.github import Thread
    from crewline.bot.intake import Entry
    from crewline.bot.plugins.values import Panel, Request
    from crewline.bot.tools.toolbox import BotTool
    from crewline.runner.commands import Command, Result, SubmitTask
    from crewline.runner.events import Event
    from crewline.runner.offers import OfferedTool
    from crewline.runner.owners import Preparer
    from crewline.runner.ports import Runner
    from crewline.runner.storage import Database
    from crewline.runner.values import Task

    Asked = TypeVar("Asked", bound=Command[Any])

Function = TypeVar("Function")

METHODS = "GET", "POST", "PUT", "PATCH", "DELETE"
LIMIT_SECONDS = 600.0
"""How long a call into a plugin may take, unless it was registered with another `limit`."""


class NoSettings(BaseModel):
    pass


class Plugin:
    """A `crewline.plugins` entry point names a subclass. Each start makes a new instance."""

    Settings: type[BaseModel] = NoSettings
    """The model of its section under `plugins:` in `config.yaml`."""

    async def setup(self, crew: Crew, settings: Any) -> None:
        """Register what it offers. Comments wait meanwhile, so leave slow work to `background`."""

    async def shutdown(self) -> None:
        """All that it registered has ended by now. It is also called if `setup` failed."""


@dataclass(frozen=True)
class Limited(Generic[Function]):
    function: Function
    limit: float | None


@dataclass(frozen=True)
class EventHook(Limited["Callable[[Event], Awaitable[object]]"]):
    only: Callable[[Event], bool]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    handler: Callable[[Request], Awaitable[Any]]
    public: bool
    limit: float | None


@dataclass
class Registered:
    routes: list[Route] = field(default_factory=list)
    commands: dict[type, Limited[Callable[[Any], Awaitable[Any]]]] = field(default_factory=dict)
    backgrounds: list[Callable[[], Awaitable[object]]] = field(default_factory=list)
    pollers: list[tuple[float, Limited[Callable[[], Awaitable[object]]]]] = field(
        default_factory=list
    )
    verbs: list[Limited[Verb]] = field(default_factory=list)
    tools: list[Limited[BotTool | OfferedTool]] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    preparer: Limited[Preparer] | None = None
    task_hooks: list[Limited[Callable[[Task], Awaitable[object]]]] = field(default_factory=list)
    event_hooks: list[EventHook] = field(default_factory=list)
    inbox_hooks: list[Limited[Callable[[Entry], Awaitable[object]]]] = field(default_factory=list)
    panels: list[Callable[[Thread], Awaitable[Panel | None]]] = field(default_factory=list)


class Crew:
    """What one plugin is given.

    It registers during `setup`. All of that begins once `setup` has returned, and ends with the
    plugin. A call that outlasts its `limit`, in seconds, is cancelled and counts as a fault. None
    is no limit. A `UserError` is the caller's mistake, and no fault: its words are shown to them.
    """

    def __init__(
        self, name: str, db: Database, runner: Runner, home: Path, github: Parts | None
    ) -> None:
        self.name = name
        self.db = db
        """For tables of its own: `await crew.db.migrate(Schema(...))`."""
        self.runner = runner
        self.home = home
        """The folder of `config.yaml`."""
        self.github = github
        """None without a `github:` section. Verbs, panels and `BotTool`s are then unused."""
        self._registered: Registered | None = Registered()

    async def submit(self, task: SubmitTask) -> Task:
        """As its owner. The task waits whenever the plugin is not running."""
        return await self.runner.execute(replace(task, owner=self.name))

    async def redraw(self, thread: Thread) -> None:
        """Have the thread's dashboard ask for its panels again. Not inside a transaction."""
        if self.github and (binding := self.github.threads.find(thread)):
            await self.github.publisher.redraw(thread, binding.group)

    def route(
        self,
        method: str,
        path: str,
        handler: Callable[[Request], Awaitable[Any]],
        *,
        public: bool = False,
        limit: float | None = 60,
    ) -> None:
        """Below `/plugins/<name>/`. `{name}` is one segment. Only `public` needs no token."""
        if method.upper() not in METHODS:
            raise ValueError(f"A route's method is one of {', '.join(METHODS)}.")
        self._open.routes.append(Route(method.upper(), path.strip("/"), handler, public, limit))

    def command(
        self,
        kind: type[Asked],
        handler: Callable[[Asked], Awaitable[Result]],
        *,
        limit: float | None = LIMIT_SECONDS,
    ) -> None:
        """For Crewline's own plugins: a line in `app/operations.py` gives REST and a CLI verb."""
        self._open.commands[kind] = Limited(handler, limit)

    def background(self, work: Callable[[], Awaitable[object]]) -> None:
        """Runs until it returns. If it raises, it is started again after a pause."""
        self._open.backgrounds.append(work)

    def every(
        self,
        seconds: float,
        poll: Callable[[], Awaitable[object]],
        *,
        limit: float | None = LIMIT_SECONDS,
    ) -> None:
        """At once, and then `seconds` after each call has ended."""
        if seconds <= 0:
            raise ValueError("`every` needs a time above 0.")
        self._open.pollers.append((seconds, Limited(poll, limit)))

    def verb(
        self,
        form: str,
        help: str,
        handler: Handler,
        *,
        example: str = "",
        is_task: bool = False,
        names: Mapping[str, Lookup[Collection[str]]] | None = None,
        expected: Lookup[bool] | None = None,
        limit: float | None = LIMIT_SECONDS,
    ) -> None:
        """As `bot.commands.verbs.verb`. The handler runs again if a stop cuts it short."""
        if self.github:
            from crewline.bot.commands.verbs import Verb

            example = example or form.partition(" [")[0]
            verb = Verb(form, example, help, handler, is_task, names or {}, expected)
            self._open.verbs.append(Limited(verb, limit))

    def tool(self, tool: BotTool | OfferedTool, *, limit: float | None = LIMIT_SECONDS) -> None:
        """An MCP tool. Its `shown_to` says who sees it, and so who may call it."""
        self._open.tools.append(Limited(tool, limit))

    def withhold(self, *tools: str) -> None:
        """Keeps tools such as `create_subtask` from an agent that is on one of its tasks."""
        self._open.withheld += tools

    def preparer(self, prepare: Preparer, *, limit: float = 240) -> None:
        """Refreshes or drops each of its tasks just before it runs. Raising fails the task."""
        if self._open.preparer:
            raise ValueError("A plugin has one preparer.")
        self._open.preparer = Limited(prepare, limit)

    def after_task(
        self, hook: Callable[[Task], Awaitable[object]], *, limit: float | None = LIMIT_SECONDS
    ) -> None:
        """Hears of each of its own tasks that ends: at least once, and in order within a group.

        A call that raises is repeated until it succeeds, and holds up only its own group. What
        ends while the plugin is stopped is told at its next start.
        """
        self._open.task_hooks.append(Limited(hook, limit))

    def on_event(
        self,
        hook: Callable[[Event], Awaitable[object]],
        *,
        only: Callable[[Event], bool] = lambda event: True,
        limit: float | None = LIMIT_SECONDS,
    ) -> None:
        """As `after_task`, for every event of the runner's since the hook's first start.

        An event that `only` says no to costs next to nothing. That is a quick test, with no I/O.
        """
        self._open.event_hooks.append(EventHook(hook, limit, only))

    def on_happening(
        self, hook: Callable[[Entry], Awaitable[object]], *, limit: float | None = LIMIT_SECONDS
    ) -> None:
        """As `on_event`, for the inbox, in order within a thread. Anyone may have written it."""
        self._open.inbox_hooks.append(Limited(hook, limit))

    def dashboard(self, panel: Callable[[Thread], Awaitable[Panel | None]]) -> None:
        """Asked at each drawing of a thread's dashboard, so it should only read the database."""
        self._open.panels.append(panel)

    def seal(self) -> Registered:
        """For the host, once `setup` has returned."""
        registered, self._registered = self._open, None
        return registered

    @property
    def _open(self) -> Registered:
        if self._registered is None:
            raise RuntimeError("A plugin registers only during its `setup`.")
        return self._registered
